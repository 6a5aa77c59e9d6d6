"""Keeping a tester's tests, and laying them over a folder's files without git seeing them."""

import os
from collections.abc import Sequence
from pathlib import Path

from .. import git
from ..model.acceptance import AcceptanceFile, AcceptanceTests, brief_of
from ..model.errors import Code, Refused
from ..model.task import Task, label
from ..system.files import remove_tree
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from .file_kinds import has_test_name


@reads
def of_task(uow: UnitOfWork, task: Task) -> AcceptanceTests | None:
    """None also if they were written from another text, or the settings no longer name a tester."""
    found = uow.acceptance.get(task.id) if uow.settings.review.tester and not task.no_test else None
    return found if found and found.brief == brief_of(task) else None


@reads
def for_a_person(uow: UnitOfWork, reference: str) -> AcceptanceTests:
    task = uow.get(reference)
    if uow.caller.is_run:
        raise Refused(Code.NOT_A_PERSON, "A tester's tests are kept from runs.")
    if not (found := uow.acceptance.get(task.id)) or not found.files:
        raise Refused(Code.NOT_FOUND, f"{label(task)} has no tester's tests that have not landed.")
    return found


@writes()
def keep(uow: UnitOfWork, tests: AcceptanceTests) -> None:
    """The worker then has all of the task's retries."""
    uow.acceptance.put(tests)
    uow.runs.refund_all(tests.task)


def have_landed(uow: UnitOfWork, task: Task) -> None:
    """The record stays, so that rework of the same text gets no tester. A task that repeats gets one each time."""
    if found := uow.acceptance.get(task.id):
        uow.acceptance.put(found._replace(files=(), note="", brief=0 if task.every else found.brief))


def lay_over(top: str, files: Sequence[AcceptanceFile]) -> list[str]:
    """Gives the paths that were written. Where the work has changed the same old file, the lines of both are kept."""
    paths = [
        file.other_path if not file.before and _differs(Path(top, file.path), file) else file.path
        for file in files
    ]
    for file, name in zip(files, paths, strict=True):
        path = Path(top, name)
        for each in (*reversed(path.parents[: file.path.count("/")]), path):
            if each.is_symlink() or (each.exists() and each.is_dir() == (each == path)):
                remove_tree(str(each))
        before, after = (text.encode("latin-1") for text in (file.before, file.after))
        now = path.read_bytes() if path.exists() else before
        os.makedirs(path.parent, exist_ok=True)
        path.write_bytes(after if now == before else _with_both(now, before, after))
    return paths


def _differs(path: Path, file: AcceptanceFile) -> bool:
    """Whether another test file is there. Two of the same name cannot be joined, since both import and define alike."""
    return has_test_name(file.path) and path.is_file() and path.read_bytes() != file.after.encode("latin-1")


def _with_both(ours: bytes, base: bytes, theirs: bytes) -> bytes:
    """In the style diff3, git does not fold the lines that two added tests happen to share."""
    is_clean, merged = git.merge_texts(ours, base, theirs, "--union", "--diff3")
    return merged if is_clean else theirs
