"""The prompt of one run: of a worker, a tester or a reviewer."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ..landing import acceptance, checker
from ..model import criteria, fields
from ..model.comment import Comment
from ..model.errors import some
from ..model.routing import Route
from ..model.status import state_of
from ..model.submission import SubmissionState
from ..model.task import stage_of
from ..reports import task_text, task_view
from ..reports.task_text import brief
from ..tasks import queries, rework, routes
from ..tasks.queries import Filter
from ..tasks.rework import Rework
from ..workers import runs
from . import reviewer
from .records import RunContext

_FAILURES_SHOWN = 3
_OTHERS_SHOWN = 40
_BRIEF_LIMIT = 200_000  # characters
_CONVENTIONS = ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", ".github/CONTRIBUTING.md", "CONTRIBUTING.rst")
_IN_OWN_SANDBOX = (
    "Here the `punchlist` command and git writes fail: use the tools, and leave your edits uncommitted."
)
_OTHERS_DO = "Other runs do these. Leave their work to them, even where the plan's spec describes it."


class Moves(NamedTuple):
    """How an agent moves its task, with the tools that it has. `say` has a place for an argument's name and value."""

    finish: str
    hand_over: str
    ask: str
    follow_up: str
    split: str = ""
    say: str = ""


_COMMANDS = Moves(
    "exit with 0, or run `punchlist done {id} --note TEXT` to leave a note for those who build on it",
    "punchlist edit {id} --status STAGE --note TEXT",
    "punchlist block {id} QUESTION",
    "punchlist add TITLE",
    "punchlist add TITLE --parent {id} for each part, then exit",
    '`punchlist done {id} --{{option}} "{{value}}"`',
)
_CORE_TOOLS = Moves(
    'call complete_task with task "{id}", a note for those who build on it, and a proof if it has no check',
    'call update_task with task "{id}", the stage as status, and a note',
    'call update_task with task "{id}", status "blocked" and your question as reason',
    "call add_tasks",
    'call add_tasks with parent "{id}" on each part, then release_task',
    '{{name}} "{{value}}" in complete_task',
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
    sections = (
        reviewer.sections(job) if job.candidate.submission else _Prompt(job).sections(instruction, resumed)
    )
    if news:
        interrupted = f"{task_text.news(news)}\nWhat you have done so far is in your folder."
        kept = {"## When you finish": sections["## When you finish"]} if resumed else sections
        sections = {"# You were interrupted": interrupted, **kept}
    return "\n\n".join(f"{heading}\n{body}" for heading, body in sections.items() if body) + "\n"


class _Prompt:
    def __init__(self, job: RunContext) -> None:
        self._job, self._task, self._context = job, job.task, job.context.without_board()
        tools = _CORE_TOOLS if job.agent.is_coding_cli else _COMMANDS if job.agent.command else _TABLE_TOOLS
        self._moves = Moves(*(move.format(id=job.task.id) for move in tools))
        self._view = task_view.show(self._context, job.task.id)
        self._stages = [] if job.candidate.errand else routes.current(self._context)
        self._is_worker = not (job.candidate.errand or job.run.is_tester)

    def sections(self, instruction: str, resumed: bool) -> dict[str, str]:
        job, task, context = self._job, self._task, self._context
        sent_back = rework.of_task(context, task.id) if self._is_worker else None
        comments = [each for each in self._view.comments if not (sent_back and each in sent_back.comments)]
        failures = runs.attempts(context, task, is_tester=job.run.is_tester).failures[-_FAILURES_SHOWN:]
        heading = "# Write the acceptance tests for task" if job.run.is_tester else "# Task"
        return {
            "# The earlier work on this task was sent back": _rework(sent_back) if sent_back else "",
            "# This is a new attempt": "The task is yours again, and this is how it stands."
            if resumed
            else "",
            f"{heading} {task.id}: {task.title}": "\n".join(self._facts())[:_BRIEF_LIMIT],
            **({} if resumed else task_text.plan_section(self._view.details.plan)),
            "## The other tasks": "" if resumed or job.candidate.errand else self._others(),
            "## Your role": "" if resumed else job.agent.instructions,
            "## What you are asked to do": self._testing() if job.run.is_tester else instruction,
            "## Comments": task_text.comment_list(comments)[-_BRIEF_LIMIT:],
            "## Earlier attempts failed": "\n\n".join(fields.tail(failure, 6_000) for failure in failures),
            "## Stages": _stages(self._stages) if self._is_worker else "",
            "## Where you work": self._place(),
            "## Prove your work": "\n".join(self._proving()) if self._is_worker and job.run.lands else "",
            "## When you finish": self._ending(instruction),
        }

    def _say(self, name: str, value: str) -> str:
        return self._moves.say.format(name=name, option=name.replace("_", "-"), value=value)

    def _facts(self) -> list[str]:
        task, details, settings = self._task, self._view.details, self._context.project.settings
        facts = [f"stage: {stage_of(task)}", *brief(details)]
        if details.check in settings.checks:
            facts.append(f"the check runs: {settings.check_named(details.check or '').run}")
        if task.blocked_reason:
            facts.append(f"it stopped because: {task.blocked_reason}")
        if task.proof:
            facts.append(f"proof: {task.proof.summary}")
        for source in queries.by_ids(self._context, [task.found_in] if task.found_in else []):
            facts.append(f"found in the work on: {source.id} {source.title} ({source.status})")
        return facts

    def _others(self) -> str:
        if not self._task.plan:
            return ""
        page = queries.page(self._context, Filter("current", plan=self._task.plan), _OTHERS_SHOWN)
        lines = [
            f"- {each.id} {each.title[:200]}"
            for each in page.tasks
            if each.id != self._task.id and not each.subtasks
        ]
        more = [f"- and {page.total - len(page.tasks):,} more"] if page.total > len(page.tasks) else []
        return "\n".join([_OTHERS_DO, *lines, *more]) if lines else ""

    def _place(self) -> str:
        job = self._job
        lines = [job.about_folder]
        if found := [name for name in _CONVENTIONS if os.path.isfile(os.path.join(job.folder, name))]:
            lines.append(f"Follow the project's conventions, in {' and '.join(found)}.")
        if self._task.stated_paths and job.run.lands and self._is_worker:
            lines.append("Keep to the task's paths. Work that changes any other file waits for a person.")
        if job.site.executor.is_sandbox:
            lines.append(
                "You are in a sandbox, and may run any command. Only the project's files outlast this run."
            )
        return "\n".join(filter(None, lines))

    def _testing(self) -> str:
        return (
            "Another agent will do this task. You write the tests that decide whether it did, from the task's text alone.\n"
            "- Do not do the task. Add test files where the project keeps them, in its style, so that the check runs them.\n"
            "- Test each criterion by the behaviour that the task states, with edge cases. Any right solution must pass.\n"
            "- Assert on results, and name each test for its input and its outcome. Prefer a new file to an old one.\n"
            "- Your tests must fail now, for lack of the work. Do not skip them or mark them as expected to fail.\n"
            "- That agent cannot read them. It sees a failed test's name and assertion, so have those say what is wrong.\n"
            "- If they use a name or a signature that the task does not give, put it in your note, and no expected values."
        )

    def _proving(self) -> list[str]:
        task, project = self._task, self._context.project
        check, lines = project.settings.check_for(task.check), list[str]()
        if check and checker.gives_outcomes(self._context, checker.recipe_of(project, check)):
            lines += (
                [f"This task needs no new test: {task.no_test}"]
                if task.no_test
                else [
                    "If you change source, add or change a test that passes with your work and fails without it. It is run "
                    "with your source changes undone, and with each changed function emptied, so assert on results.",
                    f"If no test can show the work, as for a refactoring, finish with {self._say('no_test', 'WHY')}.",
                ]
            )
            lines.append(
                "Every test that passes now must still run and pass. If your task is only to write tests for code that "
                "does not exist yet, mark them as expected to fail."
            )
        if (tests := acceptance.of_task(self._context, task)) and tests.files:
            lines.append(
                "A tester has written tests from this task, which you cannot read. Your work must pass them. "
                f"Put yours in other files than {some([each.path for each in tests.files])}."
            )
            if tests.note:
                lines.append(f"The tester's note: {tests.note}")
        if items := criteria.items(task.acceptance):
            lines += [
                f"As you finish, name the test that shows each criterion, with {self._say('met', '1: TEST')}. If one is "
                f"not met, say so, with {self._say('unmet', '1: WHY')}: a person then looks, which is better than a guess.",
                *(f"{number}. {text[:300]}" for number, text in enumerate(items, 1)),
            ]
        return lines

    def _ending(self, instruction: str) -> str:
        job, moves, route = self._job, self._moves, self._job.candidate.route
        if job.candidate.errand:
            asked = "Do only what you are asked" if instruction else "Review the work that was done"
            return f"{asked}, and end with your answer. It is added to the task's notes."
        lines = [
            "The task is claimed for you. Work on it alone, claim no other, and stop once you have moved it on."
        ]
        ask = [
            f"- To ask a person: {moves.ask}",
            "  If the task is unclear, or cannot be done honestly, stopping to ask is a good outcome.",
        ]
        if job.run.is_tester:
            done = f"- When the tests are written: finish with {self._say('note', 'THE NAMES THAT YOU ASSUMED')}."
            return "\n".join(
                [
                    *lines,
                    done,
                    f"- If nothing can be tested: finish with {self._say('no_test', 'WHY')}.",
                    *ask,
                ]
            )
        if route and route.next and state_of(route.next) != "done":
            lines.append(f"- When this stage's work is done, just end: the task moves on to {route.next}.")
        else:
            lines.append(
                f"- If the whole task is finished: {moves.finish}. Its check, if any, must then pass."
            )
            if job.agent.is_model:
                lines.append("  Only saying that you are done counts as a failed attempt.")
        if any(each.status for each in self._stages):
            lines.append(f"- To hand it to another stage: {moves.hand_over}")
        lines += ask
        if moves.split:
            lines.append(f"- If it is too large for one run, split it into subtasks: {moves.split}")
        if moves.split and job.run.lands:
            lines.append("  Split before you edit: subtasks start without your changes.")
        lines.append(
            f"- To record follow-up work that you notice: {moves.follow_up}. Do not make this task wait for it."
        )
        if job.agent.preset == "codex" and job.run.lands and not job.site.executor.is_sandbox:
            lines.append(_IN_OWN_SANDBOX)
        lines += [
            "Do not weaken tests to make a check pass: no skipping, deleting or loosening them, and no changing how they",
            "are run. If a test is wrong, say so and ask.",
        ]
        return "\n".join(lines)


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
