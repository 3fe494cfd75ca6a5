"""Blackjack from an endless deck (Sutton and Barto, example 5.1)."""

import collections
import functools
import itertools
from typing import NamedTuple

from rl_envs.authoring import FiniteWorld, Outcomes, View

ACE = 1
CARDS = dict.fromkeys(range(ACE, 10), 1 / 13) | {10: 4 / 13}  # Jacks, queens and kings count 10 too.


class Hand(NamedTuple):
    total: int
    showing: int  # The dealer's card.
    usable_ace: bool  # Whether an ace counts 11.
    natural: bool = False  # An ace and a ten, as dealt.


def with_card(hand: Hand, card: int) -> Hand:
    least = hand.total - 10 * hand.usable_ace + card
    usable_ace = (hand.usable_ace or card == ACE) and least + 10 <= 21
    return Hand(least + 10 * usable_ace, hand.showing, usable_ace)


@functools.cache
def chance_of(reward: int, players_total: int, dealer: Hand) -> float:
    """The chance of this reward for a player who has stuck. The dealer draws until it has 17 or more."""
    if dealer.total < 17:
        return sum(p * chance_of(reward, players_total, with_card(dealer, card)) for card, p in CARDS.items())
    wins, loses = dealer.total > 21 or dealer.total < players_total, players_total < dealer.total <= 21
    return float(reward == wins - loses)


class Blackjack(FiniteWorld):
    """Get nearer to 21 than the dealer, without going over. A win pays 1, and a loss costs 1."""

    frame_size = (760, 420)

    def starts(self) -> dict[Hand, float]:
        deals: dict[Hand, float] = collections.defaultdict(float)
        for first, second, showing in itertools.product(CARDS, repeat=3):
            hand = with_card(with_card(Hand(0, showing, False), first), second)
            deals[hand._replace(natural=hand.total == 21)] += CARDS[first] * CARDS[second] * CARDS[showing]
        return deals

    def actions(self) -> list[str]:
        return ["stick", "hit"]

    def outcomes(self, hand: Hand, action: str) -> Outcomes:
        if action == "hit":
            hands = [(chance, with_card(hand, card)) for card, chance in CARDS.items()]
            return [(chance, new, -1.0 if new.total > 21 else 0.0, new.total > 21) for chance, new in hands]
        if hand.natural:  # It wins, unless the dealer has one too.
            draw = {ACE: CARDS[10], 10: CARDS[ACE]}.get(hand.showing, 0.0)
            return [(1 - draw, hand, 1.0, True), (draw, hand, 0.0, True)]
        dealer = with_card(Hand(0, 0, False), hand.showing)
        return [(chance_of(reward, hand.total, dealer), hand, reward, True) for reward in (1, 0, -1)]

    def as_tuple(self, hand: Hand) -> tuple[int, ...]:
        return hand[:3]

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.textbook.blackjack_view import BlackjackView

        return BlackjackView(self, width, height)
