"""Starting Claude Code, and reading its events."""

import contextlib
import glob
import json
import os
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...execution.executor import CliFiles
from ...model.run import EntryKind
from .. import errors
from .needs import AWS, GOOGLE_CLOUD, Needs, folder_of, inside, text_of, values_of
from .preset import LONGEST_WAIT, Event, Launch, Preset, Start, StreamState, last_figure, server_entry

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY"),
    *("ANTHROPIC_*BASE_URL", "CLAUDE_CODE_*"),
)
_CLOUDS = {"CLAUDE_CODE_USE_BEDROCK": AWS, "CLAUDE_CODE_USE_VERTEX": (GOOGLE_CLOUD,)}
_SETTINGS = "settings.json CLAUDE.md rules agents commands skills plugins hooks output-styles"
# On Linux it needs the bubblewrap that ours lacked, and on Windows there is none.
_HAS_OWN_SANDBOX = sys.platform == "darwin"
_OWN_SANDBOX = {"enabled": True, "autoAllowBashIfSandboxed": True, "allowUnsandboxedCommands": False}


def needs(environment: Mapping[str, str], _arguments: Sequence[str]) -> Needs:
    home = folder_of(environment, "CLAUDE_CONFIG_DIR", ".claude")
    settings = text_of(os.path.join(home, "settings.json"))
    clouds = (keys for switch, keys in _CLOUDS.items() if environment.get(switch) or switch in settings)
    return Needs(
        [*_VARIABLES, *(key for keys in clouds for key in keys)],
        CliFiles(
            [*inside(home, _SETTINGS), _state_file(environment)],
            inside(home, ".credentials.json"),
            inside(home, "projects"),
        ),
        values_of(r"ANTHROPIC_\w*BASE_URL", [settings]),
    )


def _state_file(environment: Mapping[str, str]) -> str:
    return os.path.join(folder_of(environment, "CLAUDE_CONFIG_DIR", ""), ".claude.json")


def start(launch: Launch) -> Start:
    arguments = ["-p", "--output-format", "stream-json", "--verbose"]
    # On a busy machine it would otherwise begin before our tools are there.
    environment = {"MCP_CONNECTION_NONBLOCKING": "false", "MCP_CONNECT_TIMEOUT_MS": "60000"}
    if launch.session:
        arguments += [f"--resume={launch.session}"]
    if launch.budget:  # it reports its cost only as it ends, which is too late for us to stop it
        arguments += [f"--max-budget-usd={launch.budget}"]
    if launch.server:
        arguments += ["--mcp-config", json.dumps({"mcpServers": {"punchlist": server_entry(launch)}})]
        arguments += ["--allowedTools", "mcp__punchlist", *_allowed_in_checkout(launch)]
        arguments += ["--permission-mode", "bypassPermissions" if launch.is_sandboxed else "acceptEdits"]
        if launch.is_sandboxed:
            environment["IS_SANDBOX"] = "1"  # or it refuses that mode to root
        elif _HAS_OWN_SANDBOX:
            arguments += ["--settings", json.dumps({"sandbox": _OWN_SANDBOX})]
    return Start([*arguments, *launch.arguments], environment, cost_before=_cost_so_far(launch))


def _allowed_in_checkout(launch: Launch) -> list[str]:
    """The project's allow rules, if the person trusts it. In a clone, Claude Code would ignore them."""
    if not launch.moved:
        return []
    checkout, rules = Path(launch.environment.get("PUNCHLIST_MAIN") or launch.moved[0]), []
    for name in ("settings.json", "settings.local.json"):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            rules += json.loads(text_of(checkout / ".claude" / name))["permissions"]["allow"]
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        known = json.loads(text_of(_state_file(launch.environment)))["projects"]
        places = (checkout.as_posix(), Path(launch.moved[0]).as_posix())
        if any(known.get(place, {}).get("hasTrustDialogAccepted") for place in places):
            return [rule for rule in rules if rule[:1].isalpha()]
    return []


def _cost_so_far(launch: Launch) -> float:
    """Claude Code reports the cost of a whole session, and goes on from the figure in its own record."""
    if not (launch.session and launch.files.sessions):
        return 0
    records = launch.records.glob(f"*/{glob.escape(launch.session)}.jsonl")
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


PRESET = Preset(start, read, needs, has_own_sandbox=_HAS_OWN_SANDBOX)
