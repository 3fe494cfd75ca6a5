"""The bandit's spaces and expert."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium import spaces

from rl_envs.authoring import Rules, Several, StatePolicy, View, World, field_of
from rl_envs.worlds.bandit import rules


class Bandit(rules.Parameters, World):
    """Pull arms whose values you can only learn by pulling them."""

    frame_size = (680, 400)

    def rules(self) -> Rules:
        return rules.RULES

    def observation_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(1)

    def actions(self) -> list[str]:
        return [f"arm {arm}" for arm in range(self.arms)]

    def array_sizes(self) -> Mapping[str, int]:
        return {"values": self.arms, "pulls": self.arms}

    def info(self) -> tuple[str, ...]:
        return ("is_optimal",)

    def parse_start(self, start: Any) -> Sequence[float]:
        return Several(self.arms)("start", start)

    def model(self) -> Any:
        raise AttributeError("Bandit has no P: its arms are drawn anew for each episode, and its rewards are normal")

    def expert(self) -> StatePolicy:
        """It knows the true values, so no learner can match it."""
        return StatePolicy(lambda _, states: field_of(states, "best"))

    def keys(self) -> Mapping[str, Any]:
        return {str(arm): arm for arm in range(min(self.arms, 10))}

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.bandit.view import BanditView

        return BanditView(self, width, height)
