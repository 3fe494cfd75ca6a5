"""Takes off what stands above and beside a map: titles, its size, and a table's row and column numbers.

No row may be lost in silence, so a line that could be one is refused instead.
"""

import re
import string
from collections.abc import Sequence

from rl_envs.worlds.maps.legend import DIGITS, Legend
from rl_envs.worlds.maps.plan import refuse
from rl_envs.worlds.maps.text import Row


def without_headings(rows: list[Row], legend: Legend) -> list[Row]:
    if not legend.has_exits:  # A row of exits can look like the numbers of the columns.
        rows = _without_table_labels(rows)
    valid = [k for k, row in enumerate(rows) if not row.is_blank and all(map(legend.symbol, row.cells))]
    first = next((k for k in valid if not _is_size(rows[k], rows[k + 1 :], legend)), 0)
    for k, title in enumerate(rows[:first]):
        if title.is_blank and all(row.is_blank for row in rows[k:first]):
            return rows[k:]  # These may be floor.
        if not (title.is_blank or _is_size(title, rows[k + 1 :], legend)) and _could_be_a_row(
            title, rows[first], legend
        ):
            odd = next(cell for cell in title.cells if legend.symbol(cell) is None)
            raise refuse(
                title.line,
                f"{legend.complaint(odd)}, so this is a mistyped row, a row with a comment, or a title or header "
                "that looks like one; mend it or delete it",
            )
    return rows[first:]


def _counts(labels: Sequence[str]) -> bool:
    """Whether these are 0, 1, 2 and so on, or 1, 2, 3."""
    return any(list(labels) == [str(first + k) for k in range(len(labels))] for first in (0, 1))


def _without_table_labels(rows: list[Row]) -> list[Row]:
    """pandas and R number the rows, under a header that has nothing, or a name, above those numbers."""
    for k, header in enumerate(rows[:-1][:10]):
        body, labels = rows[k + 1 :], header.cells
        width = len(body[0].cells) - 1
        if any(isinstance(row.cells, str) for row in (header, body[0])):
            continue
        has_a_gap = len(labels) == width and (header.margin > body[0].margin or (width > 2 and _counts(labels)))
        has_a_name = len(labels) == width + 1 and not labels[0].isdecimal() and _counts(labels[1:])
        if (has_a_gap or has_a_name) and _counts([row.cells[0] for row in body if row.cells]):
            return [*rows[:k], *(row._replace(cells=row.cells[1:]) for row in body if row.cells)]
    return rows


def _is_size(row: Row, below: list[Row], legend: Legend) -> bool:
    """Whether the line is one or two numbers that give the size of the map below it."""
    text = row.cells if isinstance(row.cells, str) else " ".join(row.cells)
    if legend.has_exits or not below or not re.fullmatch(r"\s*\d{1,7}([ x×]+\d{1,7})?\s*", text):
        return False
    numbers, width = {int(number) for number in re.findall(r"\d+", text)}, len(below[-1].cells)
    if legend.symbol(below[-1].cells[0] if width else "") in DIGITS or legend.given.keys() & DIGITS:
        return len(row.cells) != width and numbers == {len(below), width}  # It could be a row, so all must fit.
    return numbers <= {len(below), len(below) - 1, width}  # A second line may hold the other number.


def _could_be_a_row(line: Row, row: Row, legend: Legend) -> bool:
    """`line` has a cell that is no symbol, and `row` is the map's first."""
    width, is_matrix = len(row.cells), all(legend.symbol(cell) in DIGITS for cell in row.cells)
    is_lower_case = any(cell.islower() for cell in row.cells)
    unknown = [cell for cell in line.cells if legend.symbol(cell) is None]
    known = 1 - len(unknown) / len(line.cells)
    if len(line.cells) == width:
        if list(line.cells) == list(string.ascii_uppercase[:width]) or (
            _counts(line.cells) and (width > 4 or not is_matrix)
        ):
            return False  # Column labels. Up to 3, they could be a matrix's own marks for its start and goal.
        marks_only = all(len(cell) == 1 or re.fullmatch(r"[-\d.]+", cell) for cell in unknown)
        is_a_word = len(set(unknown)) > 2 and any(cell.islower() for cell in unknown) and not is_lower_case
        if known >= 0.5 or (marks_only and not is_a_word):
            return True
    if known >= 0.75 or all(map(legend.symbol, "".join(line.cells))):  # A stray space changes how a line splits.
        return True

    # A row with a comment before or after it.
    def fits(mark: str) -> bool:
        symbol = legend.symbol(mark)
        usual = symbol is not None and (symbol in DIGITS) == is_matrix and (is_lower_case or not mark.islower())
        return usual or (legend.names(mark) and mark != " ") or mark in row.cells

    words = [part for cell in line.cells for part in ([cell] if legend.symbol(cell) else cell.split())]
    marks = "".join("+" if fits(mark) else "-" for word in words for mark in ([word] if legend.symbol(word) else word))
    return "+" * max(width, 2) in marks or marks[:width].count("+") >= max(0.75 * width, 2)
