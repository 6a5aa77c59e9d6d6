from support.agents import agent
from support.screens import opened, piloted


@piloted
async def test_a_run_is_watched_interrupted_and_stopped_and_dispatch_is_paused(project, tracker):
    body = "print('tabs [/b]' if 'zz' in prompt else 'spaces', flush=True); time.sleep(600)"
    project.configure(agent(project, "dev", body))
    tracker.add("a")
    dispatcher = project.start("dispatch", "--agent", "dev")
    async with opened(project) as screen:
        await screen.shows("dev  spaces")
        await screen.fill("M", "zz")
        await screen.shows("dev  tabs [/b]", without="Esc closes")
        assert any("dev is interrupted" in each.message for each in screen.app._notifications)
        await screen.press("z")
        await screen.shows("PAUSED by person")
        await screen.press("z")
        await screen.shows("1 active", without="PAUSED")
        await screen.fill("s")
        await screen.shows("0 active", without="dev  tabs")
    assert (dispatcher.wait(), tracker.get("a").state) == (0, "blocked")


@piloted
async def test_an_answer_is_for_the_question_that_was_shown(project, tracker):
    tracker.add("a", status="blocked", blocked_reason="Use tabs?")
    async with opened(project) as screen:
        await screen.press("5")
        await screen.shows("Enter: answer")
        await screen.press("enter")
        await screen.shows("Reopen a")
        tracker.reopen("a")
        tracker.block("a", "Drop the database?")
        await screen.press("y", "enter")
        await screen.shows("has changed meanwhile")
    assert tracker.get("a").state == "blocked"
