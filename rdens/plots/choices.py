"""How the candidates of a choice scored. Each `table` is that of a `Selection`."""

from typing import Any

import numpy as np

from rdens.plots.picture.canvas import DATA_COLOUR, new_axes

MEANING = "score above the best, ± 1 standard error"
LEAST_LINEAR = 1e-6  # keeps the axis defined where all the candidates score alike


def draw_candidates(table: Any, ax: Any) -> Any:
    """A row for each candidate that could be fitted, with the best at the top."""
    ax, table = ax or new_axes(), table.dropna(subset="score").sort_values("score", ascending=False)
    labels = table["model"] + table["scale"].map(lambda name: "" if name == "plain" else f", {name} scale")
    rows, chosen = np.arange(len(table)), table["chosen"].to_numpy()
    ax.errorbar(table["excess"], rows, xerr=table["std_error"], fmt="o", capsize=3)
    ax.plot(table["excess"][chosen], rows[chosen], "o", color="C3", zorder=3, label="chosen")
    ax.axvline(0, color=DATA_COLOUR, lw=0.8, zorder=0)
    ax.set_yticks(rows, labels, fontsize="small")
    ax.set_xlabel(MEANING + _spread(ax, "x", table))
    ax.legend(loc="upper right")
    return ax


def draw_alphas(table: Any, ax: Any) -> Any:
    ax, chosen = ax or new_axes(), table[table["chosen"]]
    ax.errorbar(table["alpha"], table["excess"], table["std_error"], marker="o", capsize=3)
    ax.plot(chosen["alpha"], chosen["excess"], "o", color="C3", zorder=3, label="chosen")
    ax.axhline(0, color=DATA_COLOUR, lw=0.8, zorder=0)
    ax.set(xlabel="alpha", xticks=table["alpha"], ylabel=MEANING + _spread(ax, "y", table))
    ax.legend()
    return ax


def _spread(ax: Any, axis: str, table: Any) -> str:
    """Where a few scores would squeeze the close ones, make the axis logarithmic far from 0, and say so."""
    linear = 10 ** np.ceil(np.log10(max(table["std_error"].median(), LEAST_LINEAR)))
    if not table["excess"].max() > 10 * linear:
        return ""
    getattr(ax, f"set_{axis}scale")("symlog", linthresh=linear)
    low, high = (table["excess"] - table["std_error"]).min(), (table["excess"] + table["std_error"]).max()
    getattr(ax, f"set_{axis}lim")(min(low, 0) - linear / 5, 1.5 * high)
    getattr(ax, f"{axis}axis").set_major_formatter("{x:g}")
    return f"\n(logarithmic beyond {linear:g})"
