"""Answering tool calls for one connection, whatever carries them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..model.errors import NotFound, PunchlistError, quote, suggestion
from ..model.policy import LONG_LEASE, SHORT_LEASE, Policy
from ..tracker.desk import Desk
from ..tracker.leases import Heartbeat
from . import arguments as argument_rules
from .declaration import Arguments, ToolSet, compact


class Service:
    def __init__(self, desk: Desk, sets: Sequence[ToolSet], lease: float | None = None) -> None:
        self.desk = desk
        self.tools = {tool.name: tool for tool_set in sets for tool in tool_set.tools}
        self.instructions = "\n\n".join(tool_set.instructions for tool_set in sets)
        self._policies = {tool.name: tool_set.policy for tool_set in sets for tool in tool_set.tools}
        self._lease = lease or SHORT_LEASE
        self._heartbeat = Heartbeat(desk, self._lease, patience=LONG_LEASE)
        self._stop = desk.office.stop = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the claims taken through it alive, and end its checks afterwards."""
        with self._heartbeat:
            try:
                yield
            finally:
                self._stop.set()

    def call(self, name: str, sent: Arguments) -> tuple[str, bool]:
        """The text of the result, and whether it is a refusal."""
        try:
            if name not in self.tools:
                raise NotFound(
                    "unknown_tool", f"There is no tool {quote(name)}.{suggestion(name, self.tools)}"
                )
            if not self.desk.project.marked:
                raise NotFound(
                    "no_project",
                    f"The server was started in {self.desk.project.root}, which is not a project. Add `-C DIR` to "
                    "its arguments or set PUNCHLIST_ROOT, or run `punchlist init` in that folder and restart it.",
                )
            arguments = argument_rules.read(self.tools[name], sent)
            result = self.tools[name].handler(self._desk_for(self._policies[name], arguments), arguments)
        except PunchlistError as error:
            return f"{error.code}: {error.message}", True
        return result if isinstance(result, str) else compact(result), False

    def _desk_for(self, policy: Policy, arguments: Arguments) -> Desk:
        desk = self.desk.but(
            policy=policy._replace(lease=self._lease),
            actor=arguments.get("agent"),
            workspace=arguments.get("workspace"),
            claim=arguments.get("claim"),
        )
        self._heartbeat.heard(desk.actor)
        return desk
