"""Trying tonight's dispatch without a model call. Nothing is claimed, and no branch is moved."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from threading import Event
from typing import NamedTuple

from .. import git
from ..config import toolchain
from ..execution import executors
from ..execution.executor import Access, Program
from ..execution.sandbox import support
from ..landing import ownership
from ..landing.landing_branch import LandingBranch
from ..model.check_run import CheckRun, Purpose
from ..model.errors import Code, PunchlistError, counted, quote, some
from ..model.failure import is_advice, telling_lines
from ..system import process
from ..tasks import plans, queries, routes
from ..tasks.context import Context
from ..tasks.queries import Filter
from ..tasks.routes import DispatchRequest
from .readiness import Uncommitted
from .scheduling import Scheduler

_TIME_FOR_VERSION = 60  # seconds
_OUTPUT_SHOWN = 15  # lines


class Diagnosis(NamedTuple):
    kind: str
    ok: bool  # False if it would cost the night
    text: str
    fix: str | None = None  # also for what is ok, and could be better


def examine(context: Context, agent: str | None) -> Iterator[Diagnosis]:
    settings = context.project.settings
    yield Diagnosis("settings", True, " ".join(settings.warnings) or "They have no fault.")
    try:
        yield _sandbox(context)
    except PunchlistError as refusal:
        yield Diagnosis(
            "sandbox", False, refusal.message, "Mend that, or remove `enabled = true` under [sandbox]."
        )
        return
    try:
        branch = LandingBranch(context, ownership.usual_name(context), "doctor")
        branch.require_not_checked_out(Code.BRANCH_CHECKED_OUT)
    except PunchlistError as refusal:
        yield Diagnosis(
            "git",
            False,
            refusal.message,
            (
                'git init && git add -A && git commit -m "Start"'
                if not git.commit_of(context.project.root)
                else ""
            )
            or "git switch -",
        )
        return
    head = git.commit_of(context.project.worktree) or ""
    yield Diagnosis("git", True, f"Agents start from {head[:12]}, and their work lands on {branch.name}.")
    yield from _Doctor(context, branch, head).diagnoses(agent)


def _sandbox(context: Context) -> Diagnosis:
    remark = support.remark(context.project.settings.sandbox)
    return Diagnosis("sandbox", True, remark or "Agents and checks run in a sandbox.")


class _Doctor:
    def __init__(self, context: Context, branch: LandingBranch, head: str) -> None:
        self._context, self._branch, self._head = context, branch, head
        self._settings = context.project.settings
        self._cancel = context.cancel or Event()
        self._toolchain = toolchain.of(context.project.worktree)
        self._uncommitted = Uncommitted(branch.repository, context.project.worktree)
        self._tasks = queries.page(context, Filter("pending")).tasks

    def diagnoses(self, agent: str | None) -> Iterator[Diagnosis]:
        yield self._files()
        yield from self._agents(agent)
        yield from self._check()

    def _files(self) -> Diagnosis:
        specs = [
            plans.get(self._context, name).spec for name in {task.plan for task in self._tasks if task.plan}
        ]
        lines = [self._settings.dispatch.setup, *(check.run for check in self._settings.checks.values())]
        if not (named := self._uncommitted.mentioned_in(self._tasks, [*specs, *lines])):
            return Diagnosis("files", True, "All that the tasks name is committed.")
        text = f"Tasks or settings name {some(named)}, which agents will not see as you have it."
        return Diagnosis("files", False, text, self._committing(named))

    def _agents(self, given: str | None) -> Iterator[Diagnosis]:
        settings = self._settings
        due = Scheduler(DispatchRequest(agent=given), "doctor", settings.agent_names.__contains__, None).due(
            self._context
        )
        workers = (
            [given]
            if given
            else [
                *(each.agent for each in due.candidates),
                *(each.agent for each in routes.current(self._context)),
            ]
        )
        if not workers:
            text = (
                f"No task has an agent: {due.not_run[0].reason}."
                if due.not_run
                else "No agent is named, so none was tried."
            )
            yield Diagnosis(
                "agent",
                not due.not_run,
                text,
                "punchlist doctor --agent claude  # and dispatch with the same --agent",
            )
        names = list(dict.fromkeys(filter(None, (*workers, settings.review.tester, settings.review.agent))))
        for name in names:
            yield self._agent(name)
            known = settings.agents.get(name)
            names += [
                each
                for each in ((known.fallback, known.escalate) if known else ())
                if each and each not in names
            ]

    def _agent(self, name: str) -> Diagnosis:
        try:
            agent = self._settings.agent_named(name)
        except PunchlistError as refusal:
            return Diagnosis(
                "agent",
                False,
                refusal.message,
                f'[agents.{name}] with preset = "claude" or command = ["..."] in punchlist.toml',
            )
        if unseen := self._uncommitted.run_by(agent):
            text = f"The command of {name} names {some(unseen)}, which is not committed."
            return Diagnosis("agent", False, text, self._committing(unseen))
        program = (agent.acp or agent.command or (agent.preset,))[0]
        with self._branch.folders.borrowed("check") as folder:
            folder.check_out(self._head)
            folder.make_clone({self._branch.name: self._head})
            executor, output = folder.executor(), process.Tail(500)
            if not (found := executor.find(program)):
                fix = f"Install {program}, or give its whole path as `command` under [agents.{name}]."
                return Diagnosis("agent", False, f"The program of {name}, {program}, was not found.", fix)
            # Only a preset's own CLI is known to do nothing when it is asked for its version.
            trial = Program([found, "--version"], timeout=_TIME_FOR_VERSION, access=Access([found]))
            if (
                os.path.basename(program) == agent.preset
                and (ending := executor.run(trial, output.add, self._cancel)) != 0
            ):
                text = f"`{program} --version` {process.describe(ending, _TIME_FOR_VERSION)}: {output.text}"
                return Diagnosis(
                    "agent",
                    False,
                    text,
                    executor.advice(trial, output.text).strip() or f"Install {program} again.",
                )
        return Diagnosis("agent", True, f"{name} can start: {found}.")

    def _check(self) -> Iterator[Diagnosis]:
        name = self._settings.check_for(None) or ""
        task = next(iter(self._tasks), None)
        ran = self._branch.checker.run_until_passed(
            self._head, name, task, Purpose.BASE, self._cancel, afresh=True
        )
        if not ran.was_set_up:
            yield Diagnosis("setup", False, _end_of(f"The {ran.failure}"), self._fix(ran))
            return
        yield Diagnosis("setup", True, "It works." if self._settings.dispatch.setup else "There is none.")
        if not name:
            line = self._toolchain.check or "YOUR TESTS"
            yield Diagnosis(
                "check",
                True,
                "There is none, so work lands unchecked.",
                f"punchlist init --check {json.dumps(line)}",
            )
        elif ran.failure and (ran.could_not_start or self._settings.is_shared(name)):
            yield Diagnosis("check", False, _end_of(f"On your commit, the {ran.report}"), self._fix(ran))
        else:
            result = (
                "fails, as one that is not shared may until its task is done" if ran.failure else "passes"
            )
            yield Diagnosis("check", True, f"The check {quote(name)} {result}, in {ran.seconds:.0f} s.")
            yield _outcomes(ran, name)

    def _fix(self, ran: CheckRun) -> str:
        if advice := list(filter(is_advice, ran.report.splitlines())):
            return "\n".join(advice)
        found = self._toolchain
        if (
            found.setup
            and found.setup != self._settings.dispatch.setup
            and not (ran.tests and ran.tests.passed)
            and not (found.is_installed and executors.is_sandboxed(self._context.project))
        ):
            return f"setup = {json.dumps(found.setup)}  # under [dispatch] in punchlist.toml"
        if ran.could_not_start:
            usual = f" Usual for such a project is: {found.check}" if found.check else ""
            return f"Install what it lacks, or change its line in punchlist.toml.{usual}"
        return "Mend it and commit, or have agents mend it: punchlist dispatch --red-base"

    def _committing(self, paths: list[str]) -> str:
        """A line for the folder that the person is in. It leaves what else they have staged."""
        here = (os.path.relpath(os.path.join(self._context.project.worktree, path)) for path in paths[:50])
        named = shlex.join(f":(literal){path}" if re.search(r"^:|[*?[]", path) else path for path in here)
        return f'git add -- {named} && git commit -m "Add what the tasks need" -- {named}'


def _outcomes(ran: CheckRun, name: str) -> Diagnosis:
    if ran.tests:
        return Diagnosis(
            "outcomes",
            True,
            f"It gives the outcomes of {counted(len(ran.tests.outcomes), 'test')}, so work can be proven.",
        )
    return Diagnosis(
        "outcomes",
        True,
        "It gives no outcomes of tests, so no work can be proven.",
        f'report = "path/to/junit/*.xml"  # on the check {name}',
    )


def _end_of(text: str) -> str:
    first, *rest = text.splitlines()
    end = rest[-_OUTPUT_SHOWN:]
    shown = " ".join(" ".join(end).split())
    earlier = [line for line in telling_lines("\n".join(rest)) if line not in shown]
    return "\n".join([first, *earlier, *end])
