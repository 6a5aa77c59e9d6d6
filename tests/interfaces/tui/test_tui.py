import asyncio
import contextlib
import os
import pty
import re
import termios
import threading

import pytest

from punchlist.bootstrap import open_context
from punchlist.interfaces.tui.app import Punchlist
from punchlist.interfaces.tui.detail import DetailView
from punchlist.model.faults import Alert, AlertKind
from punchlist.store.tasks import Tasks
from punchlist.tasks.queries import VIEW_NAMES
from punchlist.workers import alerts
from support.agents import agent, folder
from support.boards import edit
from support.postgres import Server
from support.project import Project, eventually, python_line
from support.screens import opened, piloted


@pytest.fixture
def three(tracker):
    tracker.add("lexer", tags="core", plan="v1")
    tracker.add("parser", blocked_by="lexer", tags="core", description="Reads the grammar")
    tracker.add("manual", tags="docs")
    return tracker


@piloted
async def test_an_empty_project_says_how_to_start_and_a_task_is_added_from_the_keyboard(project, tracker):
    async with opened(project) as screen:
        await screen.shows("Press a to add one")
        for key in "2345":
            await screen.press(key, "down", "right", "enter", "e")
        assert not (project.root / ".punchlist").exists()
        await screen.press("1")
        await screen.fill("a", "quiet task")
        await screen.shows("quiet task", "0 of 1 done", without="Esc closes")
    assert tracker.history()[0].actor == "person"


@piloted
async def test_the_list_has_views_search_tags_and_a_plan_filter(project, three):
    async with opened(project) as screen:
        await screen.shows("parser", "0 of 3 done · 0 active · 2 ready · 1 blocked · 0 stale")
        for key, typed, shown, hidden in (
            ("/", "gramm", "parser", "lexer"),
            ("#", "not core", "manual", "lexer"),
            ("P", "v1", "lexer", "manual"),
        ):
            await screen.fill(key, typed)
            await screen.shows(shown, "1 in current", without=hidden)
            await screen.press("escape")
        await screen.fill("#", "core and")
        await screen.shows("a tag is missing", "core and")
        await screen.press("escape", "v")
        await screen.shows("lexer", "manual", without="parser")


@piloted
async def test_others_changes_show_and_the_cursor_stays_on_its_task(project, three):
    async with opened(project) as screen:
        await screen.shows("manual")
        await screen.press("down")
        project.run("add", "urgent", "-p", "0")
        await screen.shows("urgent")
        edit(project, "lexer", "Status", "coding")
        await screen.shows("coding", f"▌○ {three.get('manual').id}")


@piloted
async def test_detail_says_why_a_task_waits_and_jumps_to_its_neighbours(project, three):
    async with opened(project) as screen:
        await screen.shows("parser")
        await screen.press("end", "enter")
        await screen.shows("waits for", "Reads the grammar", "needs  ○ lexer", "ann added")
        three.complete("lexer", "text:it lexes")
        await screen.press("enter")
        await screen.shows("text: it lexes (attested)", "blocks ○ parser")
        await screen.press("escape")
        await screen.shows("needs  ✓ lexer")


@piloted
async def test_detail_follows_the_running_agents_log(project, tracker):
    talk = "print('first', flush=True); wait_for('go'); print('line\\n' * 40 + 'second', flush=True); wait_for('end')"
    project.configure(agent(project, "w", talk))
    tracker.add("a")
    dispatcher = project.start("dispatch", "--agent", "w")
    async with opened(project) as screen:
        await screen.shows("in-progress")
        await screen.press("enter")
        await screen.shows("first", "running")
        (folder(project) / "go").touch()
        await screen.shows("second")
    (folder(project) / "end").touch()
    assert dispatcher.wait() == 0


@piloted
async def test_the_views_cycle_and_the_graph_and_the_board_can_be_walked(project, three):
    three.claim("manual")
    async with opened(project) as screen:
        await screen.shows("lexer")
        await screen.press("down", "ctrl+shift+t", "t")
        await screen.shows("○ lexer*", "───> · parser*", "critical path")
        await screen.press("right", "t")
        await screen.shows("pending 2", "in-progress 1", "▌· parser")
        await screen.press("right")
        await screen.shows("▌▶ manual")
        await screen.press("?")
        await screen.shows("Ctrl+Shift+T")


