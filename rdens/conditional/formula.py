"""Formulas, parsed and evaluated by patsy. The right side names the covariates; the fit finds their terms."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import patsy

from rdens.data.containers import as_series, columns_of, is_plain
from rdens.data.intervals import Intervals
from rdens.data.reading import as_intervals

WRAPPED = re.compile(r"""C\((\w+)\)|(?:C\()?Q\(['"](.*)['"]\)\)?""")


class Formula:
    """`text` on `data`, with other names looked up in the frame `depth` calls above the caller's."""

    def __init__(self, text: str, data: Any, depth: int) -> None:
        if not isinstance(text, str):
            raise TypeError(f'formula must be text such as "y ~ x + g", not {type(text).__name__}.')
        try:
            parsed = patsy.ModelDesc.from_formula(text)
        except patsy.PatsyError as error:
            raise ValueError(f'The formula cannot be read; write it as "y ~ x + g". {error}') from None
        left, right = (
            list(dict.fromkeys(factor.code for term in side for factor in term.factors))
            for side in (parsed.lhs_termlist, parsed.rhs_termlist)
        )
        if len(left) != 1 or not right:
            raise ValueError(
                f'The formula needs one response and some covariates, as in "y ~ x + g"; got {text!r}.'
            )
        self.codes, self.columns = left + right, _columns(data)
        outer, words = patsy.EvalEnvironment.capture(depth + 1).namespace, set(re.findall(r"\w+", text))
        self.scope = {word: outer[word] for word in words - {*self.columns} if outer.get(word, np) is not np}
        self.columns = {name: column for name, column in self.columns.items() if name in text}

    def response(self) -> Any:
        value = self._value(self.codes[0], self.columns)
        return value if as_intervals(value) else {_name(self.codes[0]): value}

    def covariates(self, data: Any = None) -> dict[str, Any]:
        """Of the fit's own data, or of new rows. A matrix, such as a spline's basis, gives several."""
        columns, found = self.columns if data is None else _columns(data), dict[str, Any]()
        for code in self.codes[1:]:
            value = self._value(code, columns)
            if len(getattr(value, "shape", ())) == 2:
                found |= {f"{code}[{k}]": column for k, column in enumerate(np.asarray(value).T)}
            else:
                found[_name(code)] = value
        return found

    @cached_property
    def _states(self) -> dict[str, dict]:
        return {}

    def _value(self, code: str, columns: dict[str, Any]) -> Any:
        """Transforms such as center() remember the fit's own data."""
        factor = patsy.EvalFactor(code)
        try:
            if code not in self._states:
                state: dict = {}
                scope = patsy.EvalEnvironment(
                    [self.scope, {"C": _category, "np": np, "Intervals": Intervals}]
                )
                for turn in range(factor.memorize_passes_needed(state, scope)):
                    factor.memorize_chunk(state, turn, self.columns)
                    factor.memorize_finish(state, turn)
                self._states[code] = state
            return factor.eval(self._states[code], columns)
        except patsy.PatsyError as error:
            raise ValueError(
                f"The formula's {code!r} cannot be computed from the columns {list(columns)}: {error.message}"
            ) from None

    def __getstate__(self) -> dict[str, Any]:
        """patsy's states cannot be pickled, and are made again when needed."""
        return {name: value for name, value in self.__dict__.items() if name != "_states"}


def _columns(data: Any) -> dict[str, Any]:
    if (columns := columns_of(data)) is None:
        raise TypeError(f"A formula needs a data frame or a dict of columns, not {type(data).__name__}.")
    series = {name: None if is_plain(column) else as_series(column) for name, column in columns}
    return {name: _native(column, series[name], name) for name, column in columns}


def _native(column: Any, series: Any, name: str) -> Any:
    """A form that numpy's functions and arithmetic take."""
    if series is not None:
        return series.alias(name).to_native() if series.implementation.is_pandas() else series.to_numpy()
    return pd.Series(column) if isinstance(column, list | tuple | range) else column


def _category(values: Any, *contrast: Any, levels: Any = None) -> Any:
    """C(). Every level is shrunk alike, so a contrast changes nothing."""
    return pd.Categorical(values if np.ndim(values) else [values], levels)


def _name(code: str) -> str:
    return match[1] or match[2] if (match := WRAPPED.fullmatch(code)) else code
