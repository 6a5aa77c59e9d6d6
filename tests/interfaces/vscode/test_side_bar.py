from playwright.sync_api import expect

from support.agents import agent
from support.boards import row
from support.held_work import dispatch, hold_work


def test_a_person_answers_retries_stops_and_reviews_from_the_side_bar(project, editor, trusting):
    tracker = hold_work(project)
    sleeper = agent(project, "sleeper", "print('Reading the lexer', flush=True); wait_for('never')")
    project.write("punchlist.toml", project.read("punchlist.toml") + sleeper)
    project.commit()
    tracker.add_many(
        [
            {"title": "logo", "priority": 1},
            {"title": "deploy", "status": "failed"},
            {"title": "slow", "tags": "slow"},
            {"title": "release", "blocked_by": "logo"},
            {"title": "notes", "parent": "release"},
            {"title": "fax", "status": "cancelled"},
        ]
    )
    tracker.block("logo", "Round or $(square)?")
    running = project.start("dispatch", "--agent", "sleeper", "--tags", "slow", "--worktrees")
    editor.open(trusting).status.get_by_text("0/7 done").click()
    expect(editor.row("release")).to_contain_text("waits for logo")
    expect(editor.row("Cancelled")).to_be_visible()

    editor.press("slow", "Open the Log")
    expect(editor.text).to_contain_text("Reading the lexer")
    editor.row("parser").hover()
    editor.photograph("side bar")
    editor.press("slow", "Stop the Run")
    editor.enter("Stop: slow", "wrong approach")
    expect(editor.text).to_contain_text("Ended: stopped")
    running.communicate()
    assert "wrong approach" in tracker.get("slow").blocked_reason

    # A press while the tree is redrawn does nothing, so each waits for the change before it to show.
    expect(editor.row("slow")).to_contain_text("wrong approach")
    editor.press("logo", "Answer")
    expect(editor.input_box).to_contain_text("(square)?")
    tracker.reopen("logo")
    tracker.block("logo", "Red or blue?")
    expect(editor.row("logo")).to_contain_text("Red or blue?")
    editor.enter("Round or", "Round")
    editor.enter("Red or blue?", "Red")
    expect(editor.row("logo")).not_to_contain_text("question")
    assert tracker.get("logo").notes.split() == ["Asked:", "Red", "or", "blue?", "Answer:", "Red"]
    tracker.block("logo", "It begins.\nThe middle matters.\nIt ends.")
    expect(editor.row("logo")).to_contain_text("It begins.")
    editor.press("logo", "Answer")
    expect(editor.text).to_contain_text("The middle matters.")
    editor.enter("in the tab", "Yes")
    expect(editor.row("logo")).not_to_contain_text("question")
    editor.press("deploy", "Try Again")
    expect(editor.row("deploy")).not_to_contain_text("failed")
    assert tracker.get("deploy").ready
    editor.press("found", "Reject")
    editor.enter("Reject: found", "")
    editor.enter("Say why", "Not now")
    expect(editor.row("found")).to_be_hidden()
    assert tracker.get("found").state == "cancelled"

    editor.press("parser", "Approve", times=2)
    expect(editor.text).to_contain_text("Acceptance: Reads every file")
    expect(editor.toasts).to_contain_text("Approve it?")
    assert tracker.submission("parser").state == "review"
    for title in ("logo", "deploy"):
        tracker.block(title, "Later")
    tracker.reject("parser", "Once more")
    dispatch(project)
    editor.page.locator(".editor-actions").get_by_role("button", name="Approve").click()
    expect(editor.toasts).to_contain_text("is not the commit")
    assert tracker.submission("parser").state == "review"
    editor.press("parser", "Open the Diff")
    expect(editor.text).to_contain_text(tracker.submission("parser").head[:12])
    editor.press("parser", "Approve")
    expect(editor.status).to_contain_text("1/6 done")
    expect(editor.text).to_have_count(0)  # the diff's tab is closed last
    expect(editor.notifications()).to_contain_text("Landed T-")
    assert tracker.get("parser").state == "done"


def test_broken_settings_are_named_and_a_boards_tab_stays_safe_to_save(project, tracker, editor, trusting):
    tracker.add_many([{"title": "tagged", "tags": "ui"}, {"title": "ui"}])
    project.configure("bord = true")
    settings = {"files.autoSave": "off", "editor.suggestOnTriggerCharacters": False}
    editor.open(trusting, settings).page.get_by_role("tab", name="Punchlist").click()
    expect(editor.side_bar).to_contain_text("'bord' is not a setting")
    expect(editor.side_bar).not_to_contain_text("no tasks yet")
    project.configure("")
    project.run("pause")
    expect(editor.status).to_contain_text("dispatch paused")

    editor.row("ui").click()
    expect(editor.status).to_contain_text(
        f"Ln {project.read().splitlines().index(row(project.read(), 'ui')) + 1},"
    )
    editor.text.get_by_text("ui").last.click()
    editor.page.keyboard.press("End")
    editor.page.keyboard.insert_text("\n| typed |")
    expect(editor.page.locator(".tab.dirty")).to_be_visible()
    editor.configure(settings | {"agentTaskTools.storageFolder": ".tasks"})
    expect(editor.page.locator(".breadcrumbs-control")).to_contain_text(".tasks")
    expect(editor.page.locator(".tabs-container .tab", has_text="AGENT_TASKS")).to_have_count(1)
    expect(editor.text).to_contain_text("| typed |")

    project.run("done", "tagged")
    editor.text.click()
    editor.page.keyboard.press("Control+s")
    expect(editor.status).to_contain_text("1/3 done")
    expect(editor.page.get_by_text("Failed to save")).to_have_count(0)
    assert not project.board.exists()
