"""What a dispatch does where the sandbox is old, broken, missing or turned off."""

import os
import shutil
import sys

import pytest

from support.sandboxed import ABSENT, READ_ONLY, WORKS

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a sandbox.")


def only_programs(box, monkeypatch, *names):
    (folder := box.home / "only").mkdir()
    for name in ("git", "sh", *names):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))


def test_without_overlays_dependencies_are_read_only(box, machine, on_path):
    old = 'case "$*" in *--overlay-src*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1;; esac'
    box.program("tools/bin/bwrap", f'{old}; exec {machine.bwrap} "$@"')
    box.write(".gitignore", "node_modules")
    box.write("node_modules/installed", "")
    lines = {
        "cat node_modules/installed": WORKS,
        "touch node_modules/new": READ_ONLY,
        "ls .punchlist": ABSENT,
    }
    assert box.expect(lines).stderr == ""


def test_without_slirp4netns_the_network_is_shared_and_dispatch_says_so(box, monkeypatch):
    only_programs(box, monkeypatch, "bwrap", "nsenter")
    (line,) = box.expect({"[ ! -e .punchlist ]": WORKS}, network=True).stderr.splitlines()
    assert "shares this machine's network" in line and "install slirp4netns" in line


@on_linux
def test_a_bubblewrap_that_cannot_start_gives_the_cause_and_its_fix(bare, on_path):
    bare.program(
        "tools/bin/bwrap", "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1"
    )
    (line,) = bare.expect({"true": WORKS}).stderr.splitlines()
    assert all(words in line for words in ("no sandbox", "Failed RTM_NEWADDR", "/etc/apparmor.d/bwrap"))


@on_linux
def test_settings_that_insist_on_a_sandbox_refuse_to_go_without(bare, monkeypatch):
    only_programs(bare, monkeypatch)
    bare.prepare(": > ~/out/ran", enabled=True)
    assert "apt install bubblewrap" in bare.dispatch("a", code=1).stderr
    assert (os.listdir(bare.out), bare.json("show", "a")["state"]) == ([], "open")


def test_with_the_sandbox_off_secrets_are_still_withheld_and_a_changed_checkout_is_reported(
    bare, monkeypatch
):
    for name in ("MY_TOKEN", "SSH_AUTH_SOCK", "GRANTED_KEY"):
        monkeypatch.setenv(name, "dummy-value")
    lines = {
        '[ -z "$MY_TOKEN$SSH_AUTH_SOCK" -a "$GRANTED_KEY" ]': WORKS,
        f'echo changed > "{bare.root}/a.txt"; touch "{bare.root}/.git/hooks/pre-push"': WORKS,
    }
    dispatched = bare.expect(lines, enabled=False, env=["GRANTED_KEY"])
    (line,) = (each for each in dispatched.stderr.splitlines() if "Agents run as you" in each)
    assert "Remove `enabled = false`" in line
    assert "with no sandbox: .git/hooks/pre-push, a.txt" in dispatched.stdout + dispatched.stderr
