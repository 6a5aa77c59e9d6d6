"""Running the agent of one run: binding it to its claim, and keeping its log and its usage."""

import os
from contextlib import closing

from ..agents.runner import AgentEvent, AgentResult, Invocation, Output, Runner, Session, Usage
from ..system import program
from ..system.capped_log import CappedLog
from ..tracker import checks
from ..tracker.context import SESSION
from .records import RunContext

_FLAGS = {
    "ROOT": "-C",
    "ACTOR": "--as",
    "CLAIM": "--claim",
    "SESSION": "--session",
    "WORKSPACE": "--workspace",
}


class AgentRun:
    def __init__(self) -> None:
        self.usage = Usage()
        self.session: str | None = None

    def run(self, runner: Runner, job: RunContext, prompt: str) -> AgentResult:
        os.makedirs(os.path.dirname(job.run.log), exist_ok=True)
        with closing(CappedLog(job.run.log)) as log:

            def take(event: AgentEvent) -> None:
                match event:
                    case Output(data):
                        log.write(data)
                    case Usage():
                        self.usage = event
                    case Session(session):
                        self.session = session

            return runner.run(_invocation(job, prompt), take, job.cancel)


def _invocation(job: RunContext, prompt: str) -> Invocation:
    """Every interface that the agent uses acts for this run, under its claim."""
    space, settings = job.context.space, job.context.project.settings
    is_session = space.startswith(SESSION)
    binding = {
        "ROOT": job.folder,
        "ACTOR": job.context.actor,
        "CLAIM": job.token,
        "SESSION": space.removeprefix(SESSION) if is_session else "",
        "WORKSPACE": "" if is_session else space,
    }
    # Some CLIs keep their variables from an MCP server, so it gets these as options.
    server = [
        *program.exactly(),
        "mcp",
        *(f"{_FLAGS[name]}={value}" for name, value in binding.items() if value),
    ]
    variables = {
        f"PUNCHLIST_{name}": value for name, value in (binding | {"ATTEMPT": str(job.run.attempt)}).items()
    }
    longest_check = max((check.timeout for check in settings.checks.values()), default=settings.check_timeout)
    return Invocation(
        job.agent,
        prompt,
        job.folder,
        {**checks.environment(job.task), **job.variables, **variables},
        title=job.task.title,
        claim=job.task.token,
        server=server,
        tool_timeout=int(min(longest_check, 86_400)) + 60,
        tag=job.tag or job.run.worker,
    )
