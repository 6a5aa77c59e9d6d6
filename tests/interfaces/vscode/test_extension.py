import contextlib
import json
import re
import threading

from playwright.sync_api import expect

from support.boards import edit, row
from support.project import PUNCHLIST, Project, eventually, python_command, titles
from support.scripted_model import Call, steps


def sub_agents(project, *names):
    for name in names:
        project.write(
            f".github/agents/{name}.agent.md", f"---\nname: {name}\ndescription: x\n---\nYou are {name}.\n"
        )


def task_in(asked):
    return re.search(r"# Task (T-\w{6})", asked.text)[1]


def moving(status):
    return lambda asked: (
        "Moved." if asked.turn else Call("updateTask", {"taskName": task_in(asked), "status": status})
    )


def test_the_prompt_reaches_the_chat_and_each_tool_works_on_the_real_board(project, model, editor, trusting):
    project.write("src/main.ts", "")
    model.script = steps(
        Call("loadFileNameAsTask", {"regex": r"\.ts$", "tags": "code"}),
        Call("createTasks", {"tasks": [{"taskName": "docs"}, {"taskName": "spare"}]}),
        Call("getTasks", {"tags": "code", "newStatus": "in-progress"}),
        Call("updateTask", {"taskName": "src/main.ts", "status": "done"}),
        Call("bulkUpdateTasks", {"taskName": ".", "currentStatus": "pending", "message": "later"}),
        Call("updateTask", {"taskName": "absent"}),
        Call("searchTasks", {"query": "later"}),
        Call("deleteTask", {"taskName": "spare"}),
        "All seven were called.",
    )
    editor.open(trusting, {"agentTaskTools.storageFolder": ".tasks"}).say("/AgentTask plan the work")
    expect(editor.reply).to_contain_text("Delete tasks?")
    assert "`spare`" in project.read(".tasks/AGENT_TASKS.md")
    editor.reply.get_by_role("button", name="Allow").first.click()
    expect(editor.reply).to_contain_text("All seven were called.")

    assert "That is atomic" in model.asked[0].text
    *_, refusal, found, deleted = (
        m["content"] for m in json.loads(model.asked[-1].text)["messages"] if m["role"] == "tool"
    )
    assert ("not_found" in refusal, len(json.loads(found)), deleted) == (True, 2, "Deleted 1 task.")
    board = project.read(".tasks/AGENT_TASKS.md")
    assert ("done" in row(board, "src/main.ts"), "later" in row(board, "docs"), "spare" in board) == (
        True,
        True,
        False,
    )
    project.run("add", "from the command line")
    assert "from the command line" in project.read(".tasks/AGENT_TASKS.md")

    def has_core_tools():
        """VS Code starts an MCP server for a request only if it knew of the server by then."""
        model.script = steps(said := f"Reply {len(model.asked)}.")
        editor.say("Go on")
        expect(editor.reply).to_contain_text(said)
        return any(name.endswith("claim_task") for name in model.asked[-1].tools)

    eventually(has_core_tools, 90)


def test_without_a_request_routes_carry_a_task_through_sub_agents_and_a_command(
    project, tracker, model, editor, trusting
):
    sub_agents(project, "plan", "coder")
    project.configure(f"[agents.terminal]\ncommand = {python_command('-V')}")
    for agent, status in (
        ("plan", "planning"),
        ("coder", "coding"),
        ("terminal", "testing"),
        ("ghost", "haunted"),
    ):
        project.run("route", "add", agent, "--status", status)
    tracker.add_many(
        [{"title": "**search** <b>", "status": "planning"}, {"title": "lost", "status": "haunted"}]
    )
    model.script = lambda asked: moving("coding" if "You are plan." in asked.text else "testing")(asked)
    editor.open(trusting, {"agentTask.dispatchTaskMaxRetries": 1}).say("@AgentTask")
    expect(editor.reply).to_contain_text("1 done, 1 failed")
    expect(editor.reply).to_contain_text("**search** <b> (to testing)")
    expect(editor.reply.locator("blockquote").first).to_contain_text("Moved.")
    expect(editor.reply.locator("code", has_text="punchlist reopen T-")).to_be_visible()
    assert "`" not in editor.reply.inner_text()
    runs = {task.title: project.json("show", task.id)["runs"] for task in tracker.list()}
    assert [run["agent"] for run in runs["**search** <b>"]] == ["plan", "coder", "terminal"]
    assert [run["outcome"] for run in runs["lost"]] == ["retry", "failed"]
    assert "'ghost' not found" in tracker.get("lost").blocked_reason


