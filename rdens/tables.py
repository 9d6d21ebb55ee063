"""A statsmodels Summary in which every cell stays text, in HTML and LaTeX too."""

import csv
import html
import io
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
from statsmodels.iolib.summary import Summary
from statsmodels.iolib.table import SimpleTable

Entries = Sequence[tuple[str, str]]

LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
# The start of a cell that a spreadsheet would run: an operator, unless it is the sign of a number.
FORMULA = re.compile(r"^(?=[=@]|[+-](?!(inf|nan|[-+\d.e, ])*$))")


class TextSummary(Summary):
    """Titled blocks of (label, value) pairs in two columns, then notes."""

    def __init__(self, blocks: Mapping[str, Entries], notes: Sequence[str] = ()) -> None:
        self._blocks = {title: _two_columns(entries) for title, entries in blocks.items()}
        self.extra_txt = "\n".join(notes) or None

    @property
    def _notes(self) -> list[str]:
        """The lines of `extra_txt`, which statsmodels's `add_extra_txt` sets."""
        return (self.extra_txt or "").splitlines()

    @cached_property
    def tables(self) -> list[SimpleTable]:
        return [SimpleTable(rows, title=title) for title, rows in self._blocks.items()]

    def as_text(self) -> str:
        columns = zip(*(row for rows in self._blocks.values() for row in rows), strict=True)
        widths = [max(map(len, column)) for column in columns]
        layout, width = "{{:<{}}}   {{:>{}}}   {{:<{}}}   {{:>{}}}".format(*widths), sum(widths) + 9
        lines = []
        for title, rows in self._blocks.items():
            lines += [title.center(width), "=" * width, *(layout.format(*row) for row in rows), "=" * width]
        return "\n".join([*lines, *self._notes])

    def as_csv(self) -> str:
        rows = [row for title, block in self._blocks.items() for row in ([title], *block)]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [FORMULA.sub("'", cell) for cell in row] + [""] * (4 - len(row))
            for row in rows + [[note] for note in self._notes]
        )
        return text.getvalue()

    def as_html(self) -> str:
        tables = (
            SimpleTable([list(map(html.escape, row)) for row in rows], title=html.escape(title)).as_html()
            for title, rows in self._blocks.items()
        )
        return "\n".join([*tables, *(f"<p>{html.escape(note)}</p>" for note in self._notes)])

    def as_latex(self) -> str:
        lines = [r"\begin{center}", r"\begin{tabular}{lrlr}"]
        for title, rows in self._blocks.items():
            lines += [r"\hline", rf"\multicolumn{{4}}{{c}}{{{title.translate(LATEX_ESCAPES)}}} \\", r"\hline"]
            lines += [" & ".join(cell.translate(LATEX_ESCAPES) for cell in row) + r" \\" for row in rows]
        lines += [r"\hline", r"\end{tabular}", r"\end{center}"]
        return "\n".join(lines + [note.translate(LATEX_ESCAPES) for note in self._notes])


def _two_columns(entries: Entries) -> list[list[str]]:
    cells = [(f"{label}:", " ".join(value.split())) for label, value in entries]
    half = (len(cells) + 1) // 2
    return [[*left, *right] for left, right in zip_longest(cells[:half], cells[half:], fillvalue=("", ""))]


def numbers(values: Any) -> str:
    """A number or a vector, as a cell."""
    return ", ".join(f"{value:.6g}" for value in np.atleast_1d(values))
