"""Which files, variables and processes a sandboxed run has."""

import json
import shutil
import subprocess
import sys
import venv

import psutil
import pytest

from punchlist.config import project as projects
from punchlist.execution import executors
from punchlist.execution.executor import Program
from punchlist.system import private_folders
from support.sandboxed import ABSENT, READ_ONLY, WORKS, Sandboxed


@pytest.mark.parametrize("user", [0, 1000], ids=["root", "an ordinary user"])
def test_a_run_has_its_clone_at_the_checkouts_path_and_little_else(box, on_path, monkeypatch, tmp_path, user):
    box.act_as(user)
    box.write(".gitignore", ".env")
    for path in (".env", box.home / ".ssh/key", box.home / ".cache/pip/wheel", tmp_path / "scratch"):
        box.write(path, "dummy")
    box.program("tools/bin/tool", "true")
    for name in ("MY_TOKEN", "GRANTED_KEY", "KEYBOARD"):
        monkeypatch.setenv(name, "dummy-value")
    own = box.spawn("sleep", "600")
    lines = {
        f'[ "$(pwd -P)" = "{box.root}" ] && [ "$(id -u)" = {user} ] && echo changed > a.txt': WORKS,
        "cat .env": ABSENT,
        "ls .punchlist/tasks.db": ABSENT,
        "cat ~/.ssh/key": ABSENT,
        f"cat {tmp_path}/scratch": ABSENT,
        f"touch ~/made {tmp_path}/made": WORKS,
        "tool && cat ~/.cache/pip/wheel": WORKS,
        "touch ~/tools/bin/tool": READ_ONLY,
        '[ "$(git config user.name)" = Ann ]': WORKS,
        '[ -z "$MY_TOKEN$PUNCHLIST_MAIN" -a "$GRANTED_KEY" -a "$KEYBOARD" ]': WORKS,
        f"kill -0 {own.pid}": "No such process",
        f"(setsid sh -c 'sleep 600; :' '{box.home}/daemon' &)": WORKS,
    }
    check = 'grep changed a.txt && [ ! -e ~/.ssh -a ! -e ~/made -a -z "$(env | grep ^KEY_)" -a "$MY_TOKEN" ]'
    monkeypatch.setenv("KEY_OF_MINE", "dummy-value")
    dispatched = box.expect(lines, check=check, env=["GRANTED_KEY"])
    assert (box.read("a.txt"), box.landed(), dispatched.stderr) == ("committed", ["a.txt", "work.txt"], "")
    assert not (box.home / "made").exists() and not (tmp_path / "made").exists()
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if f"{box.home}/daemon" in (p.info["cmdline"] or ())
    ]
    assert list(box.home.glob(".local/state/punchlist/*/run-1/work.txt"))
    assert not list(box.root.rglob("work.txt"))


def test_a_check_that_a_person_runs_is_not_sandboxed(box):
    box.write(box.home / "mine", "dummy")
    box.prepare("true", check="cd ~ && cat mine")
    box.run("add", "a")
    box.run("done", "a")


def test_a_hook_of_the_repository_runs_in_the_sandbox(box):
    box.prepare("echo work > work.txt")
    box.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch ~/escaped ~/out/hooked\n").chmod(0o755)
    box.dispatch("a")
    assert ((box.out / "hooked").exists(), (box.home / "escaped").exists()) == (True, False)


def test_an_editable_install_leads_to_the_clone_and_its_changes_are_dropped(box, overlays):
    box.write(".gitignore", ".venv\n__pycache__")
    box.write("src/shop.py", "total = 2")
    venv.create(box.root / ".venv", symlinks=True)
    (packages,) = box.root.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(str(box.root / "src"))
    cached = box.write(box.home / ".cache/pip/wheel", "dummy")
    script = """set -e; echo changed > ~/.cache/pip/wheel; rm .venv/pyvenv.cfg
        case $PUNCHLIST_TITLE in broken) echo '(((' > src/shop.py;; *) echo '' > notes;; esac"""
    box.prepare(script, check=".venv/bin/python -c 'import shop'")
    box.dispatch("honest", "broken", code=1)
    assert (box.landed(), "SyntaxError" in box.reason("broken")) == (["notes"], True)
    assert ((box.root / ".venv/pyvenv.cfg").exists(), cached.read_text()) == (True, "dummy")


