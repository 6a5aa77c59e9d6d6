"""The prompt of one run."""

from collections.abc import Sequence
from typing import NamedTuple

from ..landing import checker
from ..model import fields
from ..model.comment import Comment
from ..model.routing import Route
from ..model.status import state_of
from ..model.submission import SubmissionState
from ..model.task import stage_of
from ..reports import task_text, task_view
from ..reports.task_text import brief
from ..tasks import rework, routes
from ..tasks.rework import Rework
from ..workers import runs
from . import reviewer
from .records import RunContext

_FAILURES_SHOWN = 3
_BRIEF_LIMIT = 200_000  # characters
_SANDBOXED = "In your sandbox the `punchlist` command and git writes fail: use the tools, and leave your edits uncommitted."


class Moves(NamedTuple):
    """How an agent moves its task, with the tools that it has."""

    finish: str
    hand_over: str
    ask: str
    follow_up: str
    split: str = ""


_COMMANDS = Moves(
    "exit with 0",
    "punchlist edit {id} --status STAGE --note TEXT",
    "punchlist block {id} QUESTION",
    "punchlist add TITLE",
    "punchlist add TITLE --parent {id} for each part, then exit",
)
_CORE_TOOLS = Moves(
    'call complete_task with task "{id}", a note for those who build on it, and a proof if it has no check',
    'call update_task with task "{id}", the stage as status, and a note',
    'call update_task with task "{id}", status "blocked" and your question as reason',
    "call add_tasks",
    'call add_tasks with parent "{id}" on each part, then release_task',
)
_TABLE_TOOLS = Moves(
    'call updateTask with taskName "{id}", status "done" and a message',
    'call updateTask with taskName "{id}" and the stage as status',
    'call updateTask with taskName "{id}", status "blocked" and your question as message',
    "call createTasks",
)


def build(job: RunContext, instruction: str, *, resumed: bool = False, news: Sequence[Comment] = ()) -> str:
    """An agent that has `resumed` its conversation is not told again what cannot have changed.

    `news` are the comments for which it was interrupted.
    """
    sections = reviewer.sections(job) if job.candidate.submission else _sections(job, instruction, resumed)
    if news:
        interrupted = f"{task_text.news(news)}\nWhat you have done so far is in your folder."
        kept = {"## When you finish": sections["## When you finish"]} if resumed else sections
        sections = {"# You were interrupted": interrupted, **kept}
    return "\n\n".join(f"{heading}\n{body}" for heading, body in sections.items() if body) + "\n"


def _sections(job: RunContext, instruction: str, resumed: bool) -> dict[str, str]:
    task, context = job.task, job.context.without_board()
    view, sent_back = (
        task_view.show(context, task.id),
        None if job.candidate.errand else rework.of_task(context, task.id),
    )
    details = view.details
    comments = [each for each in view.comments if not (sent_back and each in sent_back.comments)]
    check = details.check
    facts = [f"stage: {stage_of(task)}", *brief(details)]
    if check in context.project.settings.checks:
        facts.append(f"the check runs: {context.project.settings.check_named(check or '').run}")
    if task.blocked_reason:
        facts.append(f"it stopped because: {task.blocked_reason}")
    if task.proof:
        facts.append(f"proof: {task.proof.summary}")
    failures = runs.attempts(context, task).failures[-_FAILURES_SHOWN:]
    return {
        "# The earlier work on this task was sent back": _rework(sent_back) if sent_back else "",
        "# This is a new attempt": "The task is yours again, and this is how it stands." if resumed else "",
        f"# Task {task.id}: {task.title}": "\n".join(facts)[:_BRIEF_LIMIT],
        **({} if resumed else task_text.plan_section(details.plan)),
        "## Your role": "" if resumed else job.agent.instructions,
        "## What you are asked to do": instruction,
        "## Comments": task_text.comment_list(comments)[-_BRIEF_LIMIT:],
        "## Earlier attempts failed": "\n\n".join(fields.tail(failure, 6_000) for failure in failures),
        "## Stages": "" if job.candidate.errand else _stages(routes.current(context)),
        "## Where you work": job.about_folder,
        "## Prove your work": _proving(job),
        "## When you finish": _ending(job, instruction),
    }


