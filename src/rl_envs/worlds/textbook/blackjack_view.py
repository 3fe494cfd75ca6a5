"""The two hands, beside a chart of the states with a usable ace and one of those without."""

from typing import Any

import numpy as np

from rl_envs.authoring import FiniteState
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.chart import Chart, part_of
from rl_envs.drawing.overlay import OverlaidView
from rl_envs.drawing.view import Trail
from rl_envs.worlds.textbook.blackjack import ACE, CARDS, Blackjack, Hand

FELT = palette.mix(palette.GREEN, palette.INK, 0.35)
_LOWEST = 12  # With less than this, a hit is always safe.


def cards_of(hands: list[Hand]) -> list[int]:
    """The state holds only totals. These cards add up to the first, and each after them is the one that was drawn."""
    least = [hand.total - 10 * hand.usable_ace for hand in hands]
    cards = [ACE] * hands[0].usable_ace or [min(10, least[0] - 2)]
    while sum(cards) < least[0]:
        cards.append(min(10, least[0] - sum(cards)))
    return cards + [card for card in np.diff(least).tolist() if card]


class BlackjackView(OverlaidView[Blackjack]):
    decided_by = "node"

    def __init__(self, world: Blackjack, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.hands: Any = world.process.states
        self.table, self.size = part_of(self.area, 0.02, 0.04, 0.55, 0.96), 0.36 * self.heading
        self.charts = {
            usable_ace: Chart(part_of(self.area, 0.62, top, 0.98, top + 0.37), (0.5, 10.5), (_LOWEST - 0.5, 21.5))
            for usable_ace, top in ((True, 0.075), (False, 0.56))
        }

    def overlay_shape(self) -> tuple[tuple[int, ...], int]:
        return (len(self.hands),), 2

    def backdrop(self, canvas: Canvas, s: FiniteState) -> None:
        canvas.box(FELT, *self.table.topleft, *self.table.size, 0.06 * self.table.height)
        for usable_ace, chart in self.charts.items():
            chart.paint_axes(canvas, (), (_LOWEST, 15, 18, 21), self.size)
            title = f"{'a' if usable_ace else 'no'} usable ace" * bool(self.size)
            canvas.text(title, (chart.area.left, chart.area.top - 0.8 * self.size), self.size, align=0)
            for card in CARDS if self.size else ():
                at = chart.at(card, 0)[0], chart.area.bottom + 0.8 * self.size
                canvas.text(_name(card), at, self.size, palette.SLATE)
        states = np.array([k for k, hand in enumerate(self.hands) if _LOWEST <= hand.total <= 21 and not hand.natural])
        shown = self.shown.at(states)
        shades = [palette.MIST] * len(states) if shown.best is None else shown.shades(shown.best).tolist()
        for k, (total, showing, usable_ace, _) in enumerate(self.hands[state] for state in states):
            chart = self.charts[usable_ace]
            chart.bar(canvas, shades[k], showing, 0.95, total - 0.46, total + 0.46)
            if shown.policy is not None and self.size:
                canvas.text("hit" * shown.policy[k].argmax(), chart.at(showing, total), 0.9 * self.size)

    def draw(self, canvas: Canvas, s: FiniteState, trail: Trail) -> None:
        hand, (left, top, _, height) = self.hands[s.node], self.table
        so_far = [self.hands[int(node)] for node in trail[:, 0]] if len(trail) and not self.is_for_an_agent else [hand]
        if s.terminated and not self.is_for_an_agent:
            rim = (palette.GREY, palette.YELLOW, palette.RED)[int(s.reward)]
            canvas.outline(rim, self.table.center, self.table.width - 0.05 * height, 0.95 * height, 0.012 * height + 1)
        self._draw_cards(canvas, [hand.showing, None], top + 0.13 * height)
        self._draw_cards(canvas, list(cards_of(so_far)), top + 0.62 * height)
        if _LOWEST <= hand.total <= 21:
            chart = self.charts[hand.usable_ace]
            at = chart.at(hand.showing, hand.total)
            canvas.outline(palette.INK, at, chart.area.width / 10, chart.area.height / 10, 3)
        if self.size:
            result = ("a draw", "you win", "bust" if hand.total > 21 else "you lose")[int(s.reward)]
            total = f"you have {hand.total}" + ", with a usable ace" * hand.usable_ace + f": {result}" * s.terminated
            for text, share in (("the dealer", 0.075), (total, 0.565)):
                canvas.text(text, (left + 0.06 * height, top + share * height), 1.3 * self.size, palette.WHITE, 0)

    def _draw_cards(self, canvas: Canvas, cards: list[int | None], top: float) -> None:
        """None is face down."""
        tall, margin = 0.32 * self.table.height, 0.06 * self.table.height
        wide = min(0.7 * tall, 0.3 * self.table.width)
        stride = min(1.12 * wide, (self.table.width - 2 * margin - wide) / max(1, len(cards) - 1))
        for k, card in enumerate(cards):
            x = self.table.left + margin + k * stride
            canvas.box(palette.SLATE, x - 1, top - 1, wide + 2, tall + 2, 0.1 * wide)
            canvas.box(palette.WHITE, x, top, wide, tall, 0.1 * wide)
            if card is None:
                canvas.box(palette.BLUE, x + 0.08 * wide, top + 0.08 * wide, 0.84 * wide, tall - 0.16 * wide, 4)
                continue
            canvas.text(_name(card), (x + 0.1 * wide, top + 0.16 * tall), 0.22 * tall, palette.RED, align=0)
            middle, low, reach = x + 0.5 * wide, top + 0.6 * tall, 0.22 * wide
            diamond = [(-reach, 0), (0, -1.4 * reach), (reach, 0), (0, 1.4 * reach)]
            canvas.polygon(palette.RED, [(middle + across, low + down) for across, down in diamond])


def _name(card: int) -> str:
    return "A" if card == ACE else str(card)