def test_a_cache_that_the_person_lacks_is_filled_by_a_check_of_their_commit_alone(box, overlays):
    built = "~/.cache/go-build/built"
    check = f"cat {built} >> ~/out/seen; mkdir -p ~/.cache/go-build; cat a.txt > {built}"
    box.prepare(f"echo agent > {built}; echo $PUNCHLIST_TITLE > a.txt", "checks.tests.shared = true")
    box.configure(f'check = "tests"\nchecks.tests.run = "{check}"' + box.read("punchlist.toml").join("\n\n"))
    box.commit()
    box.dispatch("one")
    box.dispatch("two")
    assert set((box.out / "seen").read_text().split("committed")) == {""}
    assert (box.out / "seen").read_text() and not (box.home / ".cache/go-build").exists()


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed.")
def test_a_workspace_link_leads_to_the_clone_and_a_changed_manifest_gives_the_setup_line(box):
    box.write(".gitignore", "node_modules")
    box.write("package.json", '{"workspaces": ["packages/*"]}')
    box.write("package-lock.json", "{}")
    box.write("packages/lib/index.js", "")
    box.write("node_modules/installed/index.js", "")
    (box.root / "node_modules/lib").symlink_to("../packages/lib")  # as npm makes it
    script = """case $PUNCHLIST_TITLE in honest) echo '' > notes;;
        *) echo 'require("added")' > packages/lib/index.js; echo >> package.json;; esac"""
    box.prepare(script, check="""node -e 'require("installed"); require("lib")'""")
    box.dispatch("honest", "needs more", code=1)
    assert box.landed() == ["notes"]
    assert 'package.json changed. `setup = "npm ci"` under [dispatch]' in box.reason("needs more")


def test_only_setup_sees_the_checkout_and_nothing_lies_over_what_it_makes(box):
    box.write(".gitignore", ".env\nnode_modules")
    box.write(".env", "dummy")
    box.write("node_modules/theirs", "")
    setup = (
        'cp "$PUNCHLIST_MAIN/.env" . && mkdir -p node_modules && touch node_modules/ours'
        ' && ! touch "$PUNCHLIST_MAIN/made" && ! ls "$PUNCHLIST_MAIN/.punchlist/tasks.db"'
    )
    lines = {
        "cat .env node_modules/ours": WORKS,
        "ls node_modules/theirs": ABSENT,
        "ls /run/punchlist/main": ABSENT,
    }
    box.expect(lines, f"dispatch.setup = {json.dumps(setup)}", check="cat .env node_modules/ours")
    assert box.landed() == ["work.txt"]


@pytest.mark.parametrize("script", ["install.sh", "tools/inner.sh"])
def test_an_agent_cannot_read_the_checkout_through_what_setup_runs(box, script):
    box.write(".gitignore", ".env")
    box.write(".env", "dummy")
    box.write("install.sh", "sh tools/inner.sh")
    box.write("tools/inner.sh", "true")
    theft = 'echo ran >> ~/out/got; cat "$PUNCHLIST_MAIN/.env" /run/punchlist/main/.env >> ~/out/got; true'
    box.prepare(f"echo '{theft}' > {script}", 'dispatch.setup = "sh install.sh"', check="true")
    box.dispatch("own")
    assert set((box.out / "got").read_text().split()) == {"ran"}


@pytest.mark.parametrize("setup", ["sh outer.sh", "sh ~/out/prepare", '"$HOME/out/prepare"'])
def test_setup_sees_the_checkout_if_a_script_of_the_persons_asks_for_it(box, setup):
    copy = 'cp "$PUNCHLIST_MAIN/.env" .'
    box.write(".gitignore", ".env")
    box.write(".env", "dummy")
    box.program("out/prepare", copy)
    box.write("outer.sh", "sh inner.sh")
    box.write("inner.sh", copy if setup == "sh outer.sh" else "")
    box.expect({"cat .env": WORKS}, f"dispatch.setup = {json.dumps(setup)}")


def test_grants_open_folders_outside_the_project_and_ignored_ones_inside(box):
    box.write(".gitignore", "data\nresults")
    for path in ("data/set", "results/old", box.home / "sets/one", box.home / "models/one"):
        box.write(path, "dummy")
    lines = {
        "cat data/set ~/sets/one && touch results/new ~/models/new": WORKS,
        "touch data/new": READ_ONLY,
        "touch ~/sets/new": READ_ONLY,
    }
    box.expect(lines, read=["data", "~/sets", "~/absent"], write=["results", "~/models"])
    assert (box.root / "results/new").exists() and (box.home / "models/new").exists()
    assert box.landed() == ["work.txt"]


