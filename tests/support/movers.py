"""One way to move a task for each interface.

A mover's `moves` has a function for each move that its interface offers. Each takes the task, and gives the code
of the refusal, or None if the move was accepted.
"""

import contextlib
import io
import itertools
import json
import os
import re
import subprocess
import warnings
from functools import partial
from unittest import mock

from anyio.from_thread import start_blocking_portal
from textual.widgets import Input, Label, Static

from punchlist import PunchlistError
from punchlist.interfaces.cli.main import main
from punchlist.interfaces.tui.app import Punchlist
from punchlist.tasks.queries import VIEW_NAMES
from support import boards
from support.agents import agent, folder
from support.internals import context_of
from support.mcp_client import connect
from support.project import eventually

ACTOR = "ann"
REASON = "Which one?"
PROOF = {"kind": "text", "value": "it works"}
PROOF_TEXT = "text:it works"
STATUSES = {
    "set open": "pending",
    "set a stage": "testing",
    "set active": "in-progress",
    "set blocked": "blocked",
    "set done": "done",
    "set cancelled": "cancelled",
}
REFUSED = "refused"  # in place of a code, from an interface that shows only the message


def setting(set_status):
    return {move: partial(set_status, status=status) for move, status in STATUSES.items()}


class Mover(contextlib.ExitStack):
    """Puts a task in the state that a move starts from. On exit it closes the interface."""

    shows_codes = True
    plan = None

    def __init__(self, project, check):
        super().__init__()
        self.project = project
        self.check = check
        self.person, self.rival = project.tracker("pat"), project.tracker("bob")
        self.numbers = itertools.count(1)
        self.task = None

    def __enter__(self):
        try:
            self.moves = self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        # The MCP client would bury a failed assertion in exception groups, so it is not told of one.
        super().__exit__(None, None, None)

    def start(self):
        """Open the interface, and give its moves."""
        raise NotImplementedError

    def offers(self, move, state):
        return move in self.moves

    def add(self, **fields):
        return self.person.add(f"task {next(self.numbers)}", plan=self.plan, check=self.check, **fields)

    def prepare(self, state):
        """A new task in this state. The last one goes, and any claim with it."""
        if self.task:
            self.person.delete(self.task.id, force=True)
        self.task = self.add()
        return self.put(self.task, state)

    def put(self, task, state):
        if state == "active":
            assert self.take(task) is None
        elif state == "taken":
            self.rival.claim(task.id)
        elif state == "blocked":
            self.person.block(task.id, REASON)
        elif state == "done":
            self.person.complete(task.id, PROOF_TEXT)
        elif state == "cancelled":
            self.person.cancel(task.id)
        return self.person.get(task.id)

    def take(self, task):
        return self.moves.get("claim", self.moves.get("set active"))(task)


class CommandLine(Mover):
    def start(self):
        return {
            "claim": partial(self.run, "claim"),
            "release": partial(self.run, "release"),
            "done": lambda task: self.run("done", task, "--proof", PROOF_TEXT),
            "block": lambda task: self.run("block", task, REASON),
            "cancel": partial(self.run, "cancel"),
            "reopen": partial(self.run, "reopen"),
            **setting(lambda task, status: self.run("edit", task, "--status", status)),
        }

    def environment(self):
        return {"PUNCHLIST_ROOT": str(self.project.root), "PUNCHLIST_ACTOR": ACTOR}

    def run(self, command, task, *arguments):
        with (
            mock.patch.dict(os.environ, self.environment()),
            contextlib.redirect_stdout(io.StringIO()) as out,
        ):
            failed = main(["--json", command, task.id, *arguments])
        return json.loads(out.getvalue())["error"]["code"] if failed else None


def code_of(call, task, *arguments, **options):
    try:
        call(task.id, *arguments, **options)
    except PunchlistError as error:
        return error.code
    return None


