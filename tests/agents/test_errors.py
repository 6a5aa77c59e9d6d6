"""Errors in the CLIs' own words and events. tests/clients provokes them from the real programs."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from punchlist.agents.errors import CREDIT, LIMIT, LOGIN, MODEL, NETWORK, OUTAGE, PERMISSION, cause_of
from punchlist.agents.presets import codex, opencode

WAIT = "sleep 600"
REPLY = {"type": "item.completed", "item": {"type": "agent_message", "text": "On it."}}
NO_NETWORK = {
    "type": "error",
    "message": "Reconnecting... waiting for network (Connection failed: error sending request)",
}
STEP = {"type": "step_start", "sessionID": "s"}
STOP = {"type": "step_finish", "part": {"reason": "stop", "cost": 0, "tokens": {"total": 1}}}


def failed(preset, status, text):
    return {
        "claude": {
            "type": "result",
            "subtype": "success",
            "is_error": True,
            "api_error_status": status,
            "result": text,
        },
        "codex": {"type": "turn.failed", "error": {"message": text}},
        "gemini": {"type": "result", "status": "error", "error": {"message": text}},
        "copilot": {"type": "session.error", "data": {"message": text, "statusCode": status}},
        "opencode": {
            "type": "error",
            "error": {"name": "APIError", "data": {"message": text, "statusCode": status}},
        },
    }[preset]


def logged(text, request="small=false agent=build mode=primary"):
    return (
        'timestamp=2026-12-26T09:53:48.933Z level=ERROR run=b4a58a87 message="stream error" providerID=p '
        f"modelID=m session.id=ses_d4 {request} error.error={json.dumps(f'AI_APICallError: {text}')}"
    )


ERRORS = [
    ("codex", None, "Your access token could not be refreshed because your refresh token was already used.", LOGIN),
    ("codex", None, "unexpected status 401 Unauthorized: No.", LOGIN),
    ("codex", None, "Missing environment variable: `OPENAI_API_KEY`.", LOGIN),
    ("codex", None, "Your workspace is out of credits. Add credits to continue.", CREDIT),
    ("codex", None, "You hit your spend cap set in your workspace.", CREDIT),
    ("codex", None, "Quota exceeded. Check your plan and billing details.", CREDIT),
    ("codex", None, "To use Codex with your ChatGPT plan, upgrade to Plus", PERMISSION),
    ("codex", None, "The 'o9' model is not supported when using Codex with a ChatGPT account.", MODEL),
    ("codex", None, "You\u2019ve hit your usage limit. Upgrade to Plus to continue using Codex", LIMIT),
    ("codex", None, "You've hit your usage limit. Visit the settings to purchase more credits", LIMIT),
    ("codex", None, "exceeded retry limit, last status: 429 Too Many Requests", LIMIT),
    ("codex", None, "Selected model is at capacity. Please try a different model.", OUTAGE),
    ("codex", None, "Policy-restricted capacity is unavailable. Please try again later.", OUTAGE),
    ("codex", None, "We're currently experiencing high demand, which may cause temporary errors.", OUTAGE),
    ("codex", None, "unexpected status 502: the authentication service is down", OUTAGE),
    ("codex", None, "stream disconnected before completion: error sending request", NETWORK),
    ("codex", None, "stream disconnected before completion: Incomplete response returned, reason: content_filter", None),
    ("codex", None, "Codex ran out of room in the model's context window.", None),
    ("claude", None, "Not logged in · Please run /login", LOGIN),
    ("claude", 403, "OAuth token revoked · Please run /login", LOGIN),
    ("claude", 400, "Credit balance is too low", CREDIT),
    ("claude", 400, "API Error: 400 You're out of extra usage.", CREDIT),
    ("claude", 400, "API Error: 400 This organization has been disabled.", PERMISSION),
    ("claude", 404, "There's an issue with the selected model (x). It may not exist.", MODEL),
    ("claude", 429, "You're out of extra usage · resets 3pm (UTC)", LIMIT),
    ("claude", None, "Server is temporarily limiting requests (not your usage limit)", LIMIT),
    ("claude", None, "API Error: 500 Something broke.", OUTAGE),
    ("claude", 529, "Opus is experiencing high load, please use /model to switch to Sonnet", OUTAGE),
    ("claude", None, "API Error: Connection refused", NETWORK),
    ("claude", 400, "Prompt is too long", None),
    ("claude", 400, "prompt is too long: 200,429 tokens > 200,000 maximum", None),
    ("claude", 400, "API Error: 400 Could not process image", None),
    ("gemini", 503, "The model is overloaded", OUTAGE),
    ("gemini", 403, "The caller does not have permission", PERMISSION),
    ("gemini", 400, "API key not valid. Please pass a valid API key.", LOGIN),
    ("gemini", 429, "You exceeded your current quota, please check your plan and billing details.", LIMIT),
    ("gemini", None, "You have exhausted your capacity on this model.", LIMIT),
    ("gemini", None, "models/gemini-9 is not found for API version v1beta", MODEL),
    ("gemini", None, "exception TypeError: fetch failed sending request", NETWORK),
    ("gemini", 400, "The input token count (1200401) exceeds the maximum number of tokens allowed", None),
    ("gemini", 53, "Reached max session turns for this session.", None),
    ("opencode", 402, "Insufficient credits.", CREDIT),
    ("opencode", 429, "You exceeded your current quota. See https://platform.openai.com/docs", CREDIT),
    ("opencode", None, "Model not found: p/m.", MODEL),
    ("opencode", None, "Cannot connect to API: Unable to connect.", NETWORK),
    ("opencode", 400, "This model's maximum context length is 8192 tokens.", None),
    ("copilot", 402, "You have no quota", CREDIT),
    ("copilot", 400, "The requested model is not supported.", MODEL),
    ("copilot", 503, "No.", OUTAGE),
]  # fmt: skip


@pytest.mark.parametrize(("preset", "status", "text", "cause"), ERRORS)
def test_an_error_rests_the_agent_or_stops_it_or_stays_the_tasks(replay, preset, status, text, cause):
    result = replay(preset, failed(preset, status, text), then=f"exit {(status or 1) % 256}")
    assert text in result.failure
    assert (result.limited is not None) == bool(cause and cause.passes)
    assert result.broken == (f"{cause.advice} It said: {text}" if cause and not cause.passes else None)
    assert not cause or cause.advice in result.failure


@pytest.mark.parametrize(
    ("preset", "event"),
    [
        ("codex", lambda text: {"type": "item.completed", "item": {"type": "agent_message", "text": text}}),
        (
            "claude",
            lambda text: {"type": "result", "subtype": "error_max_turns", "is_error": True, "result": text},
        ),
        ("opencode", lambda text: {"type": "text", "part": {"text": f"\n{logged(text)}"}}),
    ],
)
def test_the_models_words_about_errors_are_not_the_agents_errors(replay, preset, event):
    result = replay(preset, event("The API key got a 401, and then a 429 rate limit."))
    assert (bool(result.failure), result.limited, result.broken) == (True, None, None)


@pytest.mark.parametrize("minutes", [-20, -5, 0, 5])
def test_usage_that_resets_is_a_limit_even_if_that_time_has_just_passed(minutes):
    reset = datetime.now(UTC) + timedelta(minutes=minutes)
    assert cause_of(429, f"You're out of extra usage · resets {reset:%H:%M} (UTC)") == LIMIT


def test_an_error_before_the_first_event_is_read_too(replay):
    assert replay("copilot", "Error: connect ECONNREFUSED").limited == 0
    assert LOGIN.advice in replay("copilot", "Error: No authentication information found.").broken
    assert "before it began: unknown option" in replay("copilot", "unknown option").broken


def test_a_limit_that_claude_went_past_does_not_set_the_rest_for_an_outage(replay):
    info = {"status": "rejected", "resetsAt": time.time() + 9000}
    limit = {"type": "rate_limit_event", "rate_limit_info": info}
    assert replay("claude", limit, failed("claude", 429, "No.")).limited > 8000
    assert replay("claude", limit, failed("claude", 500, "No.")).limited == 0


@pytest.mark.parametrize(
    ("preset", "line", "rest"),
    [
        ("opencode", logged('Rate "limit" reached. Too many requests.\nSorry.'), 0),
        ("opencode", logged("Slow down. Try again in 2 hours."), 7200),
        ("opencode", logged("Rate limit reached.", "small=false agent=explore mode=subagent"), 0),
        ("codex", NO_NETWORK, 0),
        (
            "claude",
            {
                "type": "system",
                "subtype": "api_retry",
                "retry_delay_ms": 7_200_000,
                "error_status": 429,
                "error": "rate_limit",
            },
            7200,
        ),
    ],
)
def test_a_cli_that_would_wait_for_long_is_ended_at_once(replay, tmp_path, preset, line, rest):
    result = replay(preset, line, then="sleep 30; touch waited")
    assert (result.limited, result.stalled, (tmp_path / "waited").exists()) == (rest, False, False)


@pytest.mark.parametrize(
    ("preset", "before", "after"),
    [
        ("opencode", [logged("Internal server error")], STOP),
        ("opencode", [logged("Rate limit reached. Try again in 2s.")], STOP),
        ("opencode", [logged("Rate limit reached.", "small=true agent=title mode=primary")], STOP),
        ("codex", [REPLY, NO_NETWORK], {"type": "turn.completed"}),
    ],
)
def test_a_cli_may_wait_out_a_short_fault_by_itself(replay, preset, before, after):
    assert replay(preset, *before, then=f"sleep 0.3; echo '{json.dumps(after)}'").failure is None


@pytest.mark.parametrize(
    ("module", "lines"), [(opencode, [STEP, logged("Come back soon.")]), (codex, [REPLY, NO_NETWORK])]
)
def test_a_wait_that_goes_on_rests_the_agent(replay, monkeypatch, module, lines):
    monkeypatch.setattr(module, "LONGEST_WAIT", 0.1)
    result = replay(module.__name__.rpartition(".")[2], *lines, then=WAIT)
    assert (result.limited, result.stalled) == (0, False)


def test_an_error_that_opencode_got_past_does_not_excuse_a_later_failure(replay):
    assert replay("opencode", logged("Internal server error"), STEP).limited is None


def test_a_log_that_cannot_be_written_is_not_blamed_on_the_agent(run):
    def full_disk(_event):
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        run("echo hello", emit=full_disk)
