"""Splits a map as people write it into rows of cells."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rl_envs.worlds.maps.legend import NOT_UTF8, Legend, is_one_number
from rl_envs.worlds.maps.plan import MOST_CELLS, refuse, refuse_size

_CODE = re.compile(r"^\s*\w+\s*=(?=\s*(?:\w+\.)?(?:array|[\[(]))|(?:\w+\.)?array(?=\()|dtype=[\w.'<]+")
_BETWEEN_ROWS = re.compile(r"\][\s,]*\[")
_FENCE = re.compile(r"\s*```[a-z]*\s*")  # It comes along from a chat or a wiki.
_WRAPPING = str.maketrans("", "", "[]()\"'‘’“”\ufeff\u200b")
_EDGE = " \t,;"


class Row(NamedTuple):
    line: int
    cells: Sequence[str]  # A string, if nothing stood between the cells.
    margin: int = 0  # Empty spreadsheet cells before the first.

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


def rows_of_text(lines: Iterable[str], legend: Legend) -> list[Row]:
    """Every line that has cells, headings included."""
    rows, cells = [], 0
    for line, text in _logical_lines(legend.disguised(unicodedata.normalize("NFKC", line)) for line in lines):
        if "\0" in text:
            raise refuse(line, NOT_UTF8)
        row = _split(line, text.translate(_WRAPPING), legend.has_blanks)
        if (row.cells or legend.has_blanks) and not _FENCE.fullmatch(text):
            rows.append(row)
            cells += len(row.cells)
            refuse_size(cells // 2)  # This leaves room for headings; the exact count is checked later.
    if len(rows) == 1 and all(len(cell) > 1 and not legend.symbol(cell) for cell in rows[0].cells):
        side_by_side = [Row(rows[0].line, cell) for cell in rows[0].cells]
        return side_by_side if all(map(legend.symbol, "".join(rows[0].cells))) else rows
    return rows


def _split(line: int, text: str, keep_blanks: bool) -> Row:
    body = text if keep_blanks else text.strip(_EDGE)
    separator = next((mark for mark in ";\t," if mark in body), None)
    if separator == "\t" and re.search(r",\s|\s,", body):
        separator = ","
    if separator:
        margin = 0 if keep_blanks else text[: len(text) - len(text.lstrip(_EDGE))].count(separator)
        return Row(line, [cell.strip() or " " * keep_blanks for cell in body.split(separator, MOST_CELLS)], margin)
    if keep_blanks:
        return Row(line, text)
    words = body.split(None, MOST_CELLS)
    return Row(line, words if len(words) != 1 or is_one_number(body) else body)


def _logical_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Brackets decide what a row is: a line may hold several, and NumPy wraps a long one over several."""
    unfinished: list[str] = []
    for line, text in enumerate(lines, 1):
        if "[" in text or "(" in text or "]" in text:
            text = _CODE.sub("", text) if "=" in text or "array" in text else text
        for piece in _BETWEEN_ROWS.sub("]\n[", text).split("\n") if "]" in text else (text,):
            opens = piece.rfind("[") > piece.rfind("]") and re.match(r"\s*(?:\d|['\"].['\"])", piece.rpartition("[")[2])
            if opens or (unfinished and "]" not in piece):
                unfinished.append(piece)
            else:
                yield line - len(unfinished), " ".join([*unfinished, piece])
                unfinished = []
    if unfinished:
        raise refuse(line + 1 - len(unfinished), "a [ is never closed")


def with_blanks_restored(rows: list[Row]) -> list[Row]:
    """For a map whose floor is spaces. Editors trim them from the ends of lines, and add them as indentation."""
    width = max((len(row.cells) for row in rows if not row.is_blank), default=0)
    whole = [k for k, row in enumerate(rows) if width and (not row.is_blank or len(row.cells) == width)]
    rows = rows[whole[0] : whole[-1] + 1] if whole else []
    if unclear := [row for row in rows if row.is_blank and len(row.cells) != width]:
        raise refuse(
            unclear[0].line, "this blank line may or may not be a row of floor; fill it with dots or delete it"
        )
    return [row._replace(cells=row.cells.ljust(width)) if isinstance(row.cells, str) else row for row in rows]