class Python(Mover):
    def start(self):
        tracker = self.project.tracker(ACTOR)
        return {
            "claim": partial(code_of, tracker.claim),
            "release": partial(code_of, tracker.release),
            "done": partial(code_of, tracker.complete, proof=PROOF_TEXT),
            "block": partial(code_of, tracker.block, reason=REASON),
            "cancel": partial(code_of, tracker.cancel),
            "reopen": partial(code_of, tracker.reopen),
            **setting(partial(code_of, tracker.edit)),
        }


class Tools(Mover):
    """Calls a real server, which has one set of tools."""

    def start(self):
        self.server = self.enter_context(connect(self.project, "--tools", self.tool_set, "--as", ACTOR))
        return self.offered()

    def call(self, tool, **arguments):
        return code_of_tool(self.server, tool, **arguments)


def code_of_tool(server, tool, **arguments):
    result = server.start(tool, **arguments).result()
    return result.content[0].text.partition(":")[0] if result.is_error else None


class CoreTools(Tools):
    tool_set = "core"

    def offered(self):
        return {
            "claim": lambda task: self.call("claim_task", task=task.id),
            "release": lambda task: self.call("release_task", task=task.id),
            "done": lambda task: self.call("complete_task", task=task.id, proof=PROOF),
            **setting(lambda task, status: self.call("update_task", task=task.id, status=status)),
        }


class TableTools(Tools):
    tool_set = "table"
    tool = "updateTask"

    def offered(self):
        return {
            "claim": lambda task: self.call("getTasks", taskName=task.title, newStatus="in-progress"),
            **setting(lambda task, status: self.call(self.tool, taskName=task.title, status=status)),
        }


class BulkTool(TableTools):
    tool = "bulkUpdateTasks"


class SessionTools(Tools):
    tool_set = "session"

    def offered(self):
        def update(task, **arguments):
            return self.call("TaskUpdate", task_id=task.id, **arguments)

        return {
            "set open": partial(update, status="pending"),
            "set active": partial(update, status="in_progress"),
            "set blocked": partial(update, status="blocked", blocked_reason=REASON),
            "set done": partial(update, status="completed", result=PROOF["value"]),
            "set cancelled": partial(update, status="cancelled"),
        }


class PlanTools(Tools):
    tool_set = "plans"
    plan = "launch"

    def offered(self):
        def change(verb, task, **arguments):
            return self.call(f"agentstategraph_{verb}_task", plan=task.plan, id=task.id, **arguments)

        return {
            "claim": partial(change, "start"),
            "done": partial(change, "complete", proof=PROOF),
            "cancel": partial(change, "abandon"),
        }


def is_an_edit(move, state):
    """A cell or a field cannot be changed to the status that it shows already."""
    return move != f"set {'active' if state == 'taken' else state}"


class Board(Mover):
    shows_codes = False

    def start(self):
        return setting(self.type_status)

    def offers(self, move, state):
        return move in self.moves and is_an_edit(move, state)

    def type_status(self, task, status):
        seen = boards.notices(self.project.read())
        boards.edit(self.project, task.title, "Status", status)
        with warnings.catch_warnings(action="ignore"):  # a notice is a warning too
            self.person.list()
        said = " ".join(set(boards.notices(self.project.read())) - set(seen))
        if offer := re.search(r"punchlist apply (\d+)", said):  # the save equals an older version
            self.project.run("apply", offer[1])
            return None
        return REFUSED if said else None


