"""What runs have cost."""

from collections.abc import Collection
from typing import Any, NamedTuple


class Spending(NamedTuple):
    """The sums over some runs. A sum is None if no run reported it."""

    runs: int
    tokens: int | None
    cost: float | None  # in US dollars

    def to_json(self) -> dict[str, Any]:
        return {"cost": self.cost and round(self.cost, 4), "tokens": self.tokens}


def total(parts: Collection[Spending]) -> Spending:
    tokens = [part.tokens for part in parts if part.tokens is not None]
    costs = [part.cost for part in parts if part.cost is not None]
    return Spending(
        sum(part.runs for part in parts), sum(tokens) if tokens else None, sum(costs) if costs else None
    )
