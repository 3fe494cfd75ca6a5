"""The gambler's problem (Sutton and Barto, example 4.3)."""

from rl_envs.authoring import PROBABILITY, FiniteWorld, Number, Outcomes, View, option


class Gambler(FiniteWorld):
    """Stake part of your capital on a coin, until you have nothing or reach the goal, which pays 1."""

    heads: float = option(0.4, "the chance of winning a stake", PROBABILITY)
    goal: int = option(100, "the capital that wins; an episode starts with half of it", Number(2, 500, whole=True))

    def states(self) -> range:
        return range(self.goal + 1)

    def starts(self) -> int:
        return self.goal // 2

    def actions(self) -> range:
        return range(1, self.goal // 2 + 1)

    def outcomes(self, capital: int, stake: int) -> Outcomes:
        if stake <= min(capital, self.goal - capital):
            won, lost = capital + stake, capital - stake
            yield self.heads, won, 1.0 if won == self.goal else 0.0, won == self.goal
            yield 1 - self.heads, lost, 0.0, lost == 0

    def facts(self, capital: int) -> dict[str, bool]:
        return {"is_success": capital == self.goal}

    def keys(self) -> dict[str, int]:
        stakes = {"1": 1, "2": 2, "5": 5, "q": self.goal // 4, "a": self.goal // 2}
        return {key: stake - 1 for key, stake in stakes.items() if stake in self.actions()}

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.textbook.gambler_view import GamblerView

        return GamblerView(self, width, height)