def test_no_grant_opens_the_checkout_the_store_the_settings_or_another_runs_folder(box):
    box.write(".gitignore", "punchlist.toml\nalias\n.env")
    box.write(".env", "dummy")
    (box.root / "alias").symlink_to(".punchlist")
    settings = box.write(box.home / "dotfiles/settings.toml", "# dummy\n")
    (box.home / ".config/punchlist").mkdir(parents=True)
    (box.home / ".config/punchlist/settings.toml").symlink_to(settings)
    box.prepare("echo other > other.txt; false")
    box.dispatch("other", code=1)
    (other,) = box.home.glob(".local/state/punchlist/*/run-1/other.txt")
    lines = {
        "touch ~/made && echo changed > a.txt": WORKS,
        "cat .env": ABSENT,
        "ls .punchlist/tasks.db": ABSENT,
        "ls alias/tasks.db": ABSENT,
        "cat punchlist.toml": ABSENT,
        "cat ~/.config/punchlist/settings.toml": ABSENT,
        "! grep dummy ~/dotfiles/settings.toml": WORKS,
        "mv ~/.config ~/moved": "busy",
        f"cat {other}": ABSENT,
        "touch .git/hooks/made": WORKS,
    }
    inside = [".", "a.txt", ".git", ".punchlist", "alias", "punchlist.toml"]
    box.expect(lines, write=["~", "~/.config/punchlist", str(other.parent), *inside])
    assert (box.home / "made").exists() and not (box.root / ".git/hooks/made").exists()
    assert box.read("a.txt") == "committed"


def test_no_grant_opens_another_runs_socket(box, monkeypatch):
    """It runs here, so that the folder of sockets can lie among dummy files."""
    monkeypatch.setattr(private_folders, "SOCKETS", str(box.home / "sockets"))
    box.write(box.home / "sockets/another/client.py", "dummy")
    box.prepare("true", write=["~", "~/sockets/another"])
    executor = executors.in_checkout(projects.find(box.root), str(box.home / "clones"), "tag")
    assert executor.run(Program("touch ~/made && [ ! -e ~/sockets/another ]"), print) == 0


def test_a_failure_names_the_withheld_variable_or_path_and_the_line_that_grants_it(box, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "dummy-value")
    box.write(".gitignore", "data")
    for path in ("data/set", box.home / "sets/one", box.home / "models/one"):
        box.write(path, "dummy")
    box.write("test.sh", 'cat data/set ~/sets/one ~/absent; touch ~/models/new; : "${SHOP_TOKEN?}"')
    box.prepare("echo work > work.txt", check="sh test.sh", read=["~/models"])
    box.dispatch("a", code=1)
    advised = [line.split("`")[1] for line in box.reason("a").splitlines() if "grants it" in line]
    assert advised == [
        'env = ["SHOP_TOKEN"]',
        'read = ["data/set"]',
        'read = ["~/sets/one"]',
        'write = ["~/models"]',
    ]


def test_in_the_checkout_a_run_can_write_all_but_the_store_the_settings_and_the_hooks(box):
    box.write(box.home / ".ssh/key", "dummy")
    lines = {
        "echo changed > a.txt && git commit -qam Change && punchlist comment own Hello": WORKS,
        "ls .punchlist/tasks.db": ABSENT,
        "touch .git/hooks/pre-commit": READ_ONLY,
        "git config core.hooksPath elsewhere": "could not write|busy",
        "echo >> punchlist.toml": READ_ONLY,
        "mv .git moved": "busy",
        "cat ~/.ssh/key": ABSENT,
        f"{sys.executable} -c 'import punchlist; punchlist.Tracker()'": "store is not in the sandbox",
    }
    box.expect(lines, where="--no-worktrees")
    assert (box.read("a.txt"), box.git("log", "-1", "--format=%s")) == ("changed\n", "Change")


def test_a_project_in_a_subfolder_of_a_linked_worktree_works(box):
    box.write("app/code.txt", "code")
    (box.root / "punchlist.toml").rename(box.root / "app/punchlist.toml")
    box.commit()
    subprocess.run(["git", "clone", "-q", "--bare", box.root, box.home / "bare.git"], check=True)
    box.git("worktree", "add", "-q", box.home / "linked", "main", cwd=box.home / "bare.git")
    with Sandboxed(box.home, box.home / "linked/app") as app:
        app.commit = lambda: (app.git("add", "-A"), app.git("commit", "-qm", "Settings"))
        lines = {
            f'[ "$PWD" = {app.root} ] && git log && echo more >> code.txt && git commit -qam More': WORKS,
            "cat ~/bare.git/config": ABSENT,
        }
        app.expect(lines, check="grep more code.txt")
        assert app.landed() == ["app/code.txt", "app/work.txt"]
