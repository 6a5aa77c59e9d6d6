"""Answering tool calls for one connection, whatever carries them."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ...config.project import workspace_name
from ...dispatch import steering
from ...model.errors import Code, NotFound, PunchlistError, Refused, quote, suggestion
from ...model.policy import LONG_LEASE, SHORT_LEASE, ClaimMode, Policy
from ...reports import task_text
from ...system.single_flight import SingleFlight
from ...tasks.context import Context
from ...tasks.leases import Heartbeat, renew_named
from ..text.briefing import FOR_A_RUN
from . import arguments as argument_rules
from .declaration import Arguments, ToolSet, compact

_WIND_DOWN = 10  # seconds that stopped calls get to end their checks


class Call:
    """What another thread can see of a call in progress, and how it stops that call."""

    def __init__(self, cancel: threading.Event | None = None) -> None:
        self.cancel = cancel or threading.Event()
        self.checks: list[str] = []  # the names of those that it has waited for


class _Answer(NamedTuple):
    text: str
    refused: bool
    call: Call


class Service:
    def __init__(
        self,
        context: Context,
        sets: Sequence[ToolSet],
        lease: float | None = None,
    ) -> None:
        self.context = context
        tools = (tool for tool_set in sets for tool in tool_set.tools)
        self.tools = {tool.name: tool for tool in tools if not (context.is_pinned and tool.destructive)}
        self.instructions = (
            FOR_A_RUN if context.is_pinned else "\n\n".join(each.instructions for each in sets)
        )
        self._policies = {tool.name: tool_set.policy for tool_set in sets for tool in tool_set.tools}
        self._lease = lease
        self._heartbeat = self._new_heartbeat()
        self._open = ExitStack()
        self._calls: set[Call] = set()
        # A client that gave up waiting repeats its call. Only one that met a check is taken for such a repeat:
        # two calls for the next task must get two tasks.
        self._answers: SingleFlight[_Answer] = SingleFlight(
            lambda answer: bool(answer.call.checks) and not answer.call.cancel.is_set()
        )

    def _new_heartbeat(self) -> Heartbeat:
        return Heartbeat(self.context, self._lease or SHORT_LEASE, timeout=LONG_LEASE)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the claims taken through it alive, and end its checks afterwards."""
        with self._open:
            self._open.enter_context(self._heartbeat.beating())
            try:
                yield
            finally:
                self.stop_calls()

    def stop_calls(self) -> None:
        """End the checks of the calls in progress, and wait until they are gone."""
        for call in list(self._calls):
            call.cancel.set()
        self._answers.wait_until_idle(_WIND_DOWN)

    def move_to(self, context: Context) -> None:
        """While running outside any project, serve this one from here on."""
        self.context = context
        self._heartbeat = self._new_heartbeat()
        self._open.enter_context(self._heartbeat.beating())

    def call(
        self, name: str, sent: Arguments, remote: str | None = None, call: Call | None = None
    ) -> tuple[str, bool]:
        """The text of the result, and whether it is a refusal. `remote` names a caller over HTTP."""
        call = call or Call(self.context.cancel)
        self._calls.add(call)
        try:
            key = (name, remote, json.dumps(sent, sort_keys=True))
            answer = self._answers.run(key, lambda: self._answer(name, sent, remote, call), call.cancel)
        except PunchlistError as error:
            return f"{error.code}: {error.message}", True
        finally:
            self._calls.remove(call)
        call.checks = answer.call.checks
        return answer.text, answer.refused

    def news(self) -> str:
        """For a dispatched run, the comments that are to go with the result of its call."""
        if not self.context.tokens.given:
            return ""
        try:
            found = steering.news_for_caller(self.context)
        except PunchlistError:
            return ""  # the call's own result must still arrive, and the comments come with the next
        return task_text.news(found) if found else ""

    def _answer(self, name: str, sent: Arguments, remote: str | None, call: Call) -> _Answer:
        try:
            result, refused = self._result(name, sent, remote, call), False
        except PunchlistError as error:
            result, refused = f"{error.code}: {error.message}", True
        return _Answer(result if isinstance(result, str) else compact(result), refused, call)

    def _result(self, name: str, sent: Arguments, remote: str | None, call: Call) -> object:
        if name not in self.tools:
            raise NotFound(
                Code.UNKNOWN_TOOL, f"There is no tool {quote(name)}.{suggestion(name, self.tools)}"
            )
        if not self.context.project.marked:
            raise NotFound(
                Code.NO_PROJECT,
                f"The server was started in {self.context.project.root}, which is not a project. Add `-C DIR` to "
                "its arguments or set PUNCHLIST_ROOT, or run `punchlist init` in that folder and restart it.",
            )
        arguments = argument_rules.read(self.tools[name], sent)
        context = self._context_for(self._policies[name], arguments, remote).with_cancel(call.cancel)
        return self.tools[name].handler(context._replace(on_check=call.checks.append), arguments)

    def _context_for(self, policy: Policy, arguments: Arguments, remote: str | None) -> Context:
        agent = arguments.get("agent")
        context = self.context.with_claim(arguments.get("claim"))
        if "workspace" in arguments:
            context = context.in_space(workspace_name(arguments["workspace"]))
        if context.is_pinned and context.space != self.context.space:
            raise Refused(Code.NOT_A_PERSON, "A run acts only in its own workspace.")
        if not remote:
            self._heartbeat.note_call(agent or context.actor)
            return (
                context.as_actor(agent or context.actor)
                .with_policy(policy)
                .with_lease(self._lease or SHORT_LEASE)
            )
        # HTTP clients have no heartbeat, so they hold claims by name, with a one-hour lease. We keep no tokens for them.
        if policy.claim_mode == ClaimMode.CONNECTION:
            policy = policy._replace(claim_mode=ClaimMode.NAME)
        context = context._replace(policy=policy, tokens=context.tokens._replace(taken={}))
        context = context.as_actor(f"{remote}:{agent}" if agent else remote).with_lease(
            self._lease or LONG_LEASE
        )
        renew_named(context)
        return context
