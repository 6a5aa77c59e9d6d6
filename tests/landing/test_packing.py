"""A long dispatch makes many loose objects, which slow git down until they are packed."""

import random

import pytest

from support.folders import DISPATCH, landed_files, prepare

WORK = "echo made > $T.new"


def add_loose_objects(project, size=10):
    """No ref leads to them."""
    for number in range(20):
        (project.root / f"{number}.loose").write_bytes(random.Random(number).randbytes(size))
    paths = sorted(project.root.glob("*.loose"))
    names = project.git("hash-object", "-w", *map(str, paths)).split()
    for path in paths:
        path.unlink()
    return {name: project.root / ".git" / "objects" / name[:2] / name[2:] for name in names}


@pytest.mark.parametrize(("size", "most"), [(10, "10"), (1_100_000, "6700")], ids=["many", "large"])
def test_loose_objects_are_packed_under_a_running_agent_and_none_is_dropped(project, size, most):
    once_packed = 'until git -C "$PUNCHLIST_MAIN" count-objects | grep -q "^[0-9] "; do sleep 0.1; done'
    prepare(
        project,
        {"a": [f"{once_packed}; git fsck --connectivity-only; {WORK}; git add -A; git commit -qm Mine"]},
    )
    loose = add_loose_objects(project, size)
    project.git("config", "gc.auto", most)

    project.run(*DISPATCH)

    assert landed_files(project, "a") == {"a.new": "made"}
    assert not any(path.exists() for path in loose.values())
    assert {project.git("cat-file", "-t", name) for name in loose} == {"blob"}


def test_nothing_is_packed_where_the_person_has_turned_that_off(project):
    prepare(project, {"a": [WORK]})
    loose = add_loose_objects(project)
    project.git("config", "gc.auto", "0")

    project.run(*DISPATCH)

    assert landed_files(project, "a") == {"a.new": "made"}
    assert all(path.exists() for path in loose.values())


def test_work_lands_although_git_refuses_to_pack(project):
    prepare(project, {"a": [f"sleep 1; {WORK}"]})
    project.git("config", "gc.auto", "1")
    project.git("config", "core.repositoryFormatVersion", "1")
    project.git("config", "extensions.preciousObjects", "true")

    result = project.run(*DISPATCH)

    assert "The repository was not packed" in result.stderr
    assert landed_files(project, "a") == {"a.new": "made"}