def _proving(job: RunContext) -> str:
    project = job.context.project
    check = project.settings.check_for(job.task.check)
    if not (
        job.run.lands
        and check
        and checker.gives_outcomes(job.context.without_board(), checker.recipe_of(project, check))
    ):
        return ""
    excuse = (
        "give no_test to complete_task"
        if job.agent.is_coding_cli
        else f"run `punchlist done {job.task.id} --no-test WHY`"
    )
    asked = (
        "If you change source, add or change a test that passes with your work and fails without it. It is run "
        "with your source changes undone, and with each function that you changed emptied, so assert on results.\n"
        f"If no test can show the work, as for a refactoring, {excuse} with the reason."
    )
    return (
        f"{f'This task needs no new test: {job.task.no_test}' if job.task.no_test else asked}\n"
        "Every test that passes now must still run and pass. If your task is only to write tests for code that "
        "does not exist yet, mark them as expected to fail."
    )


def _rework(sent_back: Rework) -> str:
    submission = sent_back.submission
    commit = (submission.commit or "")[:12]
    if submission.state == SubmissionState.REJECTED:
        place = "That work has not landed. It is in your folder: change it, or undo it."
    elif submission.state == SubmissionState.REVERTED:
        place = f"That work had landed as {commit}, and was reverted, so your folder does not have it."
    elif commit:
        place = f"That work has landed on {submission.branch} as {commit}. Mend it with further changes."
    else:
        place = "That attempt changed nothing."
    parts = (
        f"{submission.judge} says: {submission.rejection}",
        task_text.comment_list(sent_back.comments)[-_BRIEF_LIMIT:],
        f"{place} Offering the same work again counts as a failed attempt.",
    )
    return "\n".join(filter(None, parts))


def _stages(table: list[Route]) -> str:
    if not any(route.status for route in table):
        return ""
    lines = ["A task's status decides who works on it next. The first row that matches counts:"]
    for route in table:
        tags = f", with tags {route.tags}" if route.tags else ""
        then = f", then {route.next}" if route.next else ""
        lines.append(f"- {route.status or 'any status'}{tags}: {route.agent}{then}")
    return "\n".join(lines)


def _ending(job: RunContext, instruction: str) -> str:
    agent, route = job.agent, job.candidate.route
    if job.candidate.errand:
        asked = "Do only what you are asked" if instruction else "Review the work that was done"
        return f"{asked}, and end with your answer. It is added to the task's notes."
    tools = _CORE_TOOLS if agent.is_coding_cli else _COMMANDS if agent.command else _TABLE_TOOLS
    moves = Moves(*(move.format(id=job.task.id) for move in tools))
    lines = ["The task is claimed for you. Work on it alone, and stop once you have moved it on."]
    if route and route.next and state_of(route.next) != "done":
        lines.append(f"- When this stage's work is done, just end: the task moves on to {route.next}.")
    else:
        lines.append(f"- If the whole task is finished: {moves.finish}. Its check, if any, must then pass.")
        lines += ["  Only saying that you are done counts as a failed attempt."] * agent.is_model
    lines += [
        f"- To hand it to another stage: {moves.hand_over}",
        f"- To ask a person: {moves.ask}",
        "  If the task is unclear, or cannot be done honestly, stopping to ask is a good outcome.",
        *[f"- If it is too large for one run, split it into subtasks: {moves.split}"] * bool(moves.split),
        *["  Split before you edit: subtasks start without your changes."]
        * bool(moves.split and job.run.lands),
        f"- To record follow-up work that you notice: {moves.follow_up}. Do not make this task wait for it.",
        *[_SANDBOXED] * (agent.preset == "codex" and bool(job.run.lands)),
        "Do not weaken tests to make a check pass: no skipping, deleting or loosening them, and no changing how they",
        "are run. If a test is wrong, say so and ask.",
    ]
    return "\n".join(lines)
