"""A map as text, for the "ansi" picture."""

import numpy as np
from numpy.typing import NDArray


def as_text(marks: str, kinds: NDArray[np.uint8], cell: int, agent: str, columns: int) -> str:
    cells = np.array(list(marks))[kinds]
    cells[cell] = agent
    return "".join(" ".join(row) + "\n" for row in cells.reshape(-1, columns).tolist())
