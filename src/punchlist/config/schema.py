"""Every setting, declared once: its name, its default, and the rule that a value must meet."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, NamedTuple

from ..model.errors import Code, InvalidInput, NotFound, quote, suggestion
from ..model.task import NO_CHECK
from .rules import (
    UNLIMITED,
    Number,
    Place,
    Seconds,
    Switch,
    Text,
    Texts,
    above_zero,
    matching,
    named_tables,
    one_of,
    port_numbers,
    some_of,
    switch,
    table,
    texts,
    variable_names,
    whole,
)

PRESETS = ("claude", "codex", "gemini", "copilot", "opencode")
PERMISSIONS = ("read", "edit", "edit_anywhere", "execute", "fetch", "other")  # that an ACP agent can ask for
_CLI_STALL_TIMEOUT = 1200  # seconds. A command has none, as it may print nothing until it ends

Count = Annotated[int, whole(1, unlimited=True)]
Retries = Annotated[int, whole(0, unlimited=True)]
Variables = Annotated[tuple[str, ...], variable_names]  # the secret ones to pass on, or "*" for all
StallTimeout = Annotated[float | None, above_zero("a number of seconds", unlimited=True)]


class Check(NamedTuple):
    run: Text = ""  # a shell line
    shared: Switch = (
        False  # it judges the whole tree and gets no task's variables, so one run serves many tasks
    )
    report: Annotated[str, matching(r"(?![/\\]|\w:|.*\.\.).*", "be a pattern inside the project")] = (
        ""  # of JUnit files
    )
    timeout: Seconds = 0  # without one of its own, it gets `check_timeout`


class Agent(NamedTuple):
    name: str = ""
    preset: Text = ""
    command: Texts = ()  # with a preset, in place of its program
    args: Texts = ()
    instructions: Text = ""
    timeout: Seconds = 3600
    concurrency: Count = UNLIMITED
    fallback: Text = ""
    escalate: Text = ""  # takes a task over once this agent has failed at it
    stall_timeout: StallTimeout = None  # seconds without output, after which it is ended
    max_cost: Annotated[float, above_zero("an amount", unlimited=True)] = (
        UNLIMITED  # in US dollars, for one run
    )
    resume: Switch = True  # whether a later attempt goes on with the conversation of the one before
    acp: Texts = ()  # the command of a program that speaks the Agent Client Protocol
    allow: Annotated[tuple[str, ...] | None, some_of(PERMISSIONS)] = None  # None depends on the sandbox
    env: Variables = ()  # besides those under [sandbox]

    @property
    def is_coding_cli(self) -> bool:
        """Whether it is a model's program that we start, give our core tools, and read the events of."""
        return bool(self.preset or self.acp)

    @property
    def is_model(self) -> bool:
        """A model's program exits with 0 whatever it did, so it must move its task through a tool."""
        return bool(self.preset) or not self.command


class Dispatch(NamedTuple):
    concurrency: Count = 3
    task_retries: Retries = 3
    total_retries: Retries = 10
    stage_visits: Count = 3
    max_cooldown: Number = 6 * 3600
    failure_streak: Count = 5  # tasks that fail alike before the circuit breaker trips
    stall_timeout: StallTimeout = None  # for every agent that has none of its own
    setup: Text = ""  # a shell line that prepares a clone

    @property
    def has_breaker(self) -> bool:
        return UNLIMITED not in (self.task_retries, self.failure_streak)


class Queue(NamedTuple):
    lanes: Annotated[int, whole(1)] = 1  # runs of a check that one host makes at the same time
    batch: Annotated[int, whole(1)] = 16  # the most tasks in one run of a shared check
    reruns: Annotated[int, whole(0)] = 1  # times that a failed check is run again before a task is blamed
    # The git remote on which the landing branch and the submissions live.
    remote: Annotated[str, matching("(?!-).*", 'name a git remote, like "origin"')] = ""


class Review(NamedTuple):
    when: Annotated[str, one_of("never", "flagged", "unproven", "always")] = (
        "flagged"  # a person must approve
    )
    agent: Text = ""  # reviews every submission first
    tester: Text = ""  # writes acceptance tests from the task, before the work
    rounds: Annotated[int, whole(1)] = 2  # rejections by either, for one task, before a person is asked
    new_tasks: Switch = False  # tasks that a run adds wait for approval
    tests: Annotated[tuple[str, ...] | None, texts] = None  # None for the usual test files
    sensitive: Texts = ()


class SandboxSettings(NamedTuple):
    enabled: Annotated[bool | None, switch] = None  # None takes one if the machine has it
    read: Texts = ()
    write: Texts = ()
    env: Variables = ()
    ports: Annotated[tuple[int, ...], port_numbers] = ()  # of servers on the host's loopback
    network: Switch = True  # outward connections


class Hooks(NamedTuple):
    needs_you: Text = ""
    landed: Text = ""
    finished: Text = ""
    timeout: Seconds = 10


class ForgeSettings(NamedTuple):
    kind: Annotated[
        str, one_of("", "github", "gitea", advice="Use github, or gitea, which covers Forgejo.")
    ] = ""
    url: Text = ""  # of its API
    repo: Text = ""
    label: Annotated[str, matching(r".*\S.*", "not be empty")] = "punchlist"  # the issues to take
    remote: Text = ""
    rounds: Annotated[int, whole(0)] = 3  # follow-up tasks for one pull request, before a person is asked
    interval: Seconds = 60  # between syncs, under `dispatch --watch`
    each: Switch = False  # `pr`, and a dispatch that watches, open a pull request for each task
    bots: Texts = ()  # reviewers whose comments count, although they may not write


