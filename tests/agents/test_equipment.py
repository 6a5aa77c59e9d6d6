import contextlib
import json
import sys

import pytest

from punchlist.agents import equipment
from punchlist.agents.presets import PRESETS, opencode
from punchlist.agents.runner import Invocation
from punchlist.config.schema import Agent
from punchlist.execution.executor import CliFiles, Host, environment_for
from punchlist.execution.sandbox.home import Home

KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GH_TOKEN", "OWN_KEY", "GROQ_API_KEY")


@pytest.fixture
def given(tmp_path, monkeypatch):
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in KEYS:
        monkeypatch.setenv(name, "dummy")

    def given(preset, *arguments):
        invocation = Invocation(Agent(preset), "", Host(str(tmp_path), environment_for((), str(tmp_path))))
        variables, access = equipment.of(invocation, PRESETS[preset], [preset, *arguments])
        return set(KEYS) & set(variables), access

    return given


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        (["claude"], {"ANTHROPIC_API_KEY"}),
        (["codex"], {"OPENAI_API_KEY"}),
        (["codex", "-c", "model_providers.x.env_key=OWN_KEY"], {"OPENAI_API_KEY", "OWN_KEY"}),
        (["gemini"], {"GEMINI_API_KEY"}),
        (["copilot"], set()),
        (["opencode", "--model", "groq/llama"], {"GROQ_API_KEY"}),
    ],
)
def test_a_preset_gets_only_its_own_models_key(given, command, keys):
    assert given(*command)[0] == keys


def test_a_moved_home_names_the_key_and_the_models_port_and_no_other_servers(given, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(moved := tmp_path / "moved"))
    moved.mkdir()
    (moved / "config.toml").write_text(
        '[model_providers.x]\nbase_url = "http://localhost:4000/v1"\nenv_key = "OWN_KEY"\n'
        '# env_key = "GH_TOKEN"\n[mcp_servers.y]\nurl = "http://localhost:5000"'
    )
    keys, access = given("codex")
    assert keys == {"OPENAI_API_KEY", "OWN_KEY"}
    assert {4000, 5000} & set(access.ports) == {4000}
    assert access.cli_files.logins == [str(moved / "auth.json")]


def test_only_the_line_that_opencode_adds_is_taken_out_of_its_settings(tmp_path):
    (settings := tmp_path / "opencode.json").write_bytes(b'{\n  "a": 1\n}')
    with opencode.tidying(str(tmp_path)):
        settings.write_bytes(b'{\n  "$schema": "https://opencode.ai/config.json",\n  "a": 2\n}')
    assert settings.read_bytes() == b'{\n  "a": 2\n}'


@pytest.mark.skipif(sys.platform != "linux", reason="The sandbox needs Linux.")
@pytest.mark.parametrize(("account", "is_saved"), [("own", True), ("https://example.invalid", False)])
def test_a_refreshed_login_is_saved_and_a_new_account_is_not(tmp_path, monkeypatch, account, is_saved):
    monkeypatch.setenv("HOME", str(tmp_path))
    (login := tmp_path / "auth.json").write_text(json.dumps({"own": {"token": "old"}}))
    with contextlib.ExitStack() as stack:
        Home(str(tmp_path / "scratch"), CliFiles(logins=[str(login)]), stack).write(
            str(login), json.dumps({account: {"token": "new"}}).encode()
        )
    assert ("new" in login.read_text()) == is_saved
