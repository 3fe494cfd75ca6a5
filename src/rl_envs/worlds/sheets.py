"""Splits a text file of numbers, as people and spreadsheets save it, into headings and rows of cells."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

MOST_ROWS, _MOST_BYTES = 100_000, 20_000_000
_COMMENT = re.compile(r"```|#(?!N/A|[A-Z/0]+[!?])")  # But a spreadsheet's error, such as #REF!, is a bad cell.
_NUMBER = re.compile(r"(?<![\w.])\d|\.\d")


class Sheet(NamedTuple):
    headings: list[list[str]]  # The cells of each line of words above the numbers, in lower case.
    rows: list[list[str]]
    lines: list[int]  # Each row's line in the file.

    def picked(self, heading: list[str], columns: list[int]) -> list[list[str]]:
        """These columns of each row that fits the heading. Any other row is left whole, for the reader to judge."""
        return [
            [cells[k] for k in columns] if columns and max(columns) < len(cells) <= len(heading) else _trimmed(cells)
            for cells in self.rows
        ]


def refuse_large_file(where: str, path: Path) -> None:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{where} is over {_MOST_BYTES:,} bytes, which is the limit")


def read_sheet(where: str, path: Path) -> Sheet:
    """`where` names the file in errors."""
    refuse_large_file(where, path)
    text, sheet = path.read_text("utf-8-sig", errors="replace"), Sheet([], [], [])
    if "\0" in text:
        raise ValueError(f"{where} is not UTF-8 text; save it as a CSV file in UTF-8")
    for number, line in enumerate(text.replace('"', "").replace("−", "-").splitlines(), 1):
        data = _COMMENT.split(line)[0].rstrip(" \t,;").lstrip(" ")
        if not sheet.rows and not _NUMBER.search(data):
            sheet.headings.append(_cells(line.lstrip("# ").lower()))
        elif data:
            sheet.rows.append(_cells(data))
            sheet.lines.append(number)
    if len(sheet.rows) > MOST_ROWS:
        raise ValueError(f"{where} has {len(sheet.rows):,} rows; the limit is {MOST_ROWS:,}")
    return sheet


def _cells(line: str) -> list[str]:
    if ";" in line or ("\t" in line and not re.search(r",\s", line)):  # Then a comma is a decimal point.
        return [cell.strip() for cell in re.split(r"[;\t]", line.replace(",", "."))]
    return [cell.strip() for cell in line.split(",")] if "," in line else line.split()


def _trimmed(cells: list[str]) -> list[str]:
    """Without a spreadsheet's empty first columns."""
    return list(itertools.dropwhile(lambda cell: not cell, cells))
