"""Starting Codex, and reading its events."""

import contextlib
import glob
import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from ...execution.executor import CliFiles
from ...model.run import EntryKind
from .needs import Needs, folder_of, inside, text_of, values_of
from .preset import LONGEST_WAIT, Event, Launch, Preset, Start, StreamState, last_figure, server_entry

_VARIABLES = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_*")
_SETTINGS = "AGENTS.md AGENTS.override.md hooks.json rules prompts skills agents plugins"
_LOCAL_MODELS = ("localhost:11434", "localhost:1234")  # Ollama and LM Studio


def needs(environment: Mapping[str, str], arguments: Sequence[str]) -> Needs:
    home = folder_of(environment, "CODEX_HOME", ".codex")
    profiles = glob.glob(os.path.join(glob.escape(home), "*config.toml"))
    texts = [text_of(*profiles), *arguments]
    is_local = "--oss" in arguments or {"ollama", "lmstudio"} & {*values_of("model_provider", texts)}
    return Needs(
        [*_VARIABLES, *map(glob.escape, values_of("env_key", texts))],
        CliFiles([*profiles, *inside(home, _SETTINGS)], inside(home, "auth.json"), inside(home, "sessions")),
        [*values_of("base_url", texts), *(_LOCAL_MODELS if is_local else ())],
    )


def start(launch: Launch) -> Start:
    settings: dict[str, Any] = {"sandbox_mode": "workspace-write" if launch.server else "read-only"}
    if launch.is_sandboxed:
        # Its own sandbox does not always start inside ours, and a login shell would reset PATH.
        settings = {"sandbox_mode": "danger-full-access", "allow_login_shell": False}
    if launch.server:
        server = server_entry(
            launch,
            required=True,
            default_tools_approval_mode="approve",
            startup_timeout_sec=60,
            tool_timeout_sec=launch.tool_timeout,
            env_vars=list(launch.environment),  # or the server would start with almost none
        )
        settings |= {f"mcp_servers.punchlist.{key}": value for key, value in server.items()}
    options = [
        part for key, v in settings.items() for part in ("-c", f"{key}={json.dumps(v, ensure_ascii=False)}")
    ]
    arguments = ["exec", "--json", "--skip-git-repo-check", *options, *_trust(launch), *launch.arguments]
    if launch.session:
        return Start([*arguments, "resume", launch.session, "-"], {}, tokens_before=_tokens_so_far(launch))
    return Start([*arguments, "-"], {})


def _trust(launch: Launch) -> list[str]:
    """The clone is trusted if the checkout is. Otherwise Codex would ignore the project's settings there."""
    if not launch.moved:
        return []
    checkout, clone = launch.moved
    settings = text_of(*inside(folder_of(launch.environment, "CODEX_HOME", ".codex"), "config.toml"))
    with contextlib.suppress(ValueError, LookupError, TypeError):
        if tomllib.loads(settings)["projects"][checkout]["trust_level"] == "trusted":
            return ["-c", f'projects={{{json.dumps(clone, ensure_ascii=False)}={{trust_level="trusted"}}}}']
    return []


def _tokens_so_far(launch: Launch) -> int:
    """Codex reports the tokens of a whole session. Only its own record says how many an interrupted turn used."""
    if not launch.files.sessions:
        return 0
    records = launch.records.glob(f"*/*/*/rollout-*-{glob.escape(launch.session or '')}.jsonl")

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


PRESET = Preset(start, read, needs, has_own_sandbox=True)
