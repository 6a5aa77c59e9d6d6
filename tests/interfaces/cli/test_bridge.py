"""The process behind the VS Code extension. `make test-vscode` drives it from the editor."""

import json
import subprocess

import pytest

from support.agents import agent
from support.boards import edit
from support.held_work import hold_work


class Bridge:
    def __init__(self, project):
        self._process = project.start("bridge", "--as", "ann", stdin=subprocess.PIPE)
        self.news = []

    def _read(self):
        return json.loads(self._process.stdout.readline())

    def send(self, method, params, **more):
        print(json.dumps({"method": method, "params": params, **more}), file=self._process.stdin, flush=True)

    def heard(self, field):
        """The next news that has this field."""
        while not (news := self._read()["params"]).get(field):
            pass
        return news

    def call(self, method, **params):
        self.send(method, params, id=1)
        return self.reply()

    def reply(self):
        while "id" not in (message := self._read()):
            self.news.append(message["params"])
        return message

    def on(self, method, key, **params):
        return self.call(method, board="AGENT_TASKS", key=key, **params)

    def rows(self):
        """By group and title."""
        self.call("hello", storage=None)
        while not (overviews := [news for news in self.news if "boards" in news]):
            self.news.append(self._read()["params"])
        groups = overviews[0]["boards"][0]["groups"]
        return {(group["label"], task["title"]): task for group in groups for task in group["tasks"]}


def test_changing_the_storage_setting_moves_every_board(project):
    project.run("add", "a")
    project.run("add", "b", "--workspace", "frontend")
    assert Bridge(project).call("storage", storage=".tasks") == {"id": 1, "result": None}
    assert not list(project.root.glob("*.md"))
    project.run("add", "c", "--workspace", "frontend")
    assert "`a`" in project.read(".tasks/AGENT_TASKS.md")
    assert "`c`" in project.read(".tasks/frontend.md")


def test_a_bad_setting_of_the_editors_is_named_and_changes_nothing(project, tracker):
    tracker.add("a")
    project.write("notes.txt", "")
    bridge = Bridge(project)
    for name, setting in (("concurrency", "Concurrency"), ("task_retries", "TaskMaxRetries")):
        for value in (-2, 1.5, "three", None):
            error = bridge.call("dispatch", run=1, answer=None, limits={name: value})["error"]
            assert error.startswith(f"The editor's setting agentTask.dispatch{setting} must be"), error
    for storage in ("notes.txt", "notes.txt/tasks", "../out", "/tmp", 0, ["a"], "a\0"):
        error = bridge.call("storage", storage=storage)["error"]
        assert error.startswith("The editor's setting agentTaskTools.storageFolder must"), error
    assert (project.read("punchlist.toml"), project.board.exists()) == ("", True)


def test_rows_show_priority_subtasks_what_they_wait_for_and_their_actions(project, tracker):
    tracker.add_many(
        [
            {"title": "lexer", "priority": 0},
            {"title": "parser", "blocked_by": "lexer"},
            {"title": "grammar", "parent": "parser"},
            {"title": "fax"},
            {"title": "modem", "blocked_by": "fax"},
        ]
    )
    tracker.cancel("fax")
    edit(project, "lexer", "Priority", "soon")
    bridge = Bridge(project)
    rows = bridge.rows()
    assert rows["Ready", "lexer"]["about"] == "P0"
    assert rows["Waiting", "parser"]["about"] == "P2 · waits for lexer · 0 of 1 done"
    assert rows["Waiting", "grammar"]["about"] == "P2 · waits with its parent · in parser"
    assert rows["Waiting", "grammar"]["parent"] == rows["Waiting", "parser"]["id"]
    for place, action in (
        (("Needs you", "The board"), "dismiss"),
        (("Needs you", "modem"), "stopWaiting"),
        (("Cancelled", "fax"), "retry"),
    ):
        assert action in rows[place]["actions"]
        assert "result" in bridge.on("act", rows[place]["key"], action=action)
    assert (tracker.get("modem").ready, tracker.get("fax").ready) == (True, True)
    assert project.json("status")["needs_you"] == []
    assert "has no log" in bridge.on("log", "fax")["error"]


@pytest.mark.parametrize("namesake", [False, True])
def test_a_row_is_found_by_its_task_whatever_else_has_that_text(project, tracker, namesake):
    tagged = tracker.add("tagged", tags="ui", message="`ui`")
    if namesake:
        tracker.add("ui", parent=tagged.id)
    tasks = [tracker.add("ui", message="first"), tracker.add("a | `b`", message="second")]
    bridge, text = Bridge(project), "Unsaved words on `ui`\n\n" + project.read()
    for task in tasks:
        assert task.message in text.split("\n")[bridge.on("row", task.id, text=text)["result"] - 1]


