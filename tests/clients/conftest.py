"""The real agent CLIs, from our own install, with an empty environment and dummy keys, on loopback alone.

The empty environment leaves the sandbox on.
"""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from punchlist.config.project import find
from punchlist.execution import executors
from punchlist.execution.executor import Place
from support.project import REPOSITORY
from support.scripted_model import ScriptedModel

PROGRAMS = REPOSITORY / ".cache/clients/node_modules/.bin"


@pytest.fixture
def model():
    assert [name for _, name in socket.if_nameindex() if name.startswith("e")] == [], (
        "Use `make test-clients`."
    )
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def environment(project, model, tmp_path):
    """All that a client sees. Its own settings point it at the scripted model."""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1"},
        "models": {"m": {}},
    }
    gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-flash"}}
    settings = {
        ".codex/config.toml": f"""
            model = "scripted"
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{model.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [projects.{json.dumps(str(project.root))}]
            trust_level = "trusted"
            """,
        ".gemini/settings.json": json.dumps(gemini | {"general": {"maxAttempts": 1}}),
        ".config/opencode/opencode.json": json.dumps(
            {"provider": {"scripted": provider}, "model": "scripted/m"}
        ),
    }
    for name, text in settings.items():
        project.write(f"../home/{name}", text)
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "node").symlink_to(Path(shutil.which("node")).resolve())
    return {
        "HOME": str(tmp_path / "home"),
        "PATH": f"{PROGRAMS}:{tools}:/usr/bin:/bin",
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy",
        "ENABLE_TOOL_SEARCH": "false",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "MCP_CONNECTION_NONBLOCKING": "false",
        "MCP_CONNECT_TIMEOUT_MS": "60000",
        "SCRIPTED_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_API_KEY": "dummy",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_MODEL": "scripted",
    }


@pytest.fixture
def sandbox(project, environment, tmp_path, monkeypatch):
    """Gives an executor for the project. This process then has only the client's variables."""

    def made():
        for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        executor = executors.at(find(project.root), Place(str(project.root), str(tmp_path / "scratch")))
        assert executor.is_sandbox
        return executor

    return made


@pytest.fixture
def isolated(project, environment):
    def run(*command, prompt="", **variables):
        return subprocess.run(
            command,
            input=prompt,
            cwd=project.root,
            env=environment | variables,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
            check=False,
        )

    return run
