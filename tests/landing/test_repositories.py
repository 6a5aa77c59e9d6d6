"""Agents' and checks' folders work in every kind of repository, and with every kind of `setup`."""

import os
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

from support.agents import folder
from support.folders import DISPATCH, LANDED, landed_files, prepare, prompts
from support.project import PUNCHLIST, Project

ONE_AT_A_TIME = (*DISPATCH, "--concurrency", "1")
GIT = "git -c protocol.file.allow=always -c user.name=A -c user.email=a@example.invalid"
WORK = "echo made > $T.new"
# What the agent does, what it is told, and how it mends that. The person has fetched `lib`, and not `unfetched`.
IN_A_SUBMODULE = {
    "edit": (
        "echo precious > lib/code",
        "edits in the submodule lib",
        "grep precious lib/code; git -C lib checkout code",
    ),
    "add": ("echo precious > lib/more", "edits in the submodule lib", "rm lib/more"),
    "commit": (
        f"echo precious > lib/code; {GIT} -C lib commit -qam Mine; git commit -qam Mine",
        "only this folder has",
        "git -C lib checkout -q HEAD~",
    ),
    "stash": (
        f"echo precious > lib/code; {GIT} -C lib stash",
        "only this folder has",
        "git -C lib stash drop",
    ),
    "unfetched": ("echo precious > unfetched/code", "edits in the submodule unfetched", "rm unfetched/code"),
}


@pytest.fixture(scope="module")
def with_submodules(tmp_path_factory):
    scripts = {title: [f"{WORK}; {line}", mend] for title, (line, _, mend) in IN_A_SUBMODULE.items()}
    scripts["fetch"] = [f"{GIT} submodule update --init unfetched; cp unfetched/code $T.new"]
    scripts["move"] = [
        "fails git -C moved push origin HEAD:refs/heads/pushed; git -C moved checkout -q HEAD~"
    ]
    scripts["replace"] = ["git rm -q replaced; mkdir replaced; echo ours > replaced/code"]
    home = tmp_path_factory.mktemp("submodules")
    with Project(home / "library") as library, Project(home / "my project") as project:
        library.commit()
        library.write("code", "theirs\n")
        library.commit()
        project.commit()
        for path in ("lib", "unfetched", "moved", "replaced"):
            project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, path)
        project.git("config", "-f", ".gitmodules", "submodule.moved.ignore", "all")
        prepare(project, scripts, check="grep theirs lib/code")
        project.git("submodule", "deinit", "-f", "unfetched")
        project.start(*DISPATCH, "--concurrency", "2").communicate()
        yield project


@pytest.mark.parametrize("title", IN_A_SUBMODULE)
def test_work_in_a_submodule_is_kept_and_goes_back_to_the_agent(with_submodules, title):
    assert landed_files(with_submodules, title) == {f"{title}.new": "made"}
    assert IN_A_SUBMODULE[title][1] in prompts(with_submodules, title)[1]


def test_an_agent_can_fetch_move_or_replace_a_submodule(with_submodules):
    project = with_submodules
    assert landed_files(project, "fetch") == {"fetch.new": "theirs"}
    assert list(landed_files(project, "move")) == ["moved"]
    assert project.git("rev-parse", f"{LANDED}:moved") == project.git("-C", "moved", "rev-parse", "HEAD~")
    assert landed_files(project, "replace")["replaced/code"] == "ours"
    assert project.git("submodule", "foreach", "-q", "git status --porcelain; git stash list") == ""


def test_work_in_a_submodule_that_no_file_declares_is_not_lost(project):
    prepare(project, {"a": ["echo precious > link/code"]})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},link")
    project.git("commit", "-qm", "Link")
    project.run(*DISPATCH)
    assert landed_files(project, "a") == {"link": None, "link/code": "precious"}


