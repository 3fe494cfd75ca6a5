"""Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness, and some greys."""

Colour = tuple[int, int, int]

BLUE = (0, 114, 178)
SKY = (86, 180, 233)
GREEN = (0, 158, 115)
YELLOW = (240, 228, 66)
ORANGE = (230, 159, 0)
RED = (213, 94, 0)
PINK = (204, 121, 167)

INK = (34, 46, 58)
SLATE = (74, 90, 106)
GREY = (146, 156, 166)
MIST = (217, 222, 227)
PAPER = (244, 246, 248)
WHITE = (255, 255, 255)


def mix(a: Colour, b: Colour, share_of_b: float) -> Colour:
    red, green, blue = (round(x + (y - x) * share_of_b) for x, y in zip(a, b, strict=True))
    return red, green, blue


def pale(colour: Colour, amount: float = 0.75) -> Colour:
    return mix(colour, WHITE, amount)
