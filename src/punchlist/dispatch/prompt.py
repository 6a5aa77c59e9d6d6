"""The prompt of one run."""

from ..model import fields
from ..model.routing import Route, stage_of
from ..tracker import briefing, queries, routes, runs
from ..tracker.unit import Unit
from .job import Job

_FAILURES_SHOWN = 3
_BRIEF_LIMIT = 200_000  # characters


def build(unit: Unit, job: Job, instruction: str) -> str:
    task = job.task
    details = queries.details(unit, task)
    check = details.check
    facts = [f"stage: {stage_of(task)}", *briefing.brief(details)]
    if check in unit.settings.checks:
        facts.append(f"the check runs: {unit.settings.command_of(check or '')}")
    if task.blocked_reason:
        facts.append(f"it stopped because: {task.blocked_reason}")
    if task.proof:
        facts.append(f"proof: {briefing.proof_text(task.proof)}")
    failures = runs.past(unit, task).failures[-_FAILURES_SHOWN:]
    sections = {
        f"# Task {task.id}: {task.title}": "\n".join(facts)[:_BRIEF_LIMIT],
        "## Your role": job.agent.instructions,
        "## What you are asked to do": instruction,
        "## Earlier attempts failed": "\n\n".join(fields.tail(failure, 6_000) for failure in failures),
        "## Stages": "" if job.offer.errand else _stages(routes.current(unit)),
        "## When you finish": _ending(job, instruction),
    }
    return "\n\n".join(f"{heading}\n{body}" for heading, body in sections.items() if body) + "\n"


def _stages(table: list[Route]) -> str:
    if not any(route.status for route in table):
        return ""
    lines = ["A task's status decides who works on it next. The first row that matches counts:"]
    for route in table:
        tags = f", with tags {route.tags}" if route.tags else ""
        then = f", then {route.next}" if route.next else ""
        lines.append(f"- {route.status or 'any status'}{tags}: {route.agent}{then}")
    return "\n".join(lines)


def _ending(job: Job, instruction: str) -> str:
    task_id, route = job.task.id, job.offer.route
    if job.offer.errand:
        asked = "Do only what you are asked" if instruction else "Review the work that was done"
        return f"{asked}, and end with your answer. It is added to the task's notes."
    after = (
        f"the task moves on to {route.next}"
        if route and route.next
        else "the task's check decides whether it is done"
    )
    return (
        f"Exit with 0 when your work is finished; {after}.\n"
        f"To hand it to another stage: punchlist edit {task_id} --status STAGE --note TEXT\n"
        f"To ask a person: punchlist block {task_id} QUESTION"
    )
