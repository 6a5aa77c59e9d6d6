"""Reading a diff in the terminal UI, and approving or rejecting it there."""

import asyncio

import pytest

from punchlist.tasks.queries import VIEW_NAMES
from support.agents import folder
from support.held_work import dispatch, hold_work
from support.project import eventually
from support.screens import opened, piloted


@pytest.fixture
def held(project):
    return hold_work(project)


async def open_work(screen):
    await screen.shows("to review", "to approve")
    await screen.press("D")
    await screen.shows("a approve  r reject")


@piloted
async def test_work_is_read_with_its_flags_and_the_screen_lives_while_it_lands(project, held):
    (folder(project) / "hold").touch()
    project.write("mine", "The tip has moved, so the check must run again.\n")
    project.commit()
    project.git("branch", "-f", "punchlist/landed", "HEAD")
    async with opened(project) as screen:
        await screen.press("5")
        await screen.shows("Enter: read the diff", "new_task")
        await screen.press("enter")
        await screen.shows("sensitive: It changes", "Acceptance: Reads every file", "+Be quick.")
        await screen.press("n", "n")
        await screen.shows("+[bold]work")
        await screen.press("a")
        await asyncio.to_thread(eventually, (folder(project) / "checking").exists)
        await screen.press("1")
        await screen.fill("a", "meanwhile")
        await screen.shows("meanwhile", "0 of 3 done", without="Esc closes")
        (folder(project) / "hold").unlink()
        await screen.shows("1 of 3 done")
    assert held.get("parser").proof.verdict == "checked"


@piloted
async def test_leaving_while_the_queue_runs_keeps_the_approval(project, held):
    (folder(project) / "hold").touch()
    project.git("branch", "-f", "punchlist/landed", project.commit())
    async with opened(project) as screen:
        await open_work(screen)
        await screen.press("a")
        await asyncio.to_thread(eventually, (folder(project) / "checking").exists)
    assert held.submission("parser").state == "queued"


@piloted
async def test_a_rejection_needs_a_reason_and_no_answer_holds_for_work_that_was_not_shown(project, held):
    async with opened(project) as screen:
        await open_work(screen)
        await screen.fill("r")
        await screen.shows("Say why")
        await screen.press(*"slow", "enter")
        await screen.shows("pending", without="a approve")
        assert held.submission("parser").rejection == "slow"

        await asyncio.to_thread(dispatch, project)
        await open_work(screen)
        held.reject("parser", "Still far too slow")
        await asyncio.to_thread(dispatch, project)
        await screen.fill("r", "no")
        await screen.shows("is not the commit")
        await screen.press("escape", "a")
        await eventually_said(screen, "is not the commit")
    assert held.submission("parser").state == "review"


@piloted
async def test_a_rejection_of_waiting_work_is_refused_once_it_has_landed(project, held):
    async with opened(project) as screen:
        await open_work(screen)
        await asyncio.to_thread(project.run, "approve", "parser")
        await screen.fill("r", "no")
        await screen.shows("landed meanwhile")
    assert held.get("parser").state == "done"


async def eventually_said(screen, text):
    await asyncio.to_thread(
        eventually, lambda: any(text in each.message for each in [*screen.app._notifications])
    )


@piloted
async def test_a_new_task_is_read_and_approved_and_a_task_without_work_says_so(project, held):
    async with opened(project) as screen:
        await screen.shows("to approve")
        await screen.press(*"v" * VIEW_NAMES.index("review"))
        await screen.shows("(2)")
        await screen.press("down", "D")
        await screen.shows("Tidy the lexer", "a approve")
        await screen.press("a")
        await screen.shows("1 ready", "(1)", without="to approve")
        await screen.press(*"v" * (len(VIEW_NAMES) - VIEW_NAMES.index("review")))
        await screen.shows("found", "pending")
        await screen.press("end", "D")
        await screen.shows("has no diff", without="a approve")
        await screen.press("a", "r", "x", "escape")
        await screen.shows("1 ready")
    assert held.get("found").ready
