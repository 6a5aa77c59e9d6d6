"""Answering tool calls for one connection, whatever carries them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..config.project import workspace_name
from ..model.errors import NotFound, PunchlistError, quote, suggestion
from ..model.policy import LONG_LEASE, SHORT_LEASE, ClaimMode, Policy
from ..tracker.context import Context
from ..tracker.leases import Heartbeat, renew_named
from . import arguments as argument_rules
from .declaration import Arguments, ToolSet, compact


class Service:
    def __init__(
        self,
        context: Context,
        sets: Sequence[ToolSet],
        lease: float | None = None,
    ) -> None:
        self.context = context
        self.tools = {tool.name: tool for tool_set in sets for tool in tool_set.tools}
        self.instructions = "\n\n".join(tool_set.instructions for tool_set in sets)
        self._policies = {tool.name: tool_set.policy for tool_set in sets for tool in tool_set.tools}
        self._lease = lease
        self._heartbeat = Heartbeat(context, lease or SHORT_LEASE, timeout=LONG_LEASE)
        self._stop = context.cancel or threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the claims taken through it alive, and end its checks afterwards."""
        with self._heartbeat:
            try:
                yield
            finally:
                self._stop.set()

    def call(self, name: str, sent: Arguments, remote: str | None = None) -> tuple[str, bool]:
        """The text of the result, and whether it is a refusal. `remote` names a caller over HTTP."""
        try:
            if name not in self.tools:
                raise NotFound(
                    "unknown_tool", f"There is no tool {quote(name)}.{suggestion(name, self.tools)}"
                )
            if not self.context.project.marked:
                raise NotFound(
                    "no_project",
                    f"The server was started in {self.context.project.root}, which is not a project. Add `-C DIR` to "
                    "its arguments or set PUNCHLIST_ROOT, or run `punchlist init` in that folder and restart it.",
                )
            arguments = argument_rules.read(self.tools[name], sent)
            context = self._context_for(self._policies[name], arguments, remote)
            result = self.tools[name].handler(context, arguments)
        except PunchlistError as error:
            return f"{error.code}: {error.message}", True
        return result if isinstance(result, str) else compact(result), False

    def _context_for(self, policy: Policy, arguments: Arguments, remote: str | None) -> Context:
        agent = arguments.get("agent")
        context = self.context.with_claim(arguments.get("claim")).with_cancel(self._stop)
        if "workspace" in arguments:
            context = context.in_space(workspace_name(arguments["workspace"]))
        if not remote:
            self._heartbeat.heard(agent or context.actor)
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
