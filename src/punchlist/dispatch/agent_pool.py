"""Which agents can take work right now."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ..agents.acp_runner import AcpRunner
from ..agents.runner import Runner
from ..agents.subprocess_runner import SubprocessRunner
from ..config.rules import within
from ..config.schema import Agent, Settings
from ..model import failure, times
from ..model.faults import Alert, AlertKind

_FIRST_COOLDOWN = 60.0  # seconds, where the limit does not say when it resets
_LONGEST_GUESS = 900.0


class _Rest(NamedTuple):
    ends: float  # by the wall clock, which goes on while the machine sleeps
    until: str
    cause: str
    is_too_many: bool

    @property
    def left(self) -> float:
        return max(self.ends - time.time(), 0)


class AgentPool:
    def __init__(self, settings: Callable[[], Settings], external: Runner | None, *, endless: bool) -> None:
        """With an `external` runner, every name that the settings do not declare is one of its agents."""
        self._settings = settings
        self._endless = endless
        self._external = external
        self._acp = AcpRunner()
        self._rests: dict[str, _Rest] = {}
        self._rested: dict[str, float] = defaultdict(float)  # seconds in all
        self._guesses: Counter[str] = Counter()
        self.running: Counter[str] = Counter()
        self.stopped: dict[str, str] = {}  # why, by name

    def knows(self, name: str) -> bool:
        return self._external is not None or name in self._settings().agent_names

    def require_known(self, name: str, settings: Settings) -> None:
        if not self._external:
            settings.agent_named(name)

    def runner_of(self, agent: Agent) -> Runner:
        if agent.acp:
            return self._acp
        return (
            self._external if self._external and not (agent.preset or agent.command) else SubprocessRunner()
        )

    def _named(self, name: str) -> Agent:
        settings = self._settings()
        declared = {*settings.agents, *(agent.fallback for agent in settings.agents.values())}
        return (
            settings.agent_named(name)
            if name in (declared if self._external else settings.agent_names)
            else Agent(name)
        )

    def _with_fallbacks(self, name: str) -> list[Agent]:
        """The agent and its fallbacks, less those that are stopped."""
        line: dict[str, Agent] = {}
        while name and name not in line:
            line[name] = self._named(name)
            name = line[name].fallback
        return [agent for agent in line.values() if agent.name not in self.stopped]

    def pick(self, name: str) -> Agent | None:
        """Who takes this agent's work now. A fallback stands in for one that cannot work, not for a busy one."""
        for agent in self._with_fallbacks(name):
            if agent.name not in self._rests or not self._rests[agent.name].left:
                return agent if within(self.running[agent.name], agent.concurrency) else None
        return None

    def will_work(self, name: str) -> bool:
        return any(agent.name not in self._given_up() for agent in self._with_fallbacks(name))

    def has_fallback(self, name: str) -> bool:
        return len(self._with_fallbacks(name)) > 1

    def out_of_work(self) -> dict[str, str]:
        """Why each agent that is not waited for cannot work, by name."""
        return self._given_up() | self.stopped

    def alerts(self) -> list[Alert]:
        stopped = self.out_of_work()
        return [Alert(AlertKind.AGENT, name, why) for name, why in stopped.items()] + [
            Alert(AlertKind.RESTING, name, rest.cause, until=rest.until)
            for name, rest in self._rests.items()
            if name not in self.stopped
        ]

    def _given_up(self) -> dict[str, str]:
        """The agents that must rest again, although they have rested for `max_cooldown` in all."""
        return {
            name: f"it has rested for max_cooldown, and still cannot work. {rest.cause}"
            for name, rest in self._rests.items()
            if rest.is_too_many and rest.left
        }

    def rest(self, name: str, stated: float, cause: str) -> float:
        """Rest an agent that met a usage limit or an outage. Gives the seconds."""
        left = self._rests[name].left if name in self._rests else 0
        if left and not stated:
            return left  # runs that began together meet the same limit
        seconds = stated or min(_FIRST_COOLDOWN * 2 ** min(self._guesses[name], 10), _LONGEST_GUESS)
        self._guesses[name] += not stated
        longest = self._settings().dispatch.max_cooldown
        allowed = longest - (0 if self._endless else self._rested[name] - left)
        seconds = min(max(seconds, 1), allowed if allowed > 0 else longest)
        self._rested[name] += seconds - left
        until = times.moment(datetime.now(UTC) + timedelta(seconds=seconds))
        is_too_many = allowed <= 0 and not self._endless
        self._rests[name] = _Rest(time.time() + seconds, until, failure.cause(cause), is_too_many)
        return seconds

    def worked(self, name: str) -> None:
        del self._guesses[name]
