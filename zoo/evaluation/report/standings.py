"""Which policy won, and which others the report sets it beside."""

from collections.abc import Collection
from dataclasses import dataclass

from zoo.evaluation.results import Results


@dataclass(frozen=True)
class Standings:
    ranked: list[str]  # the best first, without the bound, which is no policy
    rules: Collection[str]
    baseline: str

    @classmethod
    def of(cls, results: Results, rules: Collection[str]) -> "Standings":
        names = [name for name in results.policies if name != results.bound] or list(results.policies)
        ranked = sorted(names, key=lambda name: -(results.policies[name][results.objective]["mean"] or 0))
        return cls(ranked, rules, results.baseline)

    @property
    def winner(self) -> str:
        return self.ranked[0]

    @property
    def rivals(self) -> list[str]:
        """A winning model is set beside the best rule, and a winning rule beside the best model. Then the baseline."""
        others = self.ranked[1:]
        unlike = [name for name in others if (name in self.rules) != (self.winner in self.rules)]
        return list(dict.fromkeys([*(unlike or others)[:1], *(name for name in others if name == self.baseline)]))

    @property
    def by_interest(self) -> list[str]:
        """Models and users' own policies, then the rules; the best first within each."""
        return sorted(self.ranked, key=lambda name: name in self.rules)

    @property
    def pair(self) -> list[str]:
        """For figures with room for two: the first by interest, and the baseline or else the next."""
        first, *others = self.by_interest
        return [first, *([self.baseline] if self.baseline in others else others[:1])]
