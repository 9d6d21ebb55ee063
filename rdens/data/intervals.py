"""`Intervals`: how users state censored, grouped and rounded data."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rdens.data.containers import row_labels, series_name, together
from rdens.data.inputs import as_floats, check_aligned
from rdens.numerics.arrays import Floats


class Intervals:
    """Observations that are known only to lie in (lower, upper]. Pass them wherever data are taken.

    Parameters
    ----------
    lower, upper
        The ends of each observation. Equal ends are an exact value. An `upper` of inf is right censoring,
        and a `lower` of -inf is left censoring. A single number serves every row. NaN marks a missing
        row, which the model refuses or, with `missing="drop"`, leaves out.
    window
        (lo, hi), where a row could be seen only if its value fell in (lo, hi]: under delayed entry, a
        deductible or a reporting delay. Each end is a number, one for each row, or None.

    Examples
    --------
    >>> from rdens import KDEConvex
    >>> data = Intervals([1, 2, 2, 4], [1, 3, 5, np.inf])
    >>> data
    <Intervals: 4 rows>
    >>> bool(KDEConvex(data, alpha=1).fit().sf(6) > 0)
    True
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike, *, window: Any = None) -> None:
        if window is not None and (not isinstance(window, tuple | list) or len(window) != 2):
            raise ValueError("window must be a pair (lo, hi), each a number, one for each row, or None.")
        lower, upper, *window = together(lower, upper, *(window or ()))
        self.lower, self.upper = _pair(lower, upper, ("lower", "upper"))
        self.counts: Floats | None = None  # a histogram's count for each row
        self.name = series_name(lower) if series_name(lower) == series_name(upper) else None
        self._labelled = upper if row_labels(lower) is None else lower  # for matching rows with weights
        if (wrong := np.flatnonzero(self.lower > self.upper)).size:
            raise ValueError(
                f"{wrong.size} interval(s) have lower above upper; the first is row {wrong[0]}, "
                f"({self.lower[wrong[0]]:g}, {self.upper[wrong[0]]:g}]. Swap the ends, or remove those rows."
            )
        if (wrong := np.flatnonzero((self.lower == np.inf) | (self.upper == -np.inf))).size:
            raise ValueError(
                f"Row {wrong[0]} lies at infinity. For a value known only to exceed t, give (t, inf)."
            )
        self.window = self._read_window(window) if window else None

    def _read_window(self, window: Any) -> tuple[Floats, Floats]:
        for end in window:
            check_aligned(self._labelled, end, ("the data", "window"))
        low, high = (
            _pair(self.lower, missing if end is None else end, ("the data", "window"))[1]
            for end, missing in zip(window, (-np.inf, np.inf), strict=True)
        )
        if (wrong := np.flatnonzero(low >= high)).size:
            raise ValueError(
                f"The window of row {wrong[0]}, ({low[wrong[0]]:g}, {high[wrong[0]]:g}], is empty. "
                "Swap its ends, or remove the row."
            )
        return low, high

    @classmethod
    def right_censored(cls, time: ArrayLike, event: ArrayLike, entry: ArrayLike | None = None) -> Self:
        """Survival times.

        Parameters
        ----------
        time
            The time of the event or, if it was not seen, the last time at which it had not yet happened.
        event
            1 or True where the event was seen, and 0 or False where the time is censored.
        entry
            The time at which each came under observation, from the same origin as `time`. Anyone whose event
            came before their entry is missing from the data.

        Examples
        --------
        >>> Intervals.right_censored([5, 8, 12], event=[1, 0, 1]).upper
        array([ 5., inf, 12.])
        """
        time, event, entry = together(time, event, entry)
        times, seen = _pair(time, event, ("time", "event"))
        if (wrong := (seen != 0) & (seen != 1) & ~np.isnan(seen)).any():
            raise ValueError(
                f"event must be 1 for an event and 0 for a censored time, but it holds {seen[wrong][0]:g}. "
                f"Pass a comparison with the code for an event, such as status == {seen[wrong][0]:g}."
            )
        data = cls(times, np.where(seen == 0, np.inf, times * seen))._from(time)
        data.window = None if entry is None else data._read_window((entry, None))
        return data

    @classmethod
    def rounded(cls, x: ArrayLike, step: ArrayLike) -> Self:
        """Values that were rounded to the nearest multiple of `step`.

        Parameters
        ----------
        x
            The recorded values.
        step
            The unit of rounding, such as 1 for counts: one number, or one for each value. 0 is exact.

        Examples
        --------
        >>> Intervals.rounded([10, 20, 23], step=[10, 10, 1]).lower
        array([ 5. , 15. , 22.5])
        """
        x, step = together(x, step)
        values, steps = _pair(x, step, ("x", "step"))
        if (wrong := (steps < 0) | (steps == np.inf)).any():
            raise ValueError(f"step must be finite and not negative; got {steps[wrong][0]:g}.")
        return cls(values - steps / 2, values + steps / 2)._from(x)

    @classmethod
    def histogram(cls, counts: ArrayLike, edges: ArrayLike) -> Self:
        """A table of counts, in the order in which `numpy.histogram` returns it.

        Parameters
        ----------
        counts
            The number of observations in each bin.
        edges
            The edges of the bins, increasing, and one more than the counts. The outer ones may be infinite.

        Examples
        --------
        >>> Intervals.histogram([12, 30, 8], edges=[0, 10, 25, np.inf])
        <Intervals: 3 bins of 50 observations>
        """
        totals, ends = as_floats(counts, "counts"), as_floats(edges, "edges")
        if totals.ndim != 1 or ends.shape != (totals.size + 1,):
            raise ValueError(
                f"A histogram needs k counts, then k + 1 edges; got shapes {totals.shape} and {ends.shape}."
            )
        if not (ends[1:] > ends[:-1]).all():
            raise ValueError(
                "edges must increase strictly, and none may be missing. Use inf for an open bin."
            )
        if not (np.isfinite(totals) & (totals >= 0)).all() or (np.abs(totals - totals.round()) > 1e-6).any():
            raise ValueError(
                "counts must be whole numbers, 0 or more. For shares, multiply them by the sample size "
                "and round."
            )
        data = cls(ends[:-1], ends[1:])
        data.counts, data.name = totals.round(), series_name(edges)
        return data

    def _from(self, column: Any) -> Self:
        """Take the name and the row labels of the column that the ends were made from."""
        self.name, self._labelled = series_name(column), column
        return self

    def __len__(self) -> int:
        return self.lower.size

    def __repr__(self) -> str:
        if self.counts is None:
            return f"<Intervals: {len(self)} rows{', with windows' * bool(self.window)}>"
        return f"<Intervals: {len(self)} bins of {int(self.counts.sum())} observations>"


def _pair(first: Any, second: Any, names: tuple[str, str]) -> tuple[Floats, Floats]:
    """Two columns of one length; either may be a single number."""
    check_aligned(first, second, names)
    left, right = (
        column[:, 0] if column.shape[1:] == (1,) else column
        for column in (as_floats(first, names[0]), as_floats(second, names[1]))
    )
    if max(left.ndim, right.ndim) != 1 or (left.ndim == right.ndim and left.size != right.size):
        raise ValueError(
            f"{names[0]} and {names[1]} must be single columns of one length; "
            f"got shapes {left.shape} and {right.shape}."
        )
    size = left.size if left.ndim else right.size
    return (left if left.ndim else np.full(size, left)), (right if right.ndim else np.full(size, right))
