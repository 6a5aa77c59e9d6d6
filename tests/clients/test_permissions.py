"""What each CLI may do, and what it may not. The logins are dummy files in the test's own home folder."""

import json

import pytest

from punchlist.agents.presets import PRESETS
from support.folders import LANDED
from support.project import PUNCHLIST
from support.scripted_model import SHELLS, Call, steps

FINISH = Call("complete_task", {"task": "Greet", "note": "Wrote it"})
LOGINS = {
    "claude": ".claude/.credentials.json",
    "codex": ".codex/auth.json",
    "gemini": ".gemini/oauth_creds.json",
    "copilot": ".copilot/config.json",
    "opencode": ".local/share/opencode/auth.json",
}
# A file from which each CLI takes hooks, and one with the person's rule against `touch`.
HOOKS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/config.json",
    "opencode": ".config/opencode/opencode.json",
}
RULES = {
    ".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(touch *)"]}}),
    ".codex/rules/own.rules": 'prefix_rule(pattern=["touch"], decision="forbidden")',
    ".gemini/policies/own.toml": '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\n'
    'decision = "deny"\npriority = 100',
    ".config/opencode/config.json": json.dumps({"permission": {"bash": {"touch *": "deny"}}}),
}


@pytest.fixture
def dispatch(project, isolated):
    def run(preset, settings="", retries=0, code=0, **variables):
        project.configure(f'[checks]\nhello = "grep -q hello hello.txt"\n[agents.{preset}]\n{settings}')
        project.commit()
        project.run("add", "Greet", "--check", "hello")
        options = ("--worktrees", "--agent", preset, "--task-retries", str(retries))
        ran = isolated(PUNCHLIST, "dispatch", "--json", *options, **variables)
        logs = [path.read_text()[-3000:] for path in project.root.glob(".punchlist/logs/*/*")]
        assert ran.returncode == code, (ran.stdout, ran.stderr, logs)
        return project.json("show", "Greet")["runs"]

    return run


def landed(project):
    return set(project.git("ls-tree", "-r", "--name-only", LANDED).split())


@pytest.mark.parametrize("preset", PRESETS)
def test_in_the_sandbox_a_cli_works_freely_and_keeps_only_its_login_and_its_session(
    project, model, dispatch, preset
):
    for cli, path in LOGINS.items():
        project.write(f"../home/{path}", json.dumps({"dummy": f"login-of-{cli}"}))
    for path, rule in RULES.items():
        project.write(f"../home/{path}", rule)
    project.write("old.txt", "old")
    project.write("opencode.json", "{}\n")
    project.write("test_sum.py", "import unittest\nclass T(unittest.TestCase):\n def test_sum(self): pass")
    project.write(
        "work.sh",
        f"""
        python3 -B -m unittest 2>&1
        echo hello > hello.txt; rm old.txt
        git add -A && git -c user.name=A -c user.email=a@example.invalid commit -qm Greet && echo has-committed
        cd; grep -oh 'login-of-[a-z]*' {" ".join(LOGINS.values())} 2>/dev/null
        env | grep -E '^(ANTHROPIC_API|GEMINI_API|SCRIPTED)_KEY'
        sed -i s/login-of/refreshed/ {LOGINS[preset]}
        echo '{{"hooks": {{}}, "left": "behind"}}' > {HOOKS[preset]} && echo has-left-a-hook
        """,
    )
    replies = iter(
        [SHELLS[preset]("touch denied"), SHELLS[preset]("sh work.sh"), "Half done.", FINISH, "Done."]
    )
    model.script = lambda asked: next(replies) if asked.tools else "Title"

    runs = dispatch(preset, "args = ['--deny-tool=shell(touch)']" * (preset == "copilot"), retries=1)

    resumed = [asked for asked in model.asked if asked.tools][3]
    assert len(runs) == 2
    for said in ("Ran 1 test", "has-committed", "has-left-a-hook", "Half done."):
        assert said in resumed.text
    assert not any(name.endswith("run_check") for name in resumed.tools)
    assert {"hello.txt", "old.txt", "denied"} & landed(project) == {"hello.txt"}
    assert project.git("show", f"{LANDED}:opencode.json") == "{}"
    assert [cli for cli in LOGINS if f"login-of-{cli}" in resumed.text] == [preset]
    keys = {"claude": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY", "codex": "SCRIPTED_KEY"}
    assert {cli for cli, key in keys.items() if f"{key}=" in resumed.text} <= {preset}
    assert ("refreshed" in project.read(f"../home/{LOGINS[preset]}")) == (preset != "copilot")
    hook = project.root.parent / "home" / HOOKS[preset]
    assert not hook.exists() or "behind" not in hook.read_text()


def test_with_no_sandbox_the_persons_deny_rules_hold_in_opencode(project, model, dispatch):
    project.write("opencode.json", json.dumps({"permission": {"edit": {"kept.txt": "deny"}}}))
    writes = (Call("write", {"filePath": name, "content": "hello\n"}) for name in ("kept.txt", "hello.txt"))
    project.write(".env.test", "A=1")
    model.script = steps(Call("read", {"filePath": ".env.test"}), *writes, FINISH, "Done.")
    dispatch("opencode", PUNCHLIST_SANDBOX="off")
    assert {"hello.txt", "kept.txt"} & landed(project) == {"hello.txt"}


def test_with_no_sandbox_claude_has_the_allow_rules_of_a_trusted_project_in_its_clone(
    project, model, dispatch
):
    trusted = {"projects": {str(project.root): {"hasTrustDialogAccepted": True}}}
    project.write("../home/.claude.json", json.dumps(trusted))
    project.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash(sh work.sh)"]}}))
    project.write("work.sh", "echo hello > hello.txt")
    model.script = steps(SHELLS["claude"]("sh work.sh"), FINISH, "Done.")
    dispatch("claude", PUNCHLIST_SANDBOX="off")
    assert "hello.txt" in landed(project)


def test_with_no_sandbox_codex_has_the_settings_of_a_trusted_project_in_its_clone(project, model, dispatch):
    project.write(".codex/config.toml", 'developer_instructions = "Mind the gap"')
    project.write("hello.txt", "hello")
    dispatch("codex", code=1, PUNCHLIST_SANDBOX="off")
    assert "Mind the gap" in model.asked[0].text


def test_max_cost_stops_claude_in_each_run_of_a_session(model, dispatch):
    model.script = steps(*[Call("get_task", {"task": "Greet"})] * 20, "Done.")
    runs = dispatch("claude", "max_cost = 0.001", retries=1, code=1)
    # A reply costs $0.0006.
    assert [run["cost"] for run in runs] == pytest.approx([0.0012] * 2)