def test_a_request_lists_or_dispatches_within_the_settings_and_stop_releases(
    project, tracker, model, editor, trusting
):
    sub_agents(project, "Explore")
    tracker.add_many([*({"title": f"page {n}", "tags": "frontend"} for n in range(4)), {"title": "api"}])
    filters = dict.fromkeys(("name", "status", "message"), "") | {"tags": "frontend", "all_tasks": False}
    filters |= {"agent": "Explore", "instruction": "Look for holes"}
    go = threading.Event()

    def script(asked):
        if "Turn a request" in asked.text:
            return json.dumps(filters | {"action": "list" if "find the" in asked.text else "dispatch"})
        go.wait(120)
        return "No holes."

    model.script = script
    editor.open(trusting, {"agentTask.dispatchConcurrency": 2}).say("@AgentTask find the frontend tasks")
    expect(editor.reply).to_contain_text("4 found")

    editor.say("@AgentTask have Explore review the frontend")
    eventually(lambda: sum("You are Explore" in asked.text for asked in model.asked) == 2)
    expect(editor.reply).to_contain_text("page 1 (Explore, attempt 1)")
    assert titles(tracker.list("active")) == ["page 0", "page 1"]
    editor.page.locator(".interactive-input-part .codicon-stop-circle").click()
    expect(editor.toasts).to_contain_text("Stopped. Released 2 tasks")
    assert len(tracker.list("ready")) == 5
    editor.command("Notifications: Clear All Notifications")

    project.run("pause")
    editor.say("@AgentTask have Explore review the frontend")
    editor.reply.get_by_role("button", name="Resume Dispatch").click()
    eventually(lambda: len(tracker.list("active")) == 2)
    go.set()
    expect(editor.reply).to_contain_text("4 answered")
    assert [task.notes for task in tracker.list()] == ["Explore: No holes."] * 4 + [""]


def test_the_retry_budget_holds_and_minus_one_is_unlimited(project, tracker, model, editor, trusting):
    sub_agents(project, "idle")
    project.run("route", "add", "idle")
    tracker.add_many({"title": str(number)} for number in range(5))
    model.script = lambda _: "Done!"
    limits = {"Concurrency": -1, "TaskMaxRetries": -1, "TotalMaxRetries": 2}
    editor.open(trusting, {f"agentTask.dispatch{name}": value for name, value in limits.items()}).say(
        "@AgentTask"
    )
    expect(editor.reply).to_contain_text("7 runs, 2 retries")
    assert [event.action for event in tracker.history() if event.action.startswith("run_")][:4] == [
        "run_started"
    ] * 4


def open_row(editor, project, title):
    """Click the task in the tree, again if the tree was being drawn anew, and give the line that opens."""
    line = project.read().split("\n").index(row(project.read(), title)) + 1

    def click():
        editor.row(title).click(position={"x": 60, "y": 10})
        editor.page.wait_for_timeout(1_000)
        return f"Ln {line}," in editor.status.inner_text()

    eventually(click, 90)
    return line


def test_an_installed_engine_feeds_the_tree_the_count_and_diagnostics_and_is_restarted(
    project, tracker, editor, trusting
):
    tracker.add_many([{"title": "lexer"}, {"title": "parser", "blocked_by": "lexer"}, {"title": "logo"}])
    editor.open(trusting, {"punchlist.path": ""})
    expect(editor.page.get_by_role("button", name="Install", exact=True)).to_be_visible()
    editor.page.get_by_role("tab", name="Punchlist").click()
    expect(editor.side_bar).to_contain_text("engine, a Python program, is not installed")
    editor.row("Install a private copy").click()
    expect(editor.status).to_contain_text("0/3 done")
    (engine,) = editor.engines()
    assert "globalStorage" in " ".join(engine.cmdline())
    engine.kill()

    tracker.complete("lexer")
    tracker.block("logo", "Round or square?")
    expect(editor.status).to_contain_text("1/3 done, 1 for you")
    line = open_row(editor, project, "parser")
    edit(project, "parser", "Priority", "soon")
    editor.command("View: Toggle Problems")
    expect(editor.page.locator(".markers-panel")).to_contain_text(re.compile(f"not a priority.*Ln {line},"))

    editor.photograph("tree and diagnostics")

    editor.command("Terminal: Create New Terminal")
    expect(editor.page.locator(".terminal-wrapper.active textarea")).to_be_focused()
    editor.page.keyboard.type("punchlist add 'from the terminal'\n")
    expect(editor.status).to_contain_text("1/4 done")

    editor.configure({"punchlist.path": "/no/such/program"})
    expect(editor.side_bar).to_contain_text("/no/such/program ENOENT. Check the setting punchlist.path")
    expect(editor.side_bar).not_to_contain_text("no tasks yet")


