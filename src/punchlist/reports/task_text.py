"""Tasks and events in plain words, for whoever is about to work on them."""

import json
from collections.abc import Iterable

from ..model import fields
from ..model.comment import Comment
from ..model.errors import counted
from ..model.event import Action, Event
from ..model.failure import cause, has_failed, reason_of, telling_lines
from ..model.plan import Plan
from ..model.proof import Proof
from ..model.spending import Spending
from ..model.submission import Submission, SubmissionState
from ..model.task import Task
from ..tasks.queries import Details

_PASSED_LINES = 5


def usage_text(spent: Spending) -> str:
    """Like: $0.42, 12,000 tokens"""
    parts = [] if spent.cost is None else [f"${spent.cost:,.2f}"]
    return ", ".join(parts + ([] if spent.tokens is None else [counted(spent.tokens, "token")]))


def spending_text(spent: Spending) -> str:
    return ", ".join(filter(None, (usage_text(spent), counted(spent.runs, "run"))))


def plan_section(plan: Plan | None) -> dict[str, str]:
    """For a prompt, by its heading."""
    if not plan:
        return {}
    return {f"## Its plan: {plan.name}": "\n\n".join(filter(None, (plan.title, plan.spec)))}


def comment_list(comments: Iterable[Comment]) -> str:
    return "\n".join("- " + comment.summary.replace("\n", "\n  ") for comment in comments)


def news(comments: Iterable[Comment]) -> str:
    """For an agent in mid-run."""
    return f"New comments on your task. Take them into account as you go on:\n{comment_list(comments)}"


def submission_facts(submission: Submission) -> list[tuple[str, str]]:
    files = counted(len(submission.files), "file")
    judged = "rejected" if submission.rejection else "approved"
    found = [
        ("submission", f"{submission.state}, {files}, for {submission.branch}"),
        ("evidence", not submission.reverts and "\n".join(submission.evidence_lines)),
        *(("flag", f"{each.summary}\n{each.output}".strip()) for each in submission.findings),
        ("left to you", submission.state == SubmissionState.REVIEW and submission.reason),
        (
            f"{judged} by",
            submission.judge and ": ".join(filter(None, (submission.judge, submission.rejection))),
        ),
    ]
    return [(name, text) for name, text in found if text]


_SHOWN_AS_THEY_ARE = fields.declared(
    *("paths", "not_before", "every"),
    without=(
        *("title", "status", "priority", "tags", "blocked_reason", "blocked_by", "plan", "assignee"),
        *("check", "proof", "owner", "parent", "source_id"),
    ),
)


def _check_output(proof: Proof) -> str:
    """Of a run that passed, only the end says anything."""
    lines = [
        line
        for line in (proof.output or "").splitlines()
        if line.strip() and not line.startswith("npm notice")
    ]
    return "\n".join(lines[-_PASSED_LINES:] if proof.verdict == "checked" else lines)


def facts(details: Details) -> list[tuple[str, str]]:
    """Every field that has a value, by the name that people see."""
    task, proof = details.task, details.task.proof
    found: list[tuple[str, object]] = [
        ("status", task.status + (" (ready)" if task.ready else "")),
        ("not ready", None if task.finished or has_failed(task) else details.why_not_ready),
        ("reason", reason_of(task) if task.state != "blocked" or has_failed(task) else None),
        ("priority", task.priority),
        ("tags", ", ".join(task.tags)),
        ("plan", task.plan and f"{task.plan} (task-{task.number})"),
        ("parent", details.ancestors[0].id + " " + details.ancestors[0].title if details.ancestors else None),
        ("subtasks", task.progress and f"{task.progress} done"),
        ("source id", task.source_id),
        ("source file", task.source_file),
        ("assignee", task.assignee),
        ("stage", task.stage),
        ("lease until", task.lease_until),
        ("check", details.check),
        *((fields.label(name), fields.as_text(task, name)) for name in _SHOWN_AS_THEY_ARE),
        ("guessed", "its paths, which order the work and hold none" if task.paths_guessed else None),
        ("proof", proof and proof.summary),
        (
            "checked at",
            proof and proof.commit and proof.commit + (", with uncommitted changes" if proof.dirty else ""),
        ),
        ("flaky", "the check passed only when it was run again" if proof and proof.flaky else None),
        ("check output", proof and _check_output(proof)),
        ("created", task.created_at),
        ("created by", task.created_by),
        ("found in", task.found_in),
        ("completed", task.completed_at),
    ]
    return [(name, str(value)) for name, value in found if value not in (None, "")]


def event_text(event: Event) -> str:
    """What an event changed, in one line."""

    def short(value: object, name: str = "") -> str:
        if name in ("reason", "blocked_reason") and isinstance(value, str):
            value = cause(value)
        if name == "output" and isinstance(value, str):
            value = " ".join(telling_lines(value))
        if isinstance(value, dict) and "verdict" in value:
            value = Proof(**value).summary
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return "none" if value in (None, "", []) else " ".join(text.split())[:120]

    if event.action in (Action.ADDED, Action.RESTORED, Action.DELETED):
        whole = event.after or event.before
        parts = [short(whole.get("title") or whole.get("name"))]
    else:
        shown = [name for name in event.after if name not in ("stage", "claimed_at", "completed_at", "owner")]
        parts = [
            f"{name}: {short(event.before.get(name), name)} -> {short(event.after[name], name)}"
            for name in shown
        ]
    return "; ".join(parts + [f"{name}: {short(value, name)}" for name, value in event.detail.items()])


def result_of(task: Task) -> str:
    """What a finished task leaves for those that waited for it."""
    return "; ".join(filter(None, (task.proof and task.proof.summary, task.notes)))


def _lines(facts: Iterable[tuple[str, object]]) -> list[str]:
    return [
        f"{name}: " + str(value).replace("\n", "\n  ") for name, value in facts if value not in (None, "")
    ]


def brief(details: Details) -> list[str]:
    """All that is needed to start on the task."""
    task = details.task
    return _lines(
        [
            ("description", task.description),
            ("acceptance", task.acceptance),
            ("message", task.message),
            ("notes", task.notes),
            ("tags", ", ".join(task.tags)),
            ("paths", fields.join_paths(task.stated_paths)),
            ("check", details.check),
            *(
                (f"part of {p.id} {p.title}", "\n".join(filter(None, (p.description, p.acceptance))) or "-")
                for p in details.ancestors
            ),
            *(
                ("subtask", f"{c.id} {c.title} ({c.status}): {result_of(c)}".removesuffix(": "))
                for c in details.children
            ),
            *(("builds on", f"{b.id} {b.title}: {result_of(b)}") for b in details.blockers),
        ]
    )
