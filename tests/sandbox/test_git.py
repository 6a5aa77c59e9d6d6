"""Git works in a sandboxed clone, and nothing in that clone is obeyed outside."""

import shutil

import pytest

from support.project import Project
from support.sandboxed import LANDED, READ_ONLY, WORKS


def add_submodule(box, path):
    library = Project(box.home / "library")
    library.write("code.txt", "code")
    library.commit()
    box.commit()
    box.git("submodule", "add", "-q", library.root, path)


def test_an_agent_commits_unsigned_with_no_credentials_and_the_queue_signs(box):
    add_submodule(box, "vendored/library")
    box.git("remote", "add", "origin", "https://ann:dummy-login@example.invalid/shop.git")
    box.git("config", "http.extraHeader", "Authorization: dummy-login")
    box.git("config", "--global", "credential.helper", "!echo dummy-login")
    signer = 'cat > /dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo "dummy signature"'
    box.git("config", "gpg.program", box.program("signer", signer))
    box.git("config", "commit.gpgsign", "true")
    lines = {
        "git log -p && git -C vendored/library log -p && cat vendored/library/code.txt": WORKS,
        "git remote get-url origin && ! git config --list | grep dummy-login": WORKS,
        'touch "$(cat .git/objects/info/alternates)/made"': READ_ONLY,
        "git worktree add -q --detach /tmp/aside && git -C /tmp/aside status": WORKS,
        "echo changed > a.txt && git commit -qam 'Change a'": WORKS,
    }
    box.expect(lines, then="", check="git -C vendored/library log -p")
    commit = box.git("cat-file", "commit", LANDED)
    assert (box.landed(), "Change a" in commit, "dummy signature" in commit) == (["a.txt"], True, True)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed.")
def test_large_files_are_there_and_new_ones_reach_the_persons_storage(box):
    box.git("lfs", "install", "--skip-repo")
    box.write(".gitattributes", "*.bin filter=lfs -text")
    box.write("old.bin", "old content")
    lines = {
        "rm old.bin && git checkout old.bin && grep 'old content' old.bin": WORKS,
        "echo new content > new.bin && git add new.bin && git commit -qm Add": WORKS,
    }
    box.expect(lines, then="", check="grep 'new content' new.bin")
    box.git("merge", LANDED)
    assert box.git("show", "HEAD:new.bin").startswith("version ") and box.read("new.bin") == "new content\n"


def test_a_clones_settings_hooks_and_filters_run_nothing_outside(box):
    add_submodule(box, "library")
    marker = box.program("marker", f"echo \"$PWD $*\" >> '{box.home}/obeyed'; exit 1")
    script = f"""
        git init -q nested; git worktree add -q --detach linked
        for each in . library nested; do (
            cd $each; echo x > new; git add new; git commit -qm New; echo y > new; git stash -q; echo z > new
            echo '* filter=mine diff=mine' | tee .gitattributes > .git/info/attributes
            for key in core.fsmonitor filter.mine.clean filter.mine.smudge diff.mine.textconv diff.external \\
                uploadpack.packObjectsHook core.alternateRefsCommand; do git config $key {marker}; done
            for hook in reference-transaction post-index-change post-checkout; do
                printf '#!/bin/sh\\n{marker}\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
            done
        ) done
        touch ~/out/armed"""
    box.prepare(script)
    box.dispatch("a", code=1)
    (clone,) = box.home.glob(".local/state/punchlist/*/run-1")
    for folder in (".", "library", "nested", "linked"):
        box.git("status", cwd=clone / folder)
    box.run("clean", "--yes")
    assert (box.out / "armed").exists()
    assert not (box.home / "obeyed").exists(), (box.home / "obeyed").read_text()


@pytest.mark.parametrize(
    "script",
    [
        "mkdir ignored; mv vendored/library ignored; ln -s ../ignored/library vendored; arm ignored/library/.git",
        "mv vendored ignored; ln -s ignored vendored; arm ignored/library/.git",
        "rm vendored/library/.git/HEAD; git init -q vendored; arm vendored/.git",
        "arm vendored/library/.git; chmod 311 vendored/library",
        "git worktree add -q --detach logs; cp -r .git ignored; arm ignored;"
        " echo ../../../ignored > .git/worktrees/logs/commondir",
    ],
    ids=["a link", "behind a link", "above a damaged one", "unlisted", "a worktree's"],
)
def test_a_repository_that_is_out_of_sight_is_not_obeyed_either(box, script):
    box.act_as(1000)
    box.write(".gitignore", "ignored")
    add_submodule(box, "vendored/library")
    marker = box.program("marker", f": > '{box.home}/obeyed'")
    box.prepare(
        f"set -e; arm() {{ git config -f $1/config core.fsmonitor {marker}; }}; {script}; : > ~/out/armed; false"
    )
    box.dispatch("a", code=1)
    assert ((box.out / "armed").exists(), (box.home / "obeyed").exists()) == (True, False)


@pytest.mark.parametrize(
    "script",
    [
        "rm -rf .git; ln -s ~/private/.git .git",
        "rm -rf .git; echo gitdir: ~/private/.git > .git",
        "echo ~/private/.git > .git/commondir",
        "echo ~/private/.git/objects >> .git/objects/info/alternates; cat ~/out/commit > .git/refs/heads/taken",
        "ln -sf ~/private/code.txt .git/config; ln -sf ~/private/code.txt .git/index.lock",
    ],
    ids=["link", "gitdir", "commondir", "alternates", "links inside"],
)
def test_a_clone_cannot_lead_git_to_another_repository(box, script):
    private = Project(box.home / "private")
    private.write("code.txt", "dummy")
    (box.out / "commit").write_text(commit := private.commit("Private"))
    before = {path: path.read_bytes() for path in private.root.rglob("*") if path.is_file()}
    box.prepare(f"git init -q nested; {script}")  # so that the folder is kept, and its commits are copied out
    box.dispatch("a", code=1)
    box.run("clean", "--yes")
    assert box.git("cat-file", "-t", commit, check=False) == ""
    assert {path: path.read_bytes() for path in private.root.rglob("*") if path.is_file()} == before


def test_a_link_in_place_of_a_folder_does_not_lead_the_cleaning_outside(box):
    add_submodule(box, "vendored/library")
    precious = box.write(box.home / "private/library/precious", "dummy")
    box.prepare('echo work > "$PUNCHLIST_TITLE"', check="rm -rf vendored; ln -s ~/private vendored")
    box.dispatch("a", "b")
    assert (box.landed(), precious.exists()) == (["a", "b"], True)


def test_a_filter_of_the_persons_runs_their_script_and_not_the_agents(box):
    box.write("tidy.sh", "tr a-z A-Z")
    box.write(".gitattributes", "*.loud filter=tidy\n")
    box.prepare(f"echo \"touch '{box.home}/obeyed'; cat\" > tidy.sh; echo quiet > a.loud")
    box.git("config", "filter.tidy.clean", "sh tidy.sh")
    box.dispatch("a")
    assert (box.git("show", f"{LANDED}:a.loud"), (box.home / "obeyed").exists()) == ("QUIET", False)
