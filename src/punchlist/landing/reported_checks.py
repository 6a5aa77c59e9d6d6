"""One run of a check in a clone, with each test's outcome."""

import contextlib
from collections.abc import Callable, Collection
from threading import Event

from ..config.project import Project
from ..execution import runners
from ..execution.executor import Program
from ..execution.folders import Folder
from ..execution.runners import reports
from ..model.check_run import CheckRun
from ..model.errors import InvalidInput, quote, some
from ..model.outcomes import Report
from ..model.task import Task
from ..tasks import checks


def run(
    project: Project,
    draft: CheckRun,
    task: Task | None,
    cancel: Event,
    folder: Folder,
    selection: Collection[str] | None,
    seconds: float | None,
) -> CheckRun:
    executor, pattern = folder.executor(), project.settings.check_named(draft.check).report
    readers: list[Callable[[], Report | None]] = []

    def prepare(program: Program) -> Program:
        program = program._replace(timeout=min(filter(None, (program.timeout, seconds)), default=None))
        if (
            selection is not None or seconds
        ):  # Python would take a file of the same size and second for unchanged
            program = program._replace(variables={**program.variables, "PYTHONDONTWRITEBYTECODE": "1"})
        if pattern:
            for stale in reports.junit_files(folder.path, pattern):
                stale.unlink()
            readers.append(lambda: reports.of_junit(reports.junit_files(folder.path, pattern)))
            return program
        program, read = stack.enter_context(runners.reporting(executor, program, selection))
        readers.append(read)
        return program

    with contextlib.ExitStack() as stack:
        proof = checks.run(project, draft.check, task, draft.commit, cancel, executor, draft.base, prepare)
        ran = draft._replace(exit_code=proof.exit_code, output=proof.output or "")
        try:
            ran = ran._replace(tests=readers[0]())
        except InvalidInput as refusal:
            return ran._replace(failure=f"check {quote(draft.check)} is refused", output=refusal.message)
    return ran._replace(
        failure=checks.describe(proof, project) if proof.verdict != "checked" else _hidden_failure(ran)
    )


def _hidden_failure(ran: CheckRun) -> str | None:
    """What an exit code of 0 does not tell."""
    if ran.tests and ran.tests.failed:
        return f"check {quote(ran.check)} exited with 0, but tests failed: {some(ran.tests.failed)}"
    if ran.tests and not ran.tests.is_complete:
        return f"check {quote(ran.check)} exited with 0 before its tests had ended"
    return None
