"""Work that passes only with its own changes to the tests, to their runner's settings or to the check's script."""

import posixpath
from collections.abc import Iterator

from ... import git
from ...git.history import ABSENT, PLAIN_MODES, Change, File, changes_between
from ...model.errors import some
from ...model.outcomes import Report, Status, file_of
from ...model.submission import Finding, Flag
from .. import check_scripts, runner_parts
from .work import Trial, Work

_PLAIN_MODES = (ABSENT, *PLAIN_MODES)


def applies(work: Work) -> bool:
    if not work.check:
        return False
    scripts, kinds = _scripts(work, work.submission.base), work.kinds
    may_matter = any(
        kinds.is_test(path) or _steers_tests(work, path, scripts) or _is_mixed(work, path)
        for path in work.submission.files
    )
    return may_matter and bool(_undoing(work, work.changes, scripts)[0])


def find(work: Work, trial: Trial) -> Iterator[Finding]:
    undone, commits = with_old_tests(work, trial.parent, trial.commit)
    known = trial.branch.checker.known(trial.parent, trial.check or "")
    before, failures = known and known.tests, []
    # A test file bears on no other, so those that were undone can run alone.
    paths = [work.kinds.in_project(path) for path in undone]
    selection = paths if before and set(paths) <= set(map(file_of, before.outcomes)) else None
    for commit in commits + commits[-1:] * work.settings.queue.reruns:
        if not (ran := trial.run(commit, selection)).failure or _fails_only_by_passing(ran.tests, before):
            return
        failures.append(ran)
    if failures:
        text = f"The check fails without its changes to {some(undone)}."
        yield Finding(Flag.OLD_TESTS_FAIL, text, output=f"The {failures[0].report}")


def _fails_only_by_passing(now: Report | None, before: Report | None) -> bool:
    """A runner can count it as a failure when a test that was expected to fail passes."""
    return bool(
        now and before and now.failed and set(now.failed) <= set(before.having(Status.EXPECTED_FAILURE))
    )


def with_old_tests(work: Work, parent: str, commit: str) -> tuple[list[str], list[str]]:
    """The paths whose changes are undone, and the commits that result. The old tests pass if they do on any of these.

    The first keeps the new test files. A second lacks them, since they may need a fixture that was undone.
    """
    undone, new_tests = _undoing(
        work, changes_between(work.repository.top, parent, commit), _scripts(work, parent)
    )
    variants = [undone, [*undone, *new_tests]] if new_tests else [undone]
    return [file.path for file in undone], [
        work.repository.variant(commit, parent, files) for files in variants if undone
    ]


def _undoing(work: Work, changes: list[Change], scripts: set[str]) -> tuple[list[File], list[File]]:
    """The files that undo the changes to tests and settings, and those that remove the new test files."""
    undone, new_tests = [], []
    for old, new in changes:
        is_test = work.kinds.is_test(old.path)
        if _steers_tests(work, old.path, scripts) or (is_test and (old.exists or _runs_on_import(work, new))):
            undone.append(old)
            continue
        if _is_mixed(work, old.path) and (mended := _with_old_runner_part(work, old, new)) != new:
            undone.append(mended)
        if is_test:
            new_tests.append(old)
    return undone, new_tests


def _scripts(work: Work, base: str) -> set[str]:
    """The paths of the check's scripts from the top, without letter case."""
    if not (check := work.settings.checks.get(work.check or "")):
        return set()

    def from_top(path: str) -> str:
        return posixpath.normpath(posixpath.join(work.repository.prefix, path))

    def read(path: str) -> str | None:
        found = git.attempt(work.repository.top, "cat-file", "blob", f"{base}:{from_top(path)}")
        return None if found.returncode else found.stdout

    paths = map(
        from_top,
        check_scripts.of(check.run, read, for_all_tasks=check.shared or work.check == work.settings.check),
    )
    return {path.casefold() for path in paths if not work.kinds.is_exempt(path)}


def _steers_tests(work: Work, path: str, scripts: set[str]) -> bool:
    return path.casefold() in scripts or work.kinds.is_runner_setting(path) or work.kinds.is_recipe(path)


def _is_mixed(work: Work, path: str) -> bool:
    return runner_parts.is_mixed(posixpath.basename(path)) and not work.kinds.is_exempt(path)


def _runs_on_import(work: Work, new: File) -> bool:
    """Code in a new `__init__.py` can skip the old tests beside it."""
    return new.name == "__init__.py" and bool(work.text(new))


def _with_old_runner_part(work: Work, old: File, new: File) -> File:
    if old.mode not in _PLAIN_MODES or new.mode not in _PLAIN_MODES:
        return old
    before, after = work.text(old), work.text(new)
    text = runner_parts.undone(new.name, before, after)
    if text == after:
        return new
    return old if text is None or text == before else work.repository.with_text(new, text)