def test_a_sparse_checkout_hides_nothing_from_the_agent_or_the_check(project):
    project.write("far/one", "one\n")
    project.write("far/two", "two\n")
    prepare(project, {"a": ["echo more >> far/one"]}, check="test -e far/two")
    project.git("sparse-checkout", "set", "--cone", "--sparse-index", "near")
    project.run(*DISPATCH)
    assert landed_files(project, "a") == {"far/one": "one\nmore"}
    assert not (project.root / "far").exists()


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs_files_are_whole_in_the_folders_and_land_as_pointers(project):
    project.commit()
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.bin")
    project.write("old.bin", "large\n")
    scripts = {"a": ["cat old.bin old.bin > a.bin"], "b": ["cp a.bin b.bin; git add -A; git commit -qm Mine"]}
    prepare(project, scripts, check="grep large a.bin").edit("b", blocked_by="a")
    project.run(*DISPATCH)
    for title in scripts:
        ((name, text),) = landed_files(project, title).items()
        assert (name, text.split()[0]) == (f"{title}.bin", "version")
    project.git("merge", LANDED)
    assert project.read("b.bin") == "large\nlarge\n"


def test_the_persons_filters_and_settings_work_in_the_folders_and_only_the_commit_hooks_run(project):
    project.commit()
    settings = {
        "filter.shout.smudge": "tr a-z A-Z",
        "filter.shout.clean": "tr A-Z a-z",
        "filter.shout.required": "true",
        "alias.who": '!echo "a \\\\ b" #; c',
        "color.ui": "always",
        "merge.ff": "only",
        "status.showUntrackedFiles": "no",
        "core.logAllRefUpdates": "false",
    }
    project.write(".gitattributes", "*.loud filter=shout\n*.dos text eol=crlf\n")
    project.write("a.loud", "one\n")
    project.write("a.dos", "one\n")
    line = "grep ONE a.loud; echo TWO >> a.loud; printf 'two\\r\\n' >> a.dos; git who > who; git commit -qam Mine"
    prepare(
        project,
        {"a": [f"{line}; git reset -q --hard HEAD~", "git reset --hard ORIG_HEAD; touch private"]},
        check="grep TWO a.loud",
    )
    for name, value in settings.items():
        project.git("config", name, value)
    project.write(".git/info/exclude", project.read(".git/info/exclude") + "private\n")
    for hook in ("post-checkout", "pre-commit", "post-merge"):
        script = f"#!/bin/sh\necho {hook} >> '{folder(project)}/hooks'; exit {int(hook != 'pre-commit')}"
        project.write(f".git/hooks/{hook}", script).chmod(0o755)
    project.run(*DISPATCH)
    assert landed_files(project, "a") == {
        "a.loud": "one\ntwo",
        "a.dos": "one\ntwo",
        "who": project.git("who"),
    }
    assert project.git("log", "-1", "--format=%an", LANDED) == "Ann"
    assert set((folder(project) / "hooks").read_text().split()) == {"pre-commit"}


def test_what_setup_does_to_tracked_files_does_not_land_and_what_the_agent_does_to_them_does(project):
    project.write("lock", "1\n2\n3\n4\n")
    project.write("removed", "x")
    scripts = {
        "commit": [f"{WORK}; git add -A; git commit -qm Mine"],
        "stash": [f"git stash -qu; {WORK}"],
        "edit": ["echo 0 | cat - lock > new; mv new lock"],
    }
    prepare(project, scripts, setup='echo "$PWD" >> lock; rm removed; echo x > made', check="test -e made")
    project.run(*ONE_AT_A_TIME)
    assert [landed_files(project, title) for title in scripts] == [
        {"commit.new": "made"},
        {"stash.new": "made"},
        {"lock": "0\n1\n2\n3\n4"},
    ]


