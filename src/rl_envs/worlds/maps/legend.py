"""What each symbol of a map stands for: our own letters and digits, and whatever `legend=` adds."""

import numbers
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from rl_envs.authoring import OneOf

LETTERS, DIGITS = tuple("#.FSGCH"), ("0", "1")
NOT_UTF8 = "this is not UTF-8 text (save the map as CSV or plain text, in UTF-8)"
DOC = 'what the map\'s own symbols stand for, such as `{"X": "#", " ": "."}`'

_NUMBER = re.compile(r"-?\d{1,9}(?:(?:\.\d*|,0+)(?:e[+-]?\d\d?)?|e[+-]?\d\d?)", re.IGNORECASE)
_REWARD = re.compile(r"[-+−]?\d{1,9}(?:\.\d*)?")
EXITS_HINT = '; in a GridWorld, exits="map" reads numbers as exits'
_PUNCTUATION = ",;[]()\"'‘’“”`="  # It means something to the splitter, unless the legend claims it.
_SPARE = 0xE000  # Unicode keeps the characters from here on for private use.


def spelled(cell: Any) -> str:
    """A cell or a key as text, with 2.0 as "2" and an empty cell as a space."""
    if isinstance(cell, bool | np.bool_) or (isinstance(cell, numbers.Real) and float(cell).is_integer()):
        return str(int(float(cell)))
    text = unicodedata.normalize("NFKC", str(cell)).strip()
    if _NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return text or " "


def is_one_number(text: str) -> bool:
    """Whether a line such as "1.0" is one cell, and not one for each character."""
    return _NUMBER.fullmatch(text) is not None and spelled(text) in DIGITS


def read_legend(name: str, value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict from the map's symbols to ours, such as {{'X': '#'}}; got {value!r}")
    ours = {"0": "#", "1": "."} | {letter.lower(): letter for letter in LETTERS}
    return {
        spelled(key): OneOf(LETTERS)(f"meaning for {name}[{key!r}]:", ours.get(spelled(meaning), meaning))
        for key, meaning in value.items()
    }


class Legend:
    def __init__(self, given: Mapping[str, str] | None = None, has_exits: bool = False) -> None:
        self.given, self.has_exits = dict(given or {}), has_exits
        self.has_blanks = " " in self.given  # Then spaces and empty spreadsheet cells are cells too.
        self._disguises = {ord(mark): _SPARE + k for k, mark in enumerate(_PUNCTUATION) if mark in self.given}
        self.given |= {chr(disguise): self.given[chr(mark)] for mark, disguise in self._disguises.items()}
        # A legend that names only one of 0 and 1 leaves us no way to know what the other is.
        self._own = LETTERS if self.given.keys() & DIGITS else LETTERS + DIGITS
        self._symbols: dict[str, str | None] = {}

    def over(self, defaults: Mapping[str, str]) -> Legend:
        """This legend, with those meanings for the symbols that it does not name."""
        return Legend({**defaults, **self.given}, self.has_exits)

    def disguised(self, text: str) -> str:
        """The text, with any punctuation that the legend claims hidden from the code that splits lines into cells."""
        return text.translate(self._disguises) if self._disguises else text

    def names(self, cell: str) -> bool:
        return bool(cell) and spelled(cell) in self.given

    def exit_reward(self, cell: str) -> float | None:
        """In a map whose numbers are exits, what this one pays."""
        is_exit = self.has_exits and _REWARD.fullmatch(cell) and not self.names(cell)
        return float(cell.replace("−", "-")) if is_exit else None

    def symbol(self, cell: str) -> str | None:
        """The letter or digit of ours that a cell stands for, if any."""
        if cell not in self._symbols:
            own = spelled(cell).upper() if self.exit_reward(cell) is None else "."
            self._symbols[cell] = self.given[spelled(cell)] if self.names(cell) else own if own in self._own else None
        return self._symbols[cell]

    def complaint(self, cell: str) -> str:
        """The error's text for a cell that stands for nothing."""
        if "\ufffd" in cell:
            return NOT_UTF8
        if not cell.strip():
            return 'a cell is empty (if empty cells are floor, give legend={" ": "."})'
        noun, example = ("letter", f'"{cell}": "#"') if len(cell) == 1 else ("cell", '"X": "#", " ": "."')
        exits = EXITS_HINT if _REWARD.fullmatch(cell) else ""
        return (
            f"unknown {noun} {cell[:20]!r} (a cell is one of {' '.join(self._own)}; "
            f"for other symbols, or spaces as floor, give legend={{{example}, ...}}{exits})"
        )
