"""The language model that reads a request: an agent's CLI, or an OpenAI-compatible endpoint."""

import os
import time
from collections.abc import Iterable
from threading import Event
from typing import NamedTuple

from ..agents import settings as agent_settings
from ..agents.runner import Invocation
from ..agents.settings import Agent
from ..agents.subprocess_runner import SubprocessRunner
from ..config import settings as settings_file
from ..model.errors import Refused
from ..tracker import checks, routes
from ..tracker.context import Context
from . import request


class _Choice(NamedTuple):
    agent: str = ""
    model: str = ""
    base_url: str = ""
    api_key_env: str = "OPENAI_API_KEY"
    timeout: float = 300


def understand(context: Context, words: str, agent_named: str | None) -> request.Request:
    settings = context.project.settings
    choice = _Choice(**settings_file.checked(settings.requests, _Choice._field_defaults, "requests."))
    known = agent_settings.agents(settings)
    prompt, table = request.prompt(context, words, known), routes.current(context)
    if choice.model or choice.base_url:
        return request.read(_ask_endpoint(choice, prompt), known)
    in_use = (agent_named or "", *settings.agents, *(route.agent for route in table))
    agent = (
        agent_settings.named(known, choice.agent)
        if choice.agent
        else _first_model(known.get(name) for name in in_use)
    )
    return request.read(
        _ask_agent(agent._replace(timeout=choice.timeout), prompt, context.project.worktree), known
    )


def _first_model(candidates: Iterable[Agent | None]) -> Agent:
    for agent in candidates:
        if agent and agent.preset:
            return agent
    raise Refused(
        "no_model",
        'A request in words needs a language model. Under [requests] in punchlist.toml, set agent = "claude", '
        "or model and base_url. The flags in `punchlist dispatch --help` need none.",
    )


def _ask_agent(agent: Agent, prompt: str, folder: str) -> str:
    invocation = Invocation(agent, prompt, folder, checks.environment(None))
    result = SubprocessRunner().run(invocation, lambda _event: None, Event())
    if cause := result.broken or result.failure:
        raise Refused("model_failed", f"The agent {agent.name} did not read the request: {cause}")
    return result.answer


def _ask_endpoint(choice: _Choice, prompt: str) -> str:
    import httpx2

    if not choice.model:
        raise settings_file.error("requests.model must name the model that the endpoint serves.")
    key = os.environ.get(choice.api_key_env)
    base_url = choice.base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
    schema = {"name": "filters", "schema": request.SCHEMA, "strict": True}
    url, headers = f"{base_url.rstrip('/')}/chat/completions", {"Authorization": f"Bearer {key or 'none'}"}
    body = {
        "model": choice.model,
        "messages": [{"role": "user", "content": prompt}],
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    try:
        for pause in (0.5, 1, 0):
            response = httpx2.post(
                url, headers=headers, json=body, timeout=choice.timeout, follow_redirects=True
            )
            if response.status_code != 429 and not response.is_server_error:
                break
            time.sleep(pause)
        if response.is_success:
            return str(response.json()["choices"][0]["message"]["content"] or "")
        cause = f"HTTP {response.status_code}: {response.text}"
    except (httpx2.HTTPError, httpx2.InvalidURL, LookupError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {error}"
    shown = (cause.replace(key, "***") if key else cause)[:500]
    raise Refused(
        "model_failed",
        f"The model did not answer. {shown}\nCheck [requests] in punchlist.toml, and {choice.api_key_env}.",
    )
