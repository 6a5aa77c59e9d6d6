"""Which agents can take work right now."""

import time
from collections import Counter

from ..agents import settings as agent_settings
from ..agents.runner import Runner
from ..agents.settings import Agent, within
from ..agents.subprocess_runner import SubprocessRunner
from ..config.settings import Settings

_FIRST_COOLDOWN = 60.0  # seconds, where the limit does not say when it resets
_LONGEST_GUESS = 900.0


class AgentPool:
    def __init__(self, settings: Settings, max_cooldown: float, external: Runner | None = None) -> None:
        """With an `external` runner, every name that the settings do not declare is one of its agents."""
        self._agents = agent_settings.agents(settings)
        if external:
            ours = {*settings.agents, *(self._agents[name].fallback for name in settings.agents)}
            self._agents = {name: agent for name, agent in self._agents.items() if name in ours}
        self._max_cooldown = max_cooldown
        self._external = external
        self._cooling: dict[str, float] = {}
        self._guesses: Counter[str] = Counter()
        self.running: Counter[str] = Counter()
        self.stopped: dict[str, str] = {}  # why, by name

    def knows(self, name: str) -> bool:
        return name in self._agents or self._external is not None

    def require_known(self, name: str) -> None:
        if not self._external:
            agent_settings.named(self._agents, name)

    def runner_of(self, agent: Agent) -> Runner:
        return self._external if self._external and agent.name not in self._agents else SubprocessRunner()

    def _with_fallbacks(self, name: str) -> list[Agent]:
        """The agent and its fallbacks, less those that are stopped."""
        line: dict[str, Agent] = {}
        while name and name not in line:
            line[name] = self._agents.get(name) or Agent(name)
            name = line[name].fallback
        return [agent for agent in line.values() if agent.name not in self.stopped]

    def pick(self, name: str) -> Agent | None:
        """Who takes this agent's work now. A fallback stands in for one that cannot work, not for a busy one."""
        for agent in self._with_fallbacks(name):
            if self._cooling.get(agent.name, 0) <= time.monotonic():
                return agent if within(self.running[agent.name], agent.concurrency) else None
        return None

    def will_work(self, name: str) -> bool:
        return bool(self._with_fallbacks(name))

    def cool(self, name: str, stated: float) -> float:
        """Rest an agent that met a usage limit. Gives the seconds."""
        now = time.monotonic()
        if not stated and self._cooling.get(name, 0) > now:
            return self._cooling[name] - now  # runs that began together meet the same limit
        seconds = stated or min(_FIRST_COOLDOWN * 2 ** min(self._guesses[name], 10), _LONGEST_GUESS)
        self._guesses[name] += not stated
        seconds = min(max(seconds, 1), self._max_cooldown)
        self._cooling[name] = now + seconds
        return seconds

    def worked(self, name: str) -> None:
        del self._guesses[name]