def test_read_only_folders_and_files_stop_nothing(project):
    command = [PUNCHLIST]
    if os.geteuid() == 0:  # root may write anywhere, unless it gives that right up
        rights = "-dac_override,-dac_read_search"
        command = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}", *command]
        if not shutil.which("setpriv") or project.spawn(*command[:3], "true").wait():
            pytest.skip("root cannot give up its rights here")
    project.write(".gitignore", "cache/\njunk/\n")
    project.write("vendor/code", "old\n")
    setup = "mkdir -p cache/deep; touch cache/deep/file; chmod a-w cache/deep cache vendor; ! touch cache/x"
    litter = "mkdir -p junk/deep; touch junk/deep/file; chmod 0 junk/deep"
    scripts = {
        "a": [f"{litter}; chmod u+w vendor; echo a > vendor/a; chmod a-w vendor; kill -9 $PPID", ":"],
        "b": [f"fails test -e junk; {WORK}; chmod 0 b.new"],
    }
    tracker = prepare(project, scripts, setup=setup, check=f"! test -e junk && {{ {litter}; }}")
    tracker.edit("b", blocked_by="a")
    for arguments in (ONE_AT_A_TIME, ("clean",)):
        process = project.spawn(*command, *arguments)
        said = process.communicate()
        assert process.returncode == 0, said
    assert [landed_files(project, title) for title in scripts] == [{"vendor/a": "a"}, {"b.new": "made"}]
    assert not list(project.clones().glob("*[0-9]"))


def test_setup_finds_its_earlier_output_and_nothing_else_is_left_for_the_next(project):
    project.write(".gitignore", "cache/\n*.tmp\n")
    project.write("tracked", "clean\n")
    log = folder(project) / "installs"
    setup = (
        f"test -e cache/tool || {{ mkdir -p cache; echo good > cache/tool; basename \"$PWD\" >> '{log}'; }}"
    )
    is_clean = (
        'test "$(echo cache/* *.tmp)" = "cache/tool *.tmp" && grep good cache/tool && grep clean tracked'
    )
    litter = "touch cache/extra left.tmp"
    scripts = {title: [f"{is_clean} || exit 1; {litter}; {WORK}"] for title in "abc"}
    scripts["b"][0] += "; echo spoiled > cache/tool"
    tracker = prepare(project, scripts, setup=setup, check=f"{is_clean} && {litter} && echo dirty > tracked")
    tracker.edit("b", blocked_by="a")
    tracker.edit("c", blocked_by="b")
    project.run(*ONE_AT_A_TIME)
    assert [landed_files(project, title) for title in scripts] == [
        {f"{title}.new": "made"} for title in scripts
    ]
    assert sorted(log.read_text().split()) == ["check-1", "run-1", "run-1"]


# The parts of the finder that setuptools writes for `pip install -e .`.
FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {{"shop": {package!r}}}
NAMESPACES = {{}}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None
def install():
    sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(
    ("source", "kind", "place"),
    [
        ("src", "path", "../venv"),
        (".", "path", ".venv"),
        ("src", "finder", ".venv"),
        (".", "finder", "../venv"),
        ("src", "path into an agent's folder", "../venv"),
    ],
)
def test_an_editable_install_imports_the_folders_code(project, source, kind, place):
    home = (project.root / place).resolve()
    venv.create(home, symlinks=True)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    libraries, code = Path(paths["purelib"]), (project.root / source).resolve()
    if kind == "finder":
        (libraries / "__editable___shop_finder.py").write_text(FINDER.format(package=str(code / "shop")))
        line = "import __editable___shop_finder; __editable___shop_finder.install()"
    else:
        line = str(code if kind == "path" else project.clones() / "run-9" / source)
        os.makedirs(line, exist_ok=True)
    (libraries / "__editable__.shop.pth").write_text(f"{line}\n")
    (libraries / "dependency.py").touch()
    project.write(".gitignore", ".venv\n__pycache__\n")
    project.write(f"{source}/shop/__init__.py", "import dependency\n")
    # From another folder, only the install can find the package.
    project.write("tests/test_shop.py", "import shop\n")
    module = f"{source}/shop/__init__.py"
    mend = f"echo 'TAX = 2' > {module}; cd tests; python -c 'from shop import TAX'"
    prepare(project, {"a": [f"echo ')))' >> {module}", mend]}, check="python tests/test_shop.py")
    project.run(*DISPATCH, env={"PATH": paths["scripts"] + os.pathsep + os.environ["PATH"]})
    assert "SyntaxError" in prompts(project, "a")[1]
    assert list(landed_files(project, "a").values()) == ["TAX = 2"]