class Tui(Mover):
    """Presses keys in one app."""

    shows_codes = False

    def start(self):
        portal = self.enter_context(start_blocking_portal())
        self.app = Punchlist(context_of(self.project.tracker(ACTOR)))
        # A small screen is quick to draw.
        self.enter_context(portal.wrap_async_context_manager(self.app.run_test(size=(30, 8))))
        self.list = self.app.screen
        self.press(*"v" * VIEW_NAMES.index("all"))  # on to the view of all tasks
        return {
            "release": partial(self.fill, "r"),
            "done": partial(self.fill, "d", Proof=PROOF_TEXT),
            "block": partial(self.fill, "b", Reason=REASON),
            "cancel": partial(self.fill, "x"),
            "reopen": partial(self.fill, "r"),
            **setting(lambda task, status: self.fill("e", task, Status=status)),
        }

    def offers(self, move, state):
        """One key releases a claimed task, and reopens any other."""
        other_use = "reopen" if state in ("active", "taken") else "release"
        return move in self.moves and move != other_use and is_an_edit(move, state)

    def press(self, *keys):
        for key in keys:
            self.app.call_from_thread(self.app.simulate_key, key)

    def until(self, condition):
        return eventually(lambda: self.app.call_from_thread(condition))

    def fill(self, key, task, **values):
        def selected():
            return self.app.screen is self.list and self.app.view.selected == task.id

        def form():
            return self.app.screen is not self.list and self.app.focused and self.app.screen

        def type_and_submit():
            # A key for each letter would take most of the test's time.
            for label in opened.query(Label):
                if str(label.content) in values:
                    label.parent.query_one(Input).value = values[str(label.content)]
            opened.action_submit()

        def answer():
            if self.app.screen is self.list:
                return "accepted"
            return str(opened.query(Static).last().content) != "Working…" and REFUSED

        self.press("1")
        self.until(selected)
        self.press(key)
        opened = self.until(form)
        self.app.call_from_thread(type_and_submit)
        if self.until(answer) != REFUSED:
            return None
        self.press("escape")
        self.until(selected)
        return REFUSED


def start_runs(mover, tasks):
    """Dispatch the tasks to their assignees, which wait. Gives the variables that bind each run's commands to its claim."""
    project, waiting = mover.project, folder(mover.project)
    body = """
    variables = {name: value for name, value in os.environ.items() if name.startswith("PUNCHLIST_")}
    (here / f"{task}.part").write_text(json.dumps(variables))
    (here / f"{task}.part").rename(here / f"{task}.json")
    time.sleep(600)
    """
    agents = "".join(agent(project, name, body) for name in {task.assignee for task in tasks})
    project.configure(f"{project.read('punchlist.toml')}[dispatch]\nconcurrency = -1\n{agents}")
    dispatcher = project.start("dispatch", stdout=subprocess.DEVNULL)
    mover.callback(dispatcher.communicate)
    mover.callback(dispatcher.terminate)
    files = [waiting / f"{task.id}.json" for task in tasks]
    eventually(lambda: all(file.exists() for file in files))
    for task in tasks:  # so that it gets no second run when it is open again
        mover.person.edit(task.id, assignee=None)
    return [json.loads(file.read_text()) for file in files]


class Run(CommandLine):
    """Runs commands with the variables of a dispatched agent, on the task that it was started for.

    A task that is not active got to its state after the agent released it.
    """

    def start(self):
        moves = super().start()
        # Each move from `active` uses up a run, and the two that complete are tried again with a failing check.
        tasks = [self.add(assignee="holds") for _ in range(len(moves) + 2)] + [self.add(assignee="releases")]
        self.runs = list(zip(tasks, start_runs(self, tasks), strict=True))
        self.task, self.variables = self.released = self.runs.pop()
        assert self.run("release", self.task) is None
        return moves

    def environment(self):
        return self.variables

    def prepare(self, state):
        task, self.variables = self.runs.pop() if state == "active" else self.released
        if state == "active":
            return self.person.edit(task.id, check=self.check, force=True)
        self.person.edit(task.id, status="pending", check=self.check, force=True)
        return self.put(task, state)


class BusyRun(CommandLine):
    """Runs commands with the variables of a dispatched agent, which holds a task other than the one they name."""

    def start(self):
        self.own = self.add(assignee="holds")
        (self.variables,) = start_runs(self, [self.own])
        return super().start()

    def environment(self):
        return self.variables

    def offers(self, move, state):
        return state != "active"