@piloted
async def test_changes_go_through_the_tracker_and_a_refusal_keeps_the_form_open(project):
    project.configure(f"[checks]\nfile = {python_line('made.py')}")
    tracker = project.tracker()
    tracker.add("a", check="file", description="two\nlines")
    async with opened(project) as screen:
        await screen.shows("pending")
        await screen.press(*"v" * VIEW_NAMES.index("all"))
        await screen.shows("pending", "(1)")
        await screen.press("+")
        await screen.fill("e", "bc")
        await screen.shows("abc", without="Esc closes")
        assert (tracker.get("abc").priority, tracker.get("abc").description) == (1, "two\nlines")
        for key, typed, status in (("b", "why", "blocked"), ("x", "no", "cancelled"), ("r", "", "pending")):
            await screen.fill(key, typed)
            await screen.shows(without="Esc closes")
            assert tracker.get("abc").status == status
        await screen.fill("d", "my words")
        await screen.shows("is not done", "my words")
        project.write("made.py", "")
        await screen.press("enter")
        await screen.shows("1 of 1 done")
    assert tracker.get("abc").proof.verdict == "checked"


@piloted
async def test_each_thing_that_needs_a_person_has_its_action(project, tracker):
    tracker.add_many({"title": title} for title in ("asks", "fails", "lapses", "decays"))
    tracker.block("asks", "Which colour?")
    tracker.edit("fails", status="failed", blocked_reason="It broke")
    tracker.claim("lapses", lease=0.01)
    tracker.complete("decays", f"file:{project.write('gone', '').name}")
    (project.root / "gone").unlink()
    tracker.verify()
    edit(project, "asks", "Priority", "soon")
    async with opened(project) as screen:
        await screen.press("5")
        await screen.shows("Needs you (5)", "Which colour?", "It broke", "lease of ann", "decayed", "notice")
        for left, typed in zip((4, 3, 2, 1), ("Blue", "", "", ""), strict=True):
            await screen.fill("enter", typed)
            await screen.shows(f"Needs you ({left})", without="Esc closes")
        await screen.fill("enter")
        await screen.shows("Nothing needs you")
    assert len(tracker.list("ready")) == 4
    assert "Answer: Blue" in tracker.get("asks").notes


@piloted
async def test_a_stuck_task_can_stop_waiting_and_a_stopped_agent_is_listed(project, tracker):
    tracker.add_many([{"title": "dropped"}, {"title": "waits", "blocked_by": ["dropped"]}])
    tracker.cancel("dropped")
    with contextlib.closing(open_context(project.root, print)) as context:
        alerts.replace(context, "w1", [Alert(AlertKind.AGENT, "codex", "It is logged out.")])
    async with opened(project) as screen:
        await screen.press("5")
        await screen.shows("Needs you (2)", "It is logged out.", "stuck")
        await screen.press("enter")
        await screen.shows("punchlist dispatch")
        await screen.press("escape")
        await screen.shows("stuck", without="Esc closes")
        await screen.press("down")
        await screen.fill("enter")
        await screen.shows("Needs you (1)", without="Esc closes")
    assert tracker.get("waits").ready


@piloted
async def test_markup_and_escape_codes_show_as_text_in_every_view(project, tracker):
    tracker.add("[/b]\x1b[2J", status="[/i]", blocked_reason="[/u]")
    tracker.block(tracker.add("[/x]", blocked_by="[/b]\x1b[2J").id, "[/b]\x1b[2J")
    async with opened(project) as screen:
        for key in "12345":
            await screen.press(key)
            await screen.shows("[/b]\\x1b[2J")
        await screen.press("b")
        await screen.shows("Block [/x]")


