"""Starting Claude Code, and reading its events."""

import glob
import json
import time
from pathlib import Path

from ...model.run import EntryKind
from .. import errors
from .preset import LONGEST_WAIT, Event, Launch, Preset, Start, StreamState, last_figure, server_entry

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def start(launch: Launch) -> Start:
    arguments = ["-p", "--output-format", "stream-json", "--verbose"]
    if launch.session:
        arguments += [f"--resume={launch.session}"]
    if launch.server:
        servers = json.dumps({"mcpServers": {"punchlist": server_entry(launch)}})
        arguments += [
            "--mcp-config",
            servers,
            "--allowedTools",
            "mcp__punchlist",
            "--permission-mode",
            "acceptEdits",
        ]
    # On a busy machine it would otherwise begin before our tools are there.
    waits = {"MCP_CONNECTION_NONBLOCKING": "false", "MCP_CONNECT_TIMEOUT_MS": "60000"}
    return Start([*arguments, *launch.arguments], waits, cost_before=_cost_so_far(launch))


def _cost_so_far(launch: Launch) -> float:
    """Claude Code reports the cost of a whole session, and goes on from the figure in its own record."""
    if not launch.session:
        return 0
    home = Path(launch.environment.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    records = home.glob(f"projects/*/{glob.escape(launch.session)}.jsonl")
    return last_figure(records, b'"cost-state"', lambda line: line["totalCostUSD"])


def read(event: Event, seen: StreamState) -> None:
    match event:
        case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": at}}:
            seen.resets_in = at - time.time()
        case {"type": "result"}:
            seen.tokens = max(seen.tokens or 0, _tokens(event))
            seen.cost = event.get("total_cost_usd")
            if event.get("is_error"):
                _fail(event, seen)
            else:
                seen.succeeded, seen.answer = True, event.get("result") or ""
        case {"type": "system", "subtype": "api_retry", "retry_delay_ms": delay} if (
            delay > LONGEST_WAIT * 1000
        ):
            seen.end_wait_in(0, str(event.get("error")), event.get("error_status"), delay / 1000)
        # It words its own errors as replies of the model.
        case {"type": "assistant", "message": reply} if reply.get("model") != "<synthetic>":
            _read_reply(reply, seen)
        case {"type": "user", "message": {"content": list(blocks)}}:
            for block in blocks:
                if block["type"] == "tool_result":
                    error = block.get("is_error") and block.get("content")
                    seen.end_call(block["tool_use_id"], succeeded=not error, error=error)
        case {"type": "system", "subtype": "permission_denied", "tool_use_id": call}:
            seen.end_call(call, refused=True)
        case {"type": "system", "session_id": str(session)}:
            seen.session = session


def _tokens(holder: Event) -> int:
    usage = holder.get("usage") or {}
    return sum(number or 0 for name, number in usage.items() if name.endswith("_tokens"))


def _read_reply(reply: Event, seen: StreamState) -> None:
    for block in reply["content"]:
        match block:
            case {"type": "text", "text": text}:
                seen.add(EntryKind.SAID, text)
            case {"type": "tool_use", "id": call, "name": tool, "input": given}:
                path = given.get("file_path") or given.get("notebook_path")
                seen.call(call, tool, given, path if tool in _EDITORS else None)
    seen.tokens_by_reply[reply["id"]] = _tokens(reply)
    seen.tokens = sum(seen.tokens_by_reply.values())


def _fail(event: Event, seen: StreamState) -> None:
    subtype, status = str(event.get("subtype") or ""), event.get("api_error_status")
    if (
        subtype.startswith("error_") and not status
    ):  # such as a turn limit, where a result is the model's words
        seen.fail(" ".join(event.get("errors") or [subtype]))
    else:
        seen.fail(event.get("result") or subtype, status)
    if errors.cause_of(status, seen.error) not in (errors.LIMIT, errors.CREDIT):
        seen.resets_in = None  # it went on past that limit, on extra usage


PRESET = Preset(start, read)
