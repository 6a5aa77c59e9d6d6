"""Starting Codex, and reading its events."""

import glob
import json
from pathlib import Path
from typing import Any

from ...model.run import EntryKind
from .preset import LONGEST_WAIT, Event, Launch, Preset, Start, StreamState, last_figure, server_entry


def start(launch: Launch) -> Start:
    settings: dict[str, Any] = {"sandbox_mode": "workspace-write" if launch.server else "read-only"}
    if launch.server:
        server = server_entry(
            launch,
            required=True,
            default_tools_approval_mode="approve",
            startup_timeout_sec=60,
            tool_timeout_sec=launch.tool_timeout,
            env_vars=list(launch.environment),  # or a check would run with almost none
        )
        settings |= {f"mcp_servers.punchlist.{key}": value for key, value in server.items()}
    options = [
        part for key, v in settings.items() for part in ("-c", f"{key}={json.dumps(v, ensure_ascii=False)}")
    ]
    arguments = ["exec", "--json", "--skip-git-repo-check", *options, *launch.arguments]
    if launch.session:
        return Start([*arguments, "resume", launch.session, "-"], {}, tokens_before=_tokens_so_far(launch))
    return Start([*arguments, "-"], {})


def _tokens_so_far(launch: Launch) -> int:
    """Codex reports the tokens of a whole session. Only its own record says how many an interrupted turn used."""
    home = Path(launch.environment.get("CODEX_HOME") or Path.home() / ".codex")
    records = home.glob(f"sessions/*/*/*/rollout-*-{glob.escape(launch.session or '')}.jsonl")

    def tokens(line: Event) -> int:
        usage = line["payload"]["info"]["total_token_usage"]
        return int(usage["input_tokens"] + usage["output_tokens"])

    return int(last_figure(records, b'"total_token_usage"', tokens))


def read(event: Event, seen: StreamState) -> None:
    if event["type"].startswith("item.") and event["item"]["type"] != "error":
        seen.has_worked, seen.wait = True, None
    match event:
        case {"type": "error", "message": str(message)} if "waiting for network" in message:
            seen.end_wait_in(LONGEST_WAIT if seen.has_worked else 0, message)  # it would wait for good
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            seen.answer = text
            seen.add(EntryKind.SAID, text)
        case {"type": "item.started", "item": {"type": "mcp_tool_call"} as item}:
            seen.call(item["id"], f"{item['server']}.{item['tool']}", item["arguments"])
        case {"type": "item.started", "item": {"type": "command_execution"} as item}:
            seen.call(item["id"], "shell", item["command"])
        case {"type": "item.completed", "item": {"type": "web_search"} as item}:
            seen.call(item["id"], "web_search", item["query"])
        case {"type": "item.completed", "item": {"type": "file_change", "status": "completed"} as item}:
            for change in item["changes"]:
                seen.add(EntryKind.EDIT, change["path"])
        case {"type": "item.completed", "item": {"id": call, "status": status} as item}:
            said = item.get("error") or item.get("result") or item.get("aggregated_output") or status
            seen.end_call(call, refused=status == "declined", error=status == "failed" and said)
        case {"type": "turn.completed"}:
            seen.succeeded, seen.wait = True, None
            seen.count(event["usage"]["input_tokens"], event["usage"]["output_tokens"])
        case {"type": "turn.failed", "error": {"message": message}}:
            seen.fail(message)
        case {"type": "thread.started", "thread_id": str(session)}:
            seen.session = session


PRESET = Preset(start, read)
