"""A statsmodels Summary in which every cell stays text, in HTML and LaTeX too."""

import html
from collections.abc import Callable, Mapping, Sequence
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
TEXT_STYLE = {"data_aligns": "lrlr", "colsep": "   ", "table_dec_above": "=", "table_dec_below": "="}


class TextSummary(Summary):
    """Titled blocks of (label, value) pairs in two columns, then notes."""

    def __init__(self, blocks: Mapping[str, Entries], notes: Sequence[str] = ()) -> None:
        super().__init__()
        self._blocks = {title: _two_columns(entries) for title, entries in blocks.items()}
        self._notes = notes
        self.tables = self._tables(str)
        self.extra_txt = "\n".join(notes) or None

    def _tables(self, escape: Callable[[str], str]) -> list[SimpleTable]:
        columns = zip(*(row for rows in self._blocks.values() for row in rows), strict=True)
        style = {**TEXT_STYLE, "colwidths": [max(map(len, column)) for column in columns]}
        return [
            SimpleTable([list(map(escape, row)) for row in rows], title=escape(title), txt_fmt=style)
            for title, rows in self._blocks.items()
        ]

    def as_text(self) -> str:
        return "\n".join([*map(str, self.tables), *self._notes])

    def as_html(self) -> str:
        notes = (f"<p>{html.escape(note)}</p>" for note in self._notes)
        return "\n".join([*(table.as_html() for table in self._tables(html.escape)), *notes])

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