def test_an_approval_is_the_persons_and_is_bound_to_the_head_that_was_shown(project):
    tracker, bridge = hold_work(project), Bridge(project)
    shown = bridge.on("diff", "parser")["result"]
    assert "+Be quick." in shown["text"]
    for head in ("", "0" * 40):
        assert "is not the commit" in bridge.on("act", "parser", action="approve", head=head)["error"]
        assert (
            "is not the commit" in bridge.on("act", "parser", action="reject", head=head, text="No")["error"]
        )
    assert bridge.on("act", "parser", action="approve", head=shown["head"])["result"].startswith("Landed")
    assert [event.actor for event in tracker.history() if event.action == "approved"] == ["ann"]
    assert bridge.on("diff", "parser")["result"]["head"] is None


def test_an_action_is_for_the_row_that_was_shown(project, tracker):
    tracker.add("a", status="blocked", blocked_reason="Background. " * 120 + "Use tabs?")
    bridge = Bridge(project)
    row = bridge.rows()["Needs you", "a"]
    assert row["text"] == "Background. " * 120 + "Use tabs?"

    def answer(text):
        return bridge.on("act", "a", action="answer", stamp=row["stamp"], text=text)["error"]

    assert "Type an answer" in answer("  ")
    tracker.reopen("a")
    tracker.block("a", "Drop the database?")
    assert "Drop the database?" in answer("Yes")
    tracker.reopen("a")
    tracker.complete("a")
    assert "has changed meanwhile" in answer("Yes")
    assert tracker.get("a").state == "done"


def test_a_rejection_of_waiting_work_is_refused_once_it_has_landed(project):
    tracker, bridge = hold_work(project), Bridge(project)
    head = bridge.on("diff", "parser")["result"]["head"]
    project.run("approve", "parser")
    assert "landed meanwhile" in bridge.on("act", "parser", action="reject", head=head, text="No")["error"]
    assert tracker.get("parser").state == "done"


def test_the_chat_gets_a_command_agents_last_words_once(project, tracker):
    project.configure(agent(project, "coder", "print('I split the lexer.')"))
    project.run("route", "add", "coder")
    tracker.add("a")
    bridge = Bridge(project)
    assert bridge.call("dispatch", run=1, answer=None, limits={})["result"][0].startswith("1 done")
    assert [news["words"] for news in bridge.news if news.get("words")] == ["I split the lexer."]


def test_a_sub_agents_words_reach_the_chat_and_stop_says_what_it_released(project, tracker):
    project.run("route", "add", "Explore")
    tracker.add("a")
    bridge = Bridge(project)
    bridge.send("dispatch", {"run": 1, "answer": None, "limits": {}}, id=1)
    bridge.send("agentEnded", {"job": bridge.heard("job")["job"], "text": "No holes.", "failed": False})
    assert bridge.heard("words")["words"] == "No holes."
    assert bridge.heard("job")["agent"] == "Explore"
    bridge.send("stop", {"run": 1})
    assert bridge.reply()["result"][0] == "Stopped. Released 1 task for the next dispatch."
    assert tracker.get("a").ready


def test_the_chat_holds_a_configured_agents_work_and_runs_its_rework(project, tracker):
    writes = agent(project, "coder", "Path('work').write_text(str('Again' in prompt))")
    project.configure('[review]\nwhen = "always"\n' + writes)
    project.run("route", "add", "Explore", "--status", "planning", "--next", "pending")
    project.run("route", "add", "coder")
    tracker.add("a", status="planning")
    project.commit()
    bridge = Bridge(project)
    bridge.send("dispatch", {"run": 1, "answer": None, "limits": {}}, id=1)
    job = bridge.heard("job")["job"]
    bridge.call("tool", name="updateTask", arguments={"taskName": "a", "status": "pending"})
    bridge.send("agentEnded", {"job": job, "text": "Planned.", "failed": False})
    assert "1 to review" in bridge.reply()["result"][0]
    tracker.reject("a", "Again")
    assert "1 to review" in bridge.call("dispatch", run=2, answer=None, limits={})["result"][0]
    shown = bridge.on("diff", "a")["result"]["text"]
    assert "asked for: Again" in shown and "+True" in shown
    assert bridge.rows()["Needs you", "a"]["about"] == "P2 · review · no_code · rework"
    assert not (project.root / "work").exists()


def test_a_cell_that_is_not_taken_stays_as_typed_and_its_notice_goes_once_it_is_mended(project, tracker):
    tracker.add("a")
    before, bridge = project.read(), Bridge(project)
    edit(project, "a", "Priority", "soon")
    typed = project.read()
    assert ("Needs you", "The board") in bridge.rows()
    assert project.read() == typed
    project.write("AGENT_TASKS.md", before)
    while bridge.heard("boards")["boards"][0]["notices"]:
        pass
    assert project.json("status")["needs_you"] == []