def test_each_root_has_its_own_tasks_and_agents_use_the_chosen_one(project, model, editor, trusting):
    with Project(project.root.parent / "second") as second:
        project.run("add", "in the first")
        second.run("add", "in the second")
        folders = [{"path": str(root)} for root in (project.root, second.root)]
        both = project.write(
            "../both.code-workspace",
            json.dumps({"folders": folders, "settings": {"punchlist.path": PUNCHLIST}}),
        )
        editor.open(trusting, workspace=both.resolve())
        with contextlib.suppress(AssertionError):
            expect(editor.status).to_contain_text("0/2 done", timeout=20_000)
        if editor.page.get_by_text("You have not yet added a folder").is_visible():
            editor.page.reload()  # on a busy machine, code-server can start before it has read the workspace
        editor.status.get_by_text("0/2 done").click()
        editor.command("Punchlist: Choose the Folder for Agents")
        editor.enter("second", "second")  # by keyboard, since the first row's tooltip can cover it
        expect(editor.page.get_by_role("treeitem", name="second/AGENT_TASKS")).to_contain_text(
            "agents work here"
        )
        model.script = steps(Call("createTasks", {"tasks": [{"taskName": "new"}]}), "Added.")
        editor.say("add a task")
        expect(editor.status).to_contain_text("0/3 done")
        assert titles(second.tracker().list()) == ["new", "in the second"]


def test_nothing_runs_until_the_workspace_is_trusted(project, tracker, editor, wary):
    tracker.add("a")
    editor.open(wary).page.get_by_role("button", name="No, I don't trust").click()
    expect(editor.status).to_contain_text("Restricted Mode")
    editor.command("Workspaces: Manage Workspace Trust")
    trust = editor.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust").first
    expect(trust).to_be_visible()
    assert editor.engines() == []
    trust.click()
    expect(editor.status).to_contain_text("0/1 done")


def test_an_open_board_shows_each_write_and_a_row_typed_slowly_under_auto_save_is_one_task(
    project, tracker, editor, trusting
):
    editor.open(
        trusting,
        {"files.autoSave": "afterDelay", "files.autoSaveDelay": 300, "editor.quickSuggestions": False},
    )
    editor.page.get_by_role("tab", name="Punchlist").click()
    editor.side_bar.locator(".welcome-view").get_by_role("button", name="Open the Board").click()
    expect(editor.text).to_contain_text("Task Name")
    tracker.add("lexer")
    for message in ("first", "second", "third"):
        tracker.edit("lexer", message=message)
        expect(editor.text).to_contain_text(message)
    editor.page.locator(".editor-instance .view-line", has_text="lexer").click()
    editor.page.keyboard.press("End")
    editor.page.keyboard.press("Enter")

    before, typed = project.read(), ""
    for piece in ("| Gift", " cards |", " hi", "gh | pend", "ing |", " ui |"):
        editor.page.keyboard.type(piece, delay=40)
        typed += piece
        eventually(lambda typed=typed: typed in project.read())
        editor.page.wait_for_timeout(1_000)  # the pause in which the engine reads the save
    assert project.read().replace(f"{typed}\n", "") == before
    expect(editor.status).to_contain_text("0/2 done")
    task = tracker.get("Gift cards")
    assert (task.priority, task.status, task.tags, len(tracker.list())) == (1, "pending", ("ui",), 2)

    editor.page.keyboard.press("Enter")
    editor.page.keyboard.type("| Write docs | lo", delay=40)
    editor.command("View: Toggle Problems")
    expect(editor.page.locator(".markers-panel")).to_contain_text("not a priority")  # after the pause
    editor.command("View: Focus First Editor Group")
    editor.page.keyboard.type("w |", delay=40)
    expect(editor.page.locator(".markers-panel")).to_contain_text("No problems")
    assert (tracker.get("Write docs").priority, len(tracker.list())) == (3, 3)

    editor.page.keyboard.press("Enter")
    for number, piece in enumerate(("| Bu", "sy", " night |")):
        editor.page.keyboard.type(piece)
        tracker.edit("lexer", message=f"write {number}")
        eventually(lambda piece=piece: piece in project.read())
    expect(editor.status).to_contain_text("0/4 done")
    assert (tracker.get("lexer").message, tracker.get("Busy night").ready) == ("write 2", True)
    expect(editor.page.get_by_text("Failed to save")).to_have_count(0)

    editor.page.keyboard.press("Enter")
    for number, piece in enumerate(("| Fix the lo", "gin | 1 | pending | | It ", "is ", "slow |")):
        editor.page.keyboard.type(piece)
        eventually(lambda piece=piece: piece in project.read())
        tracker.edit("lexer", message=f"above {number}")
        expect(editor.text).to_contain_text(f"above {number}")  # so the tab has reloaded, around the cursor
        expect(editor.page.locator("[id='status.editor.selection']")).to_contain_text("Ln 14,")
    eventually(
        lambda: [task.title for task in tracker.list() if task.message == "It is slow"] == ["Fix the login"]
    )
    assert len(tracker.list()) == 5
