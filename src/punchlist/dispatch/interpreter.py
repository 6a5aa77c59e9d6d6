"""The language model that reads a request: an agent's CLI, or an OpenAI-compatible endpoint."""

import os
import tempfile
from collections.abc import Iterable
from typing import NamedTuple

from ..agents import settings as agent_settings
from ..agents import subprocess_runner
from ..agents.settings import Agent
from ..config import settings as settings_file
from ..model.errors import Refused
from ..tracker import proofs, routes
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
    with tempfile.TemporaryFile() as log:
        report = subprocess_runner.run(agent, prompt, folder, proofs.environment(None), log)
    if cause := report.broken or report.failure:
        raise Refused("model_failed", f"The agent {agent.name} did not read the request: {cause}")
    return report.answer


def _ask_endpoint(choice: _Choice, prompt: str) -> str:
    import openai

    if not choice.model:
        raise settings_file.error("requests.model must name the model that the endpoint serves.")
    key = os.environ.get(choice.api_key_env)
    try:
        with openai.OpenAI(
            base_url=choice.base_url or None, api_key=key or "none", timeout=choice.timeout
        ) as client:
            completion = client.chat.completions.create(
                model=choice.model,
                messages=[{"role": "user", "content": prompt}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "filters", "schema": dict(request.SCHEMA), "strict": True},
                },
            )
        return completion.choices[0].message.content or ""
    except (openai.OpenAIError, LookupError, AttributeError, TypeError) as error:
        cause = str(error).replace(key, "***") if key else error
        raise Refused(
            "model_failed",
            f"The model did not answer: {cause} Check [requests] in punchlist.toml, and {choice.api_key_env}.",
        ) from None
