"""Our side of the Agent Client Protocol: what an agent reports becomes events, and what it asks is answered."""

import math
import time
from typing import Any

from acp import schema
from acp.connection import StreamEvent

from ..model.run import EntryKind
from ..system.masking import masked
from .acp_permissions import ToolCall, allowed, missing_grant, path_inside
from .presets.preset import ANSWER_KEPT, failed_call
from .runner import Activity, AgentEvent, Emit, Invocation, Usage

_PATH_KEYS = ("path", "filepath", "filename", "source", "destination", "oldpath", "newpath", "movepath")
_DETAIL_KEYS = ("command", "pattern", "query", "url", "task")
_Report = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


def _name(first: _Report) -> str:
    """Gemini has an MCP tool's whole name only in the call's id, and Copilot only in its first title."""
    start = first.tool_call_id.partition("__")[0]
    return start if start.startswith("mcp_") else first.title or ""


def _said(report: _Report) -> str:
    blocks = (
        part.content for part in report.content or () if isinstance(part, schema.ContentToolCallContent)
    )
    return " ".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))


class Client:
    def __init__(self, invocation: Invocation, emit: Emit) -> None:
        self._folder = invocation.executor.folder
        self._allow = allowed(invocation)
        self._emit = emit
        self._calls: dict[str, ToolCall] = {}
        self._details: dict[str, str] = {}
        self._shown: set[str] = set()
        self._refused_calls: set[str] = set()
        self._unsaid = ""
        self._usage = Usage()
        self._cost_before = self.session_cost = invocation.session_cost
        self.last_update_at = time.monotonic()
        self.is_prompted = False  # until then, its updates replay the session's history
        self.is_cancelled = False
        self.answer = self.last_piece = ""
        self.refused: list[str] = []
        self.error: Exception | None = None  # from `emit`; the SDK would only log it

    def emit(self, event: AgentEvent) -> None:
        try:
            self._emit(event)
        except Exception as error:
            self.error = error

    def show(self, kind: EntryKind, text: str) -> None:
        self.flush()
        self.emit(Activity(kind, text))

    def flush(self) -> None:
        """Its words come in pieces, and make one entry."""
        said, self._unsaid = masked(self._unsaid).strip(), ""
        if said:
            self.emit(Activity(EntryKind.SAID, said))

    def count_tokens(self, event: StreamEvent) -> None:
        """Agents end a turn with its tokens, in a draft field that the SDK's models leave out."""
        match event.message:
            case {"result": {"stopReason": _, "usage": {"totalTokens": int(tokens)}}} if tokens > 0:
                self._use(self._usage._replace(tokens=(self._usage.tokens or 0) + tokens))

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        self.last_update_at = time.monotonic()
        match update:
            case schema.UsageUpdate(cost=schema.Cost(amount=amount, currency="USD")):
                if math.isfinite(amount) and amount > self.session_cost:  # a cancelled session may report 0
                    self.session_cost = amount
                    if self.is_prompted:
                        self._use(self._usage._replace(cost=amount - self._cost_before))
                    else:
                        self._cost_before = amount
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if self.is_prompted:
                self.last_piece = text
                self._unsaid = (self._unsaid + text)[-ANSWER_KEPT:]
                self.answer = masked(self.answer + text)[-ANSWER_KEPT:]
            case schema.ToolCallStart() | schema.ToolCallProgress() if self.is_prompted:
                call = self._learn(update)
                # A call that is pending may not have its arguments yet.
                if update.status not in (None, "pending") or self._details.get(update.tool_call_id):
                    self._show_call(update.tool_call_id)
                if update.status == "completed" and call.changes_files:
                    for path in dict.fromkeys(map(self._short, call.paths)):
                        self.show(EntryKind.EDIT, path)
                if update.status == "failed" and update.tool_call_id not in self._refused_calls:
                    self.show(
                        EntryKind.FAILED, failed_call(self._describe(update.tool_call_id), _said(update))
                    )

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        missing = missing_grant(self._learn(tool_call), self._allow, self._folder)
        self._show_call(tool_call.tool_call_id)
        # A grant for always would cover later calls that we never see.
        wanted = ("reject_once",) if missing else ("allow_once",)
        chosen = next((option for option in options if option.kind in wanted), None)
        if missing or not chosen:
            why = f'allow lacks "{missing}"' if missing else "it offered no way to allow this once"
            self._refused_calls.add(tool_call.tool_call_id)
            self.refused.append(f"{self._describe(tool_call.tool_call_id)} ({why})")
            self.show(EntryKind.REFUSED, self.refused[-1])
        if self.is_cancelled or not chosen:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        )

    def _use(self, usage: Usage) -> None:
        self._usage = usage
        self.flush()
        self.emit(usage)

    def _learn(self, report: _Report) -> ToolCall:
        """Each report of a call has only the fields that changed."""
        if report.tool_call_id not in self._calls:
            self.flush()
            self.answer = self.last_piece = ""
        known = self._calls.get(report.tool_call_id, ToolCall())
        given = report.raw_input if isinstance(report.raw_input, dict) else {}
        texts = {
            key.lower().replace("_", ""): value for key, value in given.items() if isinstance(value, str)
        }
        paths = [
            *known.paths,
            *(location.path for location in report.locations or ()),
            *(part.path for part in report.content or () if isinstance(part, schema.FileEditToolCallContent)),
            *(texts[key] for key in _PATH_KEYS if key in texts),
        ]
        if detail := next((texts[key] for key in _DETAIL_KEYS if key in texts), ""):
            self._details[report.tool_call_id] = detail
        call = self._calls[report.tool_call_id] = ToolCall(
            report.name or known.name or _name(report),
            report.title or known.title,
            report.kind or known.kind,
            tuple(dict.fromkeys(filter(None, paths))),
        )
        return call

    def _short(self, path: str) -> str:
        return path_inside(self._folder, path) or path

    def _describe(self, call_id: str) -> str:
        call = self._calls[call_id]
        title = call.title or call.name or call.kind
        detail = self._details.get(call_id) or " ".join(dict.fromkeys(map(self._short, call.paths)))
        return (title if detail in title else f"{title} {detail}")[:300]

    def _show_call(self, call_id: str) -> None:
        if call_id not in self._shown:
            self._shown.add(call_id)
            self.show(EntryKind.TOOL, self._describe(call_id))
