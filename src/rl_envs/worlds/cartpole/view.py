"""The cart on its track, the pole, and the force as an arrow."""

import math

from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas, number
from rl_envs.drawing.icons import Pen, sprite
from rl_envs.drawing.view import Trail, View
from rl_envs.worlds.cartpole.rules import State
from rl_envs.worlds.cartpole.world import CartPole


def cart(pen: Pen) -> None:
    pen.stroke(palette.BLUE, 0.24, (-0.8, -0.05), (0.8, -0.05), (0.8, 0.35), (-0.8, 0.35), (-0.8, -0.05))
    pen.shape(palette.BLUE, (-0.8, -0.05), (0.8, -0.05), (0.8, 0.35), (-0.8, 0.35))
    for x in (-0.55, 0.55):
        pen.oval(palette.INK, x, 0.56, 0.24)
        pen.oval(palette.MIST, x, 0.56, 0.09)


class CartPoleView(View[CartPole]):
    def __init__(self, world: CartPole, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.metre = 0.4 * width / world.position_limit
        self.cart = round(min(0.14 * width, 0.25 * self.area.height))
        self.ground = self.area.top + 0.78 * self.area.height

    def title(self, s: State) -> str:
        return "Cart-pole"

    def backdrop(self, canvas: Canvas, s: State) -> None:
        canvas.box(palette.MIST, 0, self.ground, self.width, self.height)
        canvas.box(palette.SLATE, 0, self.ground, self.width, 0.008 * self.height)
        for share in (-1, -0.5, 0, 0.5, 1):
            x, colour = self.width * (0.5 + 0.4 * share), palette.RED if abs(share) == 1 else palette.SLATE
            canvas.box(colour, x - 1.5, self.ground, 3, 0.04 * self.height)
            if self.heading:
                label = f"{number(share * self.world.position_limit)} m"
                canvas.text(label, (x, self.ground + 0.08 * self.height), 0.45 * self.heading, colour)

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        size, pole = self.cart, min(2 * self.parameters.half_length * self.metre * 1.6, 0.62 * self.area.height)
        x = round(min(max(self.width / 2 + s.position * self.metre, -self.width), 2 * self.width))
        y = self.ground - 0.4 * size
        hinge = (x, y - 0.05 * size)

        def along(angle: float) -> tuple[float, float]:
            return x + pole * math.sin(angle), hinge[1] - pole * math.cos(angle)

        for limit in () if self.is_for_an_agent else (-self.parameters.angle_limit, self.parameters.angle_limit):
            canvas.line(palette.pale(palette.RED, 0.5), hinge, along(limit), 1)
        canvas.stamp(sprite(cart, size), (x, y))
        colour = palette.RED if s.terminated else palette.ORANGE
        canvas.line(colour, hinge, along(s.angle), 0.11 * size)
        canvas.disc(palette.INK, hinge, 0.09 * size)
        if (pin := 0.035 * size) >= 0.5:  # Any smaller, and it would not fill a pixel.
            canvas.disc(palette.WHITE, hinge, pin)
        if push := s.force / self.parameters.force:
            tip = x - math.copysign(0.5 * size, push)
            tail = (tip - 0.7 * size * push, y + 0.08 * size)
            canvas.arrow(palette.GREEN, tail, (tip, tail[1]), 0.08 * size, 0.25 * size)
            if self.heading:
                at = (tip - math.copysign(0.4 * size, push), y - 0.2 * size)
                canvas.text(f"{abs(s.force):.1f} N", at, 0.45 * self.heading, palette.GREEN)