@piloted
async def test_it_works_in_a_session_on_postgres(postgres, tmp_path):
    with postgres.new_project(tmp_path / "shared") as project:
        project.run("add", "backlog")
        async with opened(project, session="chat") as screen:
            project.run("add", "step", "--session", "chat")
            await screen.shows("step", "session:chat", without="backlog")


@piloted
async def test_of_100_000_tasks_only_those_on_screen_are_loaded(project, monkeypatch):
    project.configure("board = false")
    project.tracker().add_many(
        {"title": f"task {n}", "blocked_by": [f"task {n - 1}"] * (n % 1000 > 0)} for n in range(100_000)
    )
    loaded = []
    monkeypatch.setattr(Tasks, "_from_row", lambda *row, read=Tasks._from_row: loaded.append(1) or read(*row))
    async with opened(project) as screen:
        await screen.shows("0 of 100,000 done")
        await screen.press("end")
        await screen.shows("task 99999")
        await screen.press("3")
        await screen.shows("60 of 100,000 tasks, around", "task 99998")
        await screen.press("4")
        await screen.shows("pending 100,000")
    assert len(loaded) < 5_000


@piloted
async def test_it_outlives_its_database(tmp_path):
    with Server() as server, Project(tmp_path) as project:
        project.configure(f'database = "{server.url}?connect_timeout=1"')
        project.run("add", "lexer")
        async with opened(project) as screen:
            await screen.shows("lexer")
            server.crash()
            await screen.press("e", "+")
            await screen.shows("PostgreSQL cannot be used")
            server.start()
            project.run("add", "parser")
            await screen.shows("parser")


def test_it_runs_in_a_real_terminal_without_colour(project, three):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    ui = project.start("tui", env={"TERM": "xterm-256color", "NO_COLOR": "1"}, **streams)
    shown = bytearray()
    for keys, text in ((b"", "manual"), (b"3", "critical path"), (b"q", "\x1b[?1049l")):
        os.write(screen, keys)
        eventually(lambda text=text: shown.extend(os.read(screen, 65536)) or text.encode() in shown)
    assert ui.wait() == 0
    assert all(r == g == b for r, g, b in re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", shown))
    assert "needs a terminal" in project.run("tui", code=1).stderr


@piloted
async def test_a_refresh_that_ends_during_shutdown_touches_no_view(project, three, monkeypatch):
    loading, gone, touched = threading.Event(), threading.Event(), []
    load, show, close_all = DetailView.load, DetailView.show, Punchlist._close_all

    def slow_load(*arguments):
        loading.set()
        gone.wait(60)
        return load(*arguments)

    def noted_show(*arguments):
        touched.append(gone.is_set())
        return show(*arguments)

    async def slow_close(app):
        await close_all(app)
        waiting = threading.Event()
        monkeypatch.setattr(app._feed, "wait", lambda _: (waiting.set(), app._stop.wait(60)))
        gone.set()
        await asyncio.to_thread(eventually, lambda: waiting.is_set() or touched or not app.workers)

    async with opened(project) as screen:
        await screen.shows("lexer")
        monkeypatch.setattr(DetailView, "load", slow_load)
        monkeypatch.setattr(DetailView, "show", noted_show)
        monkeypatch.setattr(Punchlist, "_close_all", slow_close)
        await screen.press("2")
        assert await asyncio.to_thread(loading.wait, 60)
    assert not touched


@piloted
async def test_subtasks_show_under_their_parent_and_the_form_sets_a_parent(project, three):
    parent = three.add("a parent whose title is much too long for its column")
    three.edit("lexer", parent=parent.id)
    async with opened(project) as screen:
        await screen.shows("… (0 of 1)", "└ lexer")
        await screen.press("a")
        await screen.shows("Parent")
        await screen.press("x", *["tab"] * 5, *parent.id, "enter")
        await screen.shows("… (0 of 2)", "├ lexer", "└ x", without="Esc closes")
        await screen.press("home", "enter")
        await screen.shows("part   ○ lexer", "part   ○ x", "0 of 2 done")
        await screen.press("enter")
        await screen.shows("parent · a parent")
        await screen.press("3")
        await screen.shows("lexer · part of a parent", "… (0 of 2)")
