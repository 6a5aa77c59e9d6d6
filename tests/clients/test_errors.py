"""Each CLI's errors, provoked by the scripted model, rest or stop the agent."""

import base64
import json
import threading
import time

import pytest

from punchlist.agents.errors import CREDIT, LIMIT, LOGIN, MODEL, NETWORK, OUTAGE, PERMISSION
from punchlist.agents.runner import Invocation
from punchlist.agents.subprocess_runner import SubprocessRunner
from punchlist.config.schema import Agent
from support.scripted_model import Fail

NO_RETRIES = {
    "codex": [f"-cmodel_providers.scripted.{kind}_max_retries=0" for kind in ("request", "stream")],
}
USAGE_LIMIT = {"type": "usage_limit_reached", "plan_type": "pro"}
DEPLETED = {"x-codex-rate-limit-reached-type": "workspace_member_credits_depleted"}
CLOSED_PORT = None


@pytest.fixture
def run(model, sandbox):
    def run(preset, reply):
        model.script = lambda _: reply
        if reply is CLOSED_PORT:
            model.shutdown()
            model.server_close()
        agent = Agent(preset, preset, args=NO_RETRIES.get(preset, ()), timeout=90)
        invocation = Invocation(agent, "Hello", sandbox())
        return SubprocessRunner().run(invocation, print, threading.Event())

    return run


@pytest.mark.parametrize(
    ("preset", "reply", "cause"),
    [
        ("codex", Fail(429, "No.", USAGE_LIMIT, DEPLETED), CREDIT),
        ("codex", Fail(500, "No."), OUTAGE),
        ("codex", Fail(200, "No.", {"code": "server_is_overloaded"}), OUTAGE),
        ("codex", CLOSED_PORT, NETWORK),
        ("claude", Fail(400, "You're out of extra usage."), CREDIT),
        ("claude", Fail(400, "Your credit balance is too low to access the Anthropic API."), CREDIT),
        ("claude", Fail(404, "model: x"), MODEL),
        ("claude", Fail(500, "No."), OUTAGE),
        ("claude", CLOSED_PORT, NETWORK),
        ("claude", Fail(400, "prompt is too long: 200429 tokens > 200000 maximum"), None),
        ("gemini", Fail(503, "The model is overloaded"), OUTAGE),
        ("gemini", Fail(403, "The caller does not have permission"), PERMISSION),
        ("opencode", Fail(402, "Insufficient credits."), CREDIT),
        ("opencode", Fail(429, "Rate limit reached.", headers={"Retry-After": "7200"}), LIMIT),
        ("copilot", Fail(404, "No."), MODEL),
    ],
)
def test_an_error_rests_the_agent_or_stops_it_or_stays_the_tasks(run, preset, reply, cause):
    result = run(preset, reply)
    assert (cause.advice if cause else "too long") in result.failure
    assert (result.limited is not None) == bool(cause and cause.passes)
    assert bool(result.broken) == bool(cause and not cause.passes)


def test_codex_rests_until_the_date_that_it_states(run):
    days = 3 * 86_400
    result = run("codex", Fail(429, "No.", USAGE_LIMIT | {"resets_at": int(time.time()) + days}))
    assert days - 200 < result.limited <= days


def test_a_used_refresh_token_stops_codex(project, model, environment, run):
    claims = base64.urlsafe_b64encode(json.dumps({"email": "a@example.invalid"}).encode()).decode()
    token = f"e30.{claims.rstrip('=')}.dummy"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "dummy"}
    login = {"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}
    project.write("../home/.codex/auth.json", json.dumps(login))
    settings = "../home/.codex/config.toml"
    project.write(
        settings, project.read(settings).replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true")
    )
    environment["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{model.url}/oauth/token"
    broken = run("codex", Fail(401, "No.")).broken
    assert LOGIN.advice in broken
    assert "already used" in broken
