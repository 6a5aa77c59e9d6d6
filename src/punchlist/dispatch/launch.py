"""Running an agent's program for one job."""

import os
import shutil
import sys
import tempfile
from threading import Event

from ..host import process
from ..tracker import proofs
from ..tracker.desk import SESSION, Desk
from .job import Job, Report

ANSWER_KEPT = 8_000  # bytes


def binding(desk: Desk, job: Job) -> dict[str, str]:
    """The variables that make any Punchlist door act for this run, under its claim."""
    is_session = desk.space.startswith(SESSION)
    return {
        "PUNCHLIST_ROOT": job.folder,
        "PUNCHLIST_ACTOR": job.owner,
        "PUNCHLIST_CLAIM": job.task.token or "",
        "PUNCHLIST_SESSION": desk.space.removeprefix(SESSION) if is_session else "",
        "PUNCHLIST_WORKSPACE": "" if is_session else desk.space,
    }


def run(desk: Desk, family: str, job: Job, stop: Event) -> Report:
    agent = job.agent
    environment = proofs.environment(job.task) | binding(desk, job) | {"PUNCHLIST_ATTEMPT": str(job.attempt)}
    # So that the agent finds the `punchlist` that started it, if it has no other.
    environment["PATH"] = os.pathsep.join(
        [environment.get("PATH", os.defpath), os.path.dirname(sys.executable)]
    )
    program, *arguments = (*agent.command, *agent.args)
    found = shutil.which(
        os.path.join(job.folder, program) if os.path.dirname(program) else program, path=environment["PATH"]
    )
    if not found:
        return Report(broken=f"its program {program} was not found. Install it, or correct its command.")
    with open(job.log, "a+b") as log, tempfile.TemporaryFile() as prompt:
        prompt.write(job.prompt.encode())
        prompt.seek(0)
        try:
            ending = process.run(
                [found, *arguments],
                cwd=job.folder,
                env=environment,
                stdin=prompt,
                output=log,
                timeout=agent.timeout,
                stop=stop,
                clan=family,
            )
        except OSError as error:
            return Report(broken=f"its program {program} cannot be started: {error.strerror}.")
        output = process.tail(log, ANSWER_KEPT)
    failure = (
        None if ending == 0 else f"{agent.name} {process.describe(ending, agent.timeout)}.\n{output}".strip()
    )
    return Report(failure, output)
