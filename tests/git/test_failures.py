"""A failure of git is not taken for the absence of a repository, and old versions are refused."""

import os
import shutil
import sqlite3

import pytest

from support.project import python_command, refused


@pytest.fixture(params=["another owner", "damaged", "not installed"])
def break_git(request, project, monkeypatch):
    def apply():
        if request.param == "another owner":
            monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        elif request.param == "damaged":
            project.write(".git/HEAD", "nonsense")
        else:
            monkeypatch.setenv("PATH", str(project.root))

    return apply


def test_no_commit_passes_or_decays_while_git_fails(project, tracker, break_git):
    tracker.complete(tracker.add("earlier").id, proof=f"commit:{project.commit()}")
    break_git()
    tracker.add("a")
    with refused("git_failed"):
        tracker.complete("a", proof="commit:" + "1" * 40)
    with refused("git_failed"):
        tracker.verify()
    assert tracker.get("earlier").proof.verdict == "found"


@pytest.mark.parametrize("name", ["1" * 40, "@{upstream}", "HEAD@{99}"])
def test_a_name_that_git_cannot_resolve_is_no_commit(project, tracker, name):
    project.commit()
    with refused("proof_not_found"):
        tracker.complete(tracker.add("a").id, proof=f"commit:{name}")


def test_without_a_repository_git_need_not_be_installed(project, tracker, monkeypatch):
    monkeypatch.setenv("PATH", str(project.root))
    tracker.complete(tracker.add("a").id, proof="commit:abc1234")
    assert tracker.get("a").proof.verdict == "attested"


def test_an_old_sqlite_is_refused_by_name(project, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with refused("store_unavailable", "SQLite 3.31.1, and 3.33 or later"):
        project.tracker().add("a")


@pytest.mark.skipif(os.name == "nt", reason="The old git is a shell script.")
def test_an_old_git_is_refused_by_name(project, tracker, tmp_path):
    project.configure(f"[agents.w]\ncommand = {python_command('-V')}\n")
    tracker.add("a")
    project.commit()
    old = tmp_path / "git"
    old.write_text(
        f'#!/bin/sh\n[ "$4" = version ] && exec echo git version 2.25.1\nexec "{shutil.which("git")}" "$@"\n'
    )
    old.chmod(0o755)
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    said = project.run("dispatch", "--agent", "w", "--worktrees", env=path, code=1).stderr
    assert "git 2.25.1, and 2.34 or later" in said
