import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import StdioServerParameters

from punchlist.config import jsonc
from punchlist.interfaces.init.clients import CLIENTS
from support.mcp_client import connect_to
from support.project import PUNCHLIST

EVERY_CLIENT = ("init", "--client", ",".join(CLIENTS))


def files(project):
    paths = (p for p in project.root.rglob("*") if p.is_file() and not {".git", ".punchlist"} & set(p.parts))
    return {path: path.read_bytes() for path in paths}


def test_one_command_sets_a_project_up_and_a_second_changes_nothing(project):
    (project.root / "punchlist.toml").unlink()
    project.commit()
    project.run(*EVERY_CLIENT)
    assert "## Tasks Table" in project.read()
    assert "punchlist claim" in project.read("AGENTS.md")
    assert project.git("check-attr", "merge", "AGENT_TASKS.md").endswith("merge: punchlist")
    assert project.git("config", "merge.punchlist.driver").endswith("merge-driver %O %A %B")
    (hook,) = json.loads(project.read(".claude/settings.json"))["hooks"]["SessionStart"]
    assert {"startup", "compact"} <= set(hook["matcher"].split("|"))
    assert project.spawn("sh", "-c", hook["hooks"][0]["command"]).stdout.read().startswith("# Punchlist")
    before = files(project)
    assert project.json(*EVERY_CLIENT)["changed"] == []
    assert files(project) == before


def test_the_commented_settings_are_valid_once_uncommented(project):
    (project.root / "punchlist.toml").unlink()
    project.run("init")
    lines = project.read("punchlist.toml").split("\n")[1:]
    project.write("punchlist.toml", "\n".join(line.removeprefix("# ") for line in lines))
    project.run("add", "a")
    assert (project.root / ".tasks/AGENT_TASKS.md").exists()


@pytest.mark.parametrize(("client", "key"), [("cursor", "mcpServers"), ("vscode", "servers")])
def test_an_editors_entry_serves_the_project_from_any_folder(project, tracker, tmp_path, client, key):
    project.run("init", "--client", client, "--tools", "table")
    entry = json.loads(project.read(CLIENTS[client].file))[key]["punchlist"]
    arguments = [argument.replace("${workspaceFolder}", str(project.root)) for argument in entry["args"]]
    with connect_to(StdioServerParameters(command=entry["command"], args=arguments, cwd=tmp_path)) as server:
        server.say("createTasks", tasks=[{"taskName": "a"}])
    assert tracker.get("a")


def test_the_session_set_gets_a_graph_of_its_own(project):
    def servers(sets):
        project.run("init", "--client", "gemini", "--tools", sets)
        return {
            n: s["args"][2:]
            for n, s in json.loads(project.read(".gemini/settings.json"))["mcpServers"].items()
        }

    assert servers("session") == {"punchlist": ["session", "--session", "auto"]}
    assert servers("core,session") == {
        "punchlist": ["core"],
        "punchlist-session": ["session", "--session", "auto"],
    }


def test_what_the_files_hold_is_kept(project):
    project.write("AGENTS.md", "\ufeff# Ours\r\n\r\nBe kind.")
    project.write(".codex/config.toml", '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "o" # why\n')
    project.write(
        ".vscode/mcp.json", '// mine\n{\n\t"servers": {\n\t\t"o": {"url": "http://a/*b*/"}, // why\n\t},\n}\n'
    )
    project.write(
        ".mcp.json", '{"mcpServers": {"punchlist": {"command": "x", "args": [], "env": {"A": "é"}}}}'
    )
    project.write(".claude/settings.json", '{"hooks": {"SessionStart": [{"hooks": []}]}, "model": "m"}')
    project.run(*EVERY_CLIENT, "--tools", "plans")

    assert project.read("AGENTS.md").startswith("\ufeff# Ours\r\n\r\nBe kind.\r\n\r\n<!--")
    assert project.read(".codex/config.toml").startswith(
        '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "o" # why\n'
    )
    assert (
        tomllib.loads(project.read(".codex/config.toml"))["mcp_servers"]["punchlist"]["args"][-1] == "plans"
    )
    assert '"http://a/*b*/"}, // why\n\t\t"punchlist": {' in project.read(".vscode/mcp.json")
    entry = json.loads(project.read(".mcp.json"))["mcpServers"]["punchlist"]
    assert entry == {
        "command": PUNCHLIST,
        "args": ["mcp", "--tools", "plans"],
        "env": {"A": "é"},
        "timeout": 86_400_000,
    }
    claude = json.loads(project.read(".claude/settings.json"))
    assert (len(claude["hooks"]["SessionStart"]), claude["model"]) == (2, "m")
    assert project.json(*EVERY_CLIENT)["changed"] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [("opencode.json", '{"a": }'), (".mcp.json", '{"mcpServers": []}'), (".codex/config.toml", "a =")],
)
def test_a_file_that_cannot_be_read_stops_every_change(project, name, text):
    project.write(name, text)
    before = files(project)
    assert f"{name} cannot be read" in project.run(*EVERY_CLIENT, code=1).stderr
    assert files(project) == before


VALUES = st.recursive(
    st.none() | st.integers() | st.text('ab"\\/*{}[],: \n'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab}/"), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text("ab"), VALUES), VALUES, st.sampled_from([None, 4]))
def test_putting_a_value_in_json_changes_that_value_alone(document, value, indent):
    text = f"/* {{ */ {json.dumps(document | {'z': document}, indent=indent)} // }}"
    assert jsonc.load(jsonc.put(text, ("z", "a"), value)) == document | {"z": document | {"a": value}}


def test_an_older_entry_gains_a_long_timeout_and_a_users_own_is_kept(project):
    project.configure("[checks]\ndb = 'psql $DATABASE_URL -c \"$PUNCHLIST_TITLE\"'")
    project.write(
        ".codex/config.toml",
        '[mcp_servers.punchlist]\ncommand = "p"\ntool_timeout_sec = 660\nenv_vars = ["MINE"]\n',
    )
    project.write("opencode.json", '{"mcp": {"punchlist": {"type": "local", "command": ["p"]}}}')
    project.write(".mcp.json", '{"mcpServers": {"punchlist": {"command": "p", "timeout": 5000}}}')
    project.run(*EVERY_CLIENT)
    codex = tomllib.loads(project.read(".codex/config.toml"))["mcp_servers"]["punchlist"]
    assert (codex["command"], codex["tool_timeout_sec"]) == ("p", 86_400)
    assert {"MINE", "VIRTUAL_ENV", "DATABASE_URL"} <= set(codex["env_vars"])
    assert json.loads(project.read("opencode.json"))["mcp"]["punchlist"]["timeout"] == 86_400_000
    assert json.loads(project.read(".mcp.json"))["mcpServers"]["punchlist"]["timeout"] == 5000


def test_the_instructions_go_once_into_each_file_that_a_client_reads(project):
    project.run("init", "--client", "claude")
    assert not {"CLAUDE.md", "GEMINI.md"} & {path.name for path in project.root.iterdir()}
    project.write("CLAUDE.md", "Be kind.\n")
    project.write("GEMINI.md", "@AGENTS.md\n")
    project.run(*EVERY_CLIENT)
    assert project.read("CLAUDE.md") == "Be kind.\n\n" + project.read("AGENTS.md")
    assert project.read("GEMINI.md") == "@AGENTS.md\n"
