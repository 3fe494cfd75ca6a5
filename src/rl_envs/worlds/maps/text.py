"""Splits a map as people write it into rows of cells."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

MOST_CELLS = 1_000_000
LETTERS, DIGITS = "#.FSGCH", "01"

_SYMBOLS = frozenset(LETTERS + LETTERS.lower() + DIGITS)
_NUMBER = re.compile(r"([01])(?:(?:\.0*|,0+)(?:e[+-]?0+)?|e[+-]?0+)", re.IGNORECASE)
_CODE = re.compile(r"^\s*\w+\s*=(?=\s*(?:\w+\.)?(?:array|[\[(]))|(?:\w+\.)?array(?=\()|dtype=[\w.'<]+")
_BETWEEN_ROWS = re.compile(r"\][\s,]*\[")
_WRAPPING = str.maketrans("", "", "[]()\"'‘’“”\ufeff\u200b")
_EDGE = " \t,;"


class Row(NamedTuple):
    line: int
    cells: Sequence[str]
    margin: int = 0  # Empty spreadsheet cells before the first.


def refuse(line: int, problem: str) -> ValueError:
    return ValueError(f"map, line {line}: {problem}")


def refuse_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise ValueError(f"the map has more than {MOST_CELLS:,} cells, which is the limit")


@functools.lru_cache(256)
def symbol(cell: str) -> str | None:
    """The letter or digit that a cell stands for, if any."""
    if match := _NUMBER.fullmatch(cell):
        return match[1]
    return cell.upper() if cell in _SYMBOLS else None


def _split(line: int, text: str) -> Row:
    body = text.strip(_EDGE)
    separator = next((mark for mark in ";\t," if mark in body), None)
    if separator == "\t" and re.search(r",\s|\s,", body):
        separator = ","
    if separator:
        margin = text[: len(text) - len(text.lstrip(_EDGE))].count(separator)
        return Row(line, [cell.strip() for cell in body.split(separator, MOST_CELLS)], margin)
    words = body.split(None, MOST_CELLS)
    return Row(line, words if len(words) != 1 or _NUMBER.fullmatch(body) else body)


def _logical_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Brackets decide what a row is: a line may hold several, and NumPy wraps a long one over several."""
    unfinished: list[str] = []
    for line, text in enumerate(lines, 1):
        if "[" in text or "(" in text or "]" in text:
            text = _CODE.sub("", text) if "=" in text or "array" in text else text
        for piece in _BETWEEN_ROWS.sub("]\n[", text).split("\n") if "]" in text else (text,):
            opens = piece.rfind("[") > piece.rfind("]") and re.match(
                r"\s*(?:[01]|['\"].['\"])", piece.rpartition("[")[2]
            )
            if opens or (unfinished and "]" not in piece):
                unfinished.append(piece)
            else:
                yield line - len(unfinished), " ".join([*unfinished, piece])
                unfinished = []
    if unfinished:
        raise refuse(line + 1 - len(unfinished), "a [ is never closed")


def _could_be_a_row(row: Row, width: int) -> bool:
    unknown = [cell for cell in row.cells if symbol(cell) is None]
    known = 1 - len(unknown) / len(row.cells)
    if len(row.cells) != width:
        # A stray space, as in "S. .G", changes how a line splits.
        return known >= 0.75 or all(mark in _SYMBOLS for mark in "".join(row.cells))
    return known >= 0.5 or (len(set(unknown)) <= 2 and all(len(cell) <= 1 for cell in unknown) and "" not in unknown)


def rows_of_text(lines: Iterable[str]) -> list[Row]:
    """The map's rows, without blank lines or the title above them."""
    rows, cells = [], 0
    for line, text in _logical_lines(unicodedata.normalize("NFKC", line) for line in lines):
        row = _split(line, text.translate(_WRAPPING))
        if row.cells and not text.lstrip().startswith("```"):  # A fence comes along from a chat or a wiki.
            rows.append(row)
            cells += len(row.cells)
            refuse_size(cells - 1000)  # The margin is for a title; the exact count is checked later.
    if len(rows) == 1 and all(symbol(cell) is None and cell and set(cell) <= _SYMBOLS for cell in rows[0].cells):
        return [Row(rows[0].line, cell) for cell in rows[0].cells]  # Whole rows, side by side.
    first = next((k for k, row in enumerate(rows) if all(map(symbol, row.cells))), 0)
    for title in rows[:first]:
        if _could_be_a_row(title, len(rows[first].cells)):
            odd = next(cell for cell in title.cells if symbol(cell) is None)
            raise refuse(title.line, f"{describe(odd)}, so this is a mistyped row or a title that looks like one")
    return rows[first:]


def describe(cell: str) -> str:
    if not cell:
        return "a cell is empty"
    if "\0" in cell or "\ufffd" in cell:
        return "this is not UTF-8 text (save the map as CSV or plain text, in UTF-8)"
    noun = "letter" if len(cell) == 1 else "cell"
    return f"unknown {noun} {cell[:20]!r} (a cell is one of {' '.join(LETTERS)}, or 1 or 0)"
