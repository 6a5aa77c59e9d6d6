"""Running an agent's program, and reading what it says of the run."""

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from threading import Event
from typing import IO

from ..dispatch.records import AgentResult, RunContext
from ..system import process, program
from ..tracker import proofs
from ..tracker.context import SESSION, Context
from . import errors, transcripts
from .presets import PRESETS, Needs, Start
from .settings import Agent

_OUTPUT_KEPT = 8_000  # bytes
_FLAGS = {
    "ROOT": "-C",
    "ACTOR": "--as",
    "CLAIM": "--claim",
    "SESSION": "--session",
    "WORKSPACE": "--workspace",
}


def run_job(context: Context, tag: str, job: RunContext, stop: Event) -> AgentResult:
    """Every interface that the agent uses acts for this run, under its claim."""
    is_session = context.space.startswith(SESSION)
    binding = {
        "ROOT": job.folder,
        "ACTOR": job.owner,
        "CLAIM": job.task.token or "",
        "SESSION": context.space.removeprefix(SESSION) if is_session else "",
        "WORKSPACE": "" if is_session else context.space,
    }
    # Some CLIs keep their variables from an MCP server, so it gets these as options.
    server = [*program.exactly(), "mcp", *(f"{_FLAGS[n]}={value}" for n, value in binding.items() if value)]
    variables = {
        f"PUNCHLIST_{name}": value for name, value in (binding | {"ATTEMPT": str(job.attempt)}).items()
    }
    with open(job.log, "a+b") as log:
        return run(
            job.agent,
            job.prompt,
            job.folder,
            proofs.environment(job.task) | variables,
            log,
            server=server,
            tool_seconds=int(min(context.project.settings.check_timeout, 86_400)) + 60,
            stop=stop,
            tag=tag,
        )


def run(
    agent: Agent,
    prompt: str,
    folder: str,
    environment: Mapping[str, str],
    log: IO[bytes],
    *,
    server: Sequence[str] = (),
    tool_seconds: int = 0,
    stop: Event | None = None,
    tag: str = "",
) -> AgentResult:
    # So that the agent finds the `punchlist` that started it, if it has no other.
    path = os.pathsep.join([environment.get("PATH", os.defpath), os.path.dirname(sys.executable)])
    environment = {**environment, "PATH": path, "PWD": folder}
    name, *arguments = agent.command or (agent.preset,)
    found = shutil.which(os.path.join(folder, name) if os.path.dirname(name) else name, path=path)
    if not found:
        return AgentResult(broken=f"its program {name} was not found. Install it, or correct its command.")
    beginning = log.seek(0, os.SEEK_END)
    with ExitStack() as stack:
        stdin = stack.enter_context(tempfile.TemporaryFile())
        stdin.write(prompt.encode())
        stdin.seek(0)
        try:
            start = Start([*agent.args], {})
            if agent.preset:
                scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
                start = PRESETS[agent.preset](Needs(server, tool_seconds, agent.args, environment, scratch))
            ending = process.run(
                [found, *arguments, *start.arguments],
                cwd=folder,
                env={**environment, **start.environment},
                stdin=stdin,
                output=log,
                timeout=agent.timeout,
                stop=stop,
                tag=tag,
            )
        except (OSError, ValueError) as error:
            return AgentResult(broken=f"its program {name} cannot be started: {error}.")
    output = process.tail(log, min(_OUTPUT_KEPT, log.seek(0, os.SEEK_END) - beginning + 1))
    ended = f"{agent.name} {process.describe(ending, agent.timeout)}."
    if not agent.preset:
        return AgentResult(None if ending == 0 else f"{ended}\n{output}".strip(), output)
    log.seek(beginning)
    return _report(
        transcripts.read(agent.preset, log, ending if isinstance(ending, int) else None),
        ending,
        ended,
        output,
    )


def _report(seen: transcripts.Transcript, ending: process.Ending, ended: str, output: str) -> AgentResult:
    report = AgentResult(answer=seen.answer, tokens=seen.tokens, cost=seen.cost)
    if ending == 0 and seen.succeeded:
        return report
    report = report._replace(failure=f"{ended} {seen.error or 'It did not report a successful run.'}")
    if errors.is_limit(seen.status, seen.error):
        stated = seen.resets_in or errors.seconds_to_reset(seen.error, datetime.now().astimezone())
        return report._replace(limited=max(stated, 0))
    if errors.is_bad_key(seen.status, seen.error):
        return report._replace(
            broken=f"its key or login was refused. Sign in again. {' '.join(seen.error.split())}"
        )
    if not seen.started and isinstance(ending, int) and ending > 0:
        return report._replace(
            broken=f"it exited with {ending} before it began: {' '.join(output.split())[-300:]}"
        )
    return report
