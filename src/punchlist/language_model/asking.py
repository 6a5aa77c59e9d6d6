"""Asking the language model of `[requests]`: an agent's CLI, or an OpenAI-compatible endpoint."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from threading import Event
from typing import Any, NamedTuple

from ..agents.acp_runner import AcpRunner
from ..agents.runner import AgentEvent, Invocation, Output
from ..agents.subprocess_runner import SubprocessRunner
from ..config import settings as settings_file
from ..config.project import Project
from ..config.schema import Agent, Requests
from ..execution import executors
from ..execution.executor import Executor, Host, Place
from ..git import commands as git
from ..git.repository import Repository
from ..model.errors import Code, Refused
from ..system import process
from ..system.retry import retrying
from ..tasks import routes
from ..tasks.context import Context

_LONGEST_OUTPUT = 4 << 20  # bytes
_TRIES = 3


class Question(NamedTuple):
    prompt: str
    name: str  # of what is asked for
    schema: dict[str, Any]  # which an endpoint holds its answer to


class LanguageModel(NamedTuple):
    """An agent, with the executor that runs it; or, without one, the endpoint."""

    choice: Requests
    agent: Agent | None = None
    executor: Executor | None = None

    def ask(self, question: Question, cancel: Event | None = None) -> str:
        if not ((agent := self.agent) and self.executor):
            return _ask_endpoint(self.choice, question)
        # A command's answer is all that it prints, of which its result has only the end.
        printed = process.Tail(_LONGEST_OUTPUT)

        def keep(event: AgentEvent) -> None:
            if isinstance(event, Output) and not agent.is_coding_cli:
                printed.add(event.data)

        invocation = Invocation(agent, question.prompt, self.executor)
        runner = AcpRunner() if agent.acp else SubprocessRunner()
        result = runner.run(invocation, keep, cancel or Event())
        if cause := result.broken or result.failure:
            raise Refused(Code.MODEL_FAILED, f"The agent {agent.name} did not read the request: {cause}")
        return result.answer if agent.is_coding_cli else printed.text


@contextlib.contextmanager
def chosen(
    context: Context, *, named: str | None = None, in_use: str | None = None
) -> Iterator[LanguageModel]:
    """The agent `named`, else what `[requests]` sets, else the first preset among `in_use` and the project's.

    An agent works in a copy of the project, so that whatever it changes there is dropped.
    """
    settings = context.project.settings
    choice = settings.requests
    if not named and (choice.model or choice.base_url):
        yield LanguageModel(choice)
        return
    if name := named or choice.agent:
        agent = settings.agent_named(name)
    else:
        names = (in_use or "", *settings.agents, *(route.agent for route in routes.current(context)))
        agent = _first_model(settings.agent_named(each) for each in names if each in settings.agent_names)
    with _project_copy(context.project) as executor:
        if not executor.is_sandbox:
            agent = agent._replace(
                command=_in_checkout(agent.command, context), acp=_in_checkout(agent.acp, context)
            )
        yield LanguageModel(choice, agent._replace(timeout=choice.timeout), executor)


def _in_checkout(command: tuple[str, ...], context: Context) -> tuple[str, ...]:
    """git may ignore the program, and then the copy lacks it."""
    if command and os.path.dirname(command[0]):
        return (os.path.join(context.project.worktree, command[0]), *command[1:])
    return command


def _first_model(candidates: Iterable[Agent | None]) -> Agent:
    for agent in candidates:
        if agent and agent.is_coding_cli:
            return agent
    raise Refused(
        Code.NO_MODEL,
        'This needs a language model. Under [requests] in punchlist.toml, set agent = "claude", or model and '
        "base_url; or give --agent claude. `punchlist import` needs none, nor do the flags in `punchlist dispatch --help`.",
    )


def _ask_endpoint(choice: Requests, question: Question) -> str:
    import httpx2

    if not choice.model:
        raise settings_file.error("requests.model must name the model that the endpoint serves.")
    key = os.environ.get(choice.api_key_env)
    base_url = choice.base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
    schema = {"name": question.name, "schema": question.schema, "strict": True}
    url, headers = f"{base_url.rstrip('/')}/chat/completions", {"Authorization": f"Bearer {key or 'none'}"}
    body = {
        "model": choice.model,
        "messages": [{"role": "user", "content": question.prompt}],
        "response_format": {"type": "json_schema", "json_schema": schema},
    }

    def post() -> httpx2.Response:
        response = httpx2.post(url, headers=headers, json=body, timeout=choice.timeout, follow_redirects=True)
        return response.raise_for_status()

    def pause(error: httpx2.HTTPStatusError, tries: int) -> float | None:
        may_pass = error.response.status_code == 429 or error.response.is_server_error
        return tries / 2 if may_pass and tries < _TRIES else None

    try:
        return str(
            retrying(post, httpx2.HTTPStatusError, pause).json()["choices"][0]["message"]["content"] or ""
        )
    except httpx2.HTTPStatusError as error:
        cause = f"HTTP {error.response.status_code}: {error.response.text}"
    except (httpx2.HTTPError, httpx2.InvalidURL, LookupError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {error}"
    shown = (cause.replace(key, "***") if key else cause)[:500]
    raise Refused(
        Code.MODEL_FAILED,
        f"The model did not answer. {shown}\nCheck [requests] in punchlist.toml, and {choice.api_key_env}.",
    )


_MOST_FILES = 50_000
_LARGEST_FILE = 1 << 20  # bytes
_OBJECTS = "/run/punchlist/git/objects"
_SETTINGS = "punchlist.toml"  # empty in the copy, since it may name a database


@contextlib.contextmanager
def _project_copy(project: Project) -> Iterator[Executor]:
    """Runs programs in the copy, where `punchlist` never reaches the real store."""
    source, is_sandboxed = project.worktree, executors.is_sandboxed(project)
    repository = Repository(project, ()) if is_sandboxed and git.is_repository(project.root) else None
    with tempfile.TemporaryDirectory(prefix="punchlist-", ignore_cleanup_errors=True) as scratch:
        top = os.path.join(os.path.realpath(scratch), "project")
        os.makedirs(folder := os.path.normpath(os.path.join(top, repository.prefix if repository else "")))
        for path in islice(_files(source), _MOST_FILES):
            with contextlib.suppress(OSError):  # it was deleted, or cannot be read
                _copy(path, source, folder)
        open(os.path.join(folder, _SETTINGS), "wb").close()
        place = Place(folder, os.path.join(scratch, "homes"), variables={"PUNCHLIST_ROOT": folder})
        if repository:  # the copy appears at the checkout's path, which a CLI may trust
            place = place._replace(
                repository=repository, clone=top, objects=_OBJECTS, variables={"PUNCHLIST_ROOT": project.root}
            )
        executor = executors.at(project, place)
        if is_sandboxed:
            yield executor
            return
        ours = {name for name in git.own_environment() if not name.startswith("PUNCHLIST_")} | {"PATH", "PWD"}
        kept = {name: value for name, value in executor.environment.items() if name in ours}
        yield Host(folder, kept | dict(place.variables))


def _files(folder: str) -> Iterator[str]:
    """What git does not ignore, also in submodules. Without git, all outside hidden folders and node_modules."""
    if git.is_repository(folder):
        for name in git.listed(folder, "ls-files", "--cached", "--others", "--exclude-standard"):
            path = os.path.join(folder, name)
            if os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path):
                yield from _files(path)
            else:
                yield path
        return
    for inner, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        yield from (os.path.join(inner, name) for name in names)


def _copy(path: str, source: str, folder: str) -> None:
    """A link to a file becomes a file, since a write through it would reach the original."""
    if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE:
        target = os.path.join(folder, os.path.relpath(path, source))
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copy(path, target)