class Requests(NamedTuple):
    agent: Text = ""
    model: Text = ""
    base_url: Text = ""
    api_key_env: Text = "OPENAI_API_KEY"
    timeout: Seconds = 300


def _check(given: object, place: Place) -> Check:
    if not isinstance(given, str | dict):
        raise place.error('must be text in quotes, or a table like { run = "pytest -q", shared = true }.')
    check = table(Check)({"run": given} if isinstance(given, str) else given, place)
    if not check.run.strip():
        raise place.error("is empty. Give it a command.")
    return check


def _agent(given: object, place: Place) -> Agent:
    agent = table(Agent)(given, place)._replace(name=place.keys[-1])
    if agent.name in PRESETS and not (agent.preset or agent.command or agent.acp):
        agent = agent._replace(preset=agent.name)
    if place.has("acp") and not (agent.acp and agent.acp[0]):
        raise place.at("acp").error('must name a program, as in ["opencode", "acp"].')
    if agent.acp and (agent.preset or agent.command):
        raise place.error("has acp, so it can have no preset or command.")
    if place.has("allow") and not agent.acp:
        raise place.at("allow").error("holds only for an agent with acp. Use its args instead.")
    if agent.preset not in PRESETS and (agent.preset or not (agent.command or agent.acp)):
        raise place.error(f"needs a command, or a preset: {', '.join(PRESETS)}. Or give it acp.")
    return agent


class Settings(NamedTuple):
    storage_folder: Text = ""
    board: Switch = True
    database: Text = ""
    project: Text = "default"
    check: Text = ""
    check_timeout: Seconds = 600
    checks: Annotated[Mapping[str, Check], named_tables(_check)] = {}
    agents: Annotated[Mapping[str, Agent], named_tables(_agent)] = {}
    dispatch: Annotated[Dispatch, table(Dispatch)] = Dispatch()
    queue: Annotated[Queue, table(Queue)] = Queue()
    review: Annotated[Review, table(Review)] = Review()
    sandbox: Annotated[SandboxSettings, table(SandboxSettings)] = SandboxSettings()
    hooks: Annotated[Hooks, table(Hooks)] = Hooks()
    forge: Annotated[ForgeSettings, table(ForgeSettings)] = ForgeSettings()
    requests: Annotated[Requests, table(Requests)] = Requests()
    # How they were read. A field with no rule is not a setting.
    given: Collection[tuple[str, ...]] = frozenset()  # the keys that the files set
    text: str = ""  # of the project's file
    stamp: object = None  # changes when either file does
    warnings: tuple[str, ...] = ()

    def check_for(self, named: str | None) -> str | None:
        """The check of a task: its own, else the project's."""
        check = named or self.check
        return None if check in ("", NO_CHECK) else check

    def check_named(self, check: str) -> Check:
        if check not in self.checks:
            raise InvalidInput(
                Code.UNKNOWN_CHECK,
                f"There is no check named {quote(check)}.{suggestion(check, self.checks)} "
                "A check is a name under [checks] in punchlist.toml, never a command.",
            )
        found = self.checks[check]
        return found._replace(timeout=found.timeout or self.check_timeout)

    def is_shared(self, check: str | None) -> bool:
        return check in self.checks and self.checks[check or ""].shared

    @property
    def agent_names(self) -> list[str]:
        """Those that are declared, and each preset."""
        return list(dict.fromkeys((*PRESETS, *self.agents)))

    def agent_named(self, name: str) -> Agent:
        if name not in self.agent_names:
            advice = suggestion(name, self.agent_names) or " Declare it under [agents] in punchlist.toml."
            raise NotFound(Code.UNKNOWN_AGENT, f"There is no agent {quote(name)}.{advice}")
        agent = self.agents.get(name) or Agent(name, preset=name)
        usual = _CLI_STALL_TIMEOUT if agent.is_coding_cli else None
        seconds = agent.stall_timeout or self.dispatch.stall_timeout or usual
        return agent._replace(stall_timeout=None if seconds == UNLIMITED else seconds)

    def escalation_of(self, name: str) -> str:
        return self.agents[name].escalate if name in self.agents else ""

    @property
    def asks_for_review(self) -> bool:
        """Whether the file itself has work held. Only work in a clone can be."""
        return bool(self.review.agent or self.review.tester) or (
            ("review", "when") in self.given and self.review.when != "never"
        )

    @property
    def wants_clones(self) -> bool:
        return self.asks_for_review or any(check.shared for check in self.checks.values())


def require_consistent(settings: Settings, place: Place) -> None:
    """The rules that span several settings."""
    checks = settings.checks
    if "check" in checks and checks["check"].run in checks.keys() - {"check"}:
        raise place.at("check").error(
            "= … stands under [checks], where it is not the project's check. Move it to the top."
        )
    if settings.check_for(None) and settings.check not in checks:
        raise place.at("check").error(f"= {quote(settings.check)} must be a name under [checks].")
    if settings.database and not re.fullmatch(r"[A-Za-z0-9_. -]{1,50}", settings.project):
        raise place.at("project").error("must be up to 50 ASCII letters, digits, spaces, dots and dashes.")
    for agent in settings.agents.values():
        if agent.fallback and agent.fallback not in settings.agent_names:
            raise place.at("agents", agent.name, "fallback").error(
                f"names no agent: {quote(agent.fallback)}."
            )

        chain = [agent.name]
        while stronger := settings.escalation_of(chain[-1]):
            at = place.at("agents", chain[-1], "escalate")
            if stronger not in settings.agent_names:
                raise at.error(f"names no agent: {quote(stronger)}.")
            if stronger in chain:
                raise at.error(f"makes a cycle: {' -> '.join([*chain, stronger])}.")
            chain.append(stronger)
