"""Every move from every state, through every interface."""

import re

import pytest

from support import movers
from support.mcp_client import connect
from support.movers import PROOF, PROOF_TEXT, REFUSED, code_of, code_of_tool

# A cell has the new state and the event's action, or the code of the refusal, or "-" for a move that is accepted
# and changes nothing. An `active` task is held by whoever moves it, and a `taken` one by another worker.
TRANSITIONS = """
move           open                 active               taken       blocked              done                 cancelled
claim          active claimed       -                    not_owner   not_ready            not_ready            not_ready
release        not_claimed          open released        not_owner   not_claimed          not_claimed          not_claimed
done           done completed       done completed       not_owner   done completed       already_done         not_ready
block          blocked blocked      blocked blocked      not_owner   -                    blocked blocked      blocked blocked
cancel         cancelled cancelled  cancelled cancelled  not_owner   cancelled cancelled  cancelled cancelled  -
reopen         not_closed           not_closed           not_closed  open reopened        open reopened        open reopened
set open       -                    open released        not_owner   open reopened        open reopened        open reopened
set a stage    open moved           open moved           not_owner   open reopened        open reopened        open reopened
set active     active claimed       -                    not_owner   not_ready            not_ready            not_ready
set blocked    blocked blocked      blocked blocked      not_owner   -                    blocked blocked      blocked blocked
set done       done completed       done completed       not_owner   done completed       -                    done completed
set cancelled  cancelled cancelled  cancelled cancelled  not_owner   cancelled cancelled  cancelled cancelled  -
"""  # noqa: E501

# Where an interface is meant to differ. "*" is any move or state, and a later row overrides an earlier one.
# A `run` acts on the task that it was started for, and a `busy run` on another while it holds its own.
DIFFERENCES = """
interface                         move               from                      result

# Workers that race for a task can share a name, so only a caller with the claim's token may start it again.
command line, table, bulk, plans  claim, set active  active                    already_claimed

# getTasks gives no task to two agents, whoever has it.
table, bulk                       claim              taken                     already_claimed

# These tools complete only what was started.
session, plans                    done, set done     open, blocked, cancelled  claim_required

# For the plan tools, a finished task is final.
plans                             *                  done, cancelled           terminal_task

# A person at the keyboard may take a task from its holder, and the form says so.
tui                               release            taken                     open released

# A run whose claim has ended has no more say in its task. Some moves fail for a plainer reason first.
run                               *                  open, blocked             claim_lost
run                               release            open, blocked             not_claimed
run                               reopen             open                      not_closed
run                               set active         blocked                   not_ready

# Routing decides which task a run gets, so it claims no other, and none twice.
run, busy run                     claim              open, taken, blocked      actor_busy
run, busy run                     claim              done, cancelled           actor_busy
busy run                          set active         open                      actor_busy

# Setting a status does not go by routing, so a run that holds nothing can start a task in that way.
run                               set active         open                      active claimed

# Only a person answers a blocked task, or changes a finished one.
run, busy run                     block, cancel      done, cancelled           not_a_person
run, busy run                     reopen, set open   done, cancelled           not_a_person
run, busy run                     set a stage        done, cancelled           not_a_person
run, busy run                     set blocked        done, cancelled           not_a_person
run, busy run                     set cancelled      done, cancelled           not_a_person
run, busy run                     set done           done                      not_a_person
busy run                          block, cancel      blocked                   not_a_person
busy run                          reopen, set open   blocked                   not_a_person
busy run                          done, set done     blocked                   not_a_person
busy run                          set a stage        blocked                   not_a_person
busy run                          set blocked        blocked                   not_a_person
busy run                          set cancelled      blocked                   not_a_person

# A run cannot undo the cancellation of its own task, and no run completes a cancelled one.
run                               reopen, block      cancelled                 claim_lost
run                               set open           cancelled                 claim_lost
run                               set a stage        cancelled                 claim_lost
run                               set blocked        cancelled                 claim_lost
run, busy run                     set done           cancelled                 not_ready
"""

INTERFACES = {
    "command line": movers.CommandLine,
    "python": movers.Python,
    "core": movers.CoreTools,
    "table": movers.TableTools,
    "bulk": movers.BulkTool,
    "session": movers.SessionTools,
    "plans": movers.PlanTools,
    "board": movers.Board,
    "tui": movers.Tui,
    "run": movers.Run,
    "busy run": movers.BusyRun,
}
CHECKS = '[checks]\npasses = "exit 0"\nfails = "exit 1"\n'


def rows(table):
    return [re.split(r"  +", line) for line in table.splitlines() if line and not line.startswith("#")]


def is_among(name, names):
    return names == "*" or name in names.split(", ")


def expected_of(interface):
    (_, *states), *moves = rows(TRANSITIONS)
    cells = {(move, state): cell for move, *row in moves for state, cell in zip(states, row, strict=True)}
    for *scope, result in rows(DIFFERENCES)[1:]:
        for cell in cells:
            if all(map(is_among, (interface, *cell), scope)):
                cells[cell] = result
    return cells


def is_code(result):
    return result != "-" and " " not in result


def result_of(mover, move, state):
    """Make the move, and say what came of it in the words of the tables."""
    before = mover.prepare(state)
    assert before.state == ("active" if state == "taken" else state)
    revision = mover.person.history(before.id)[-1].revision
    code = mover.moves[move](before)
    after = mover.person.get(before.id)
    events = [event for event in mover.person.history(before.id, since=revision) if event.after]
    if code or not events:
        assert (after.status, after.owner, after.proof, events) == (
            before.status,
            before.owner,
            before.proof,
            [],
        )
        return code or "-"
    assert bool(after.owner) == (after.state == "active")
    assert bool(after.proof) == (after.state == "done")
    return " ".join([after.state, *(event.action for event in events)])


def assert_results(mover, expected):
    offered = {cell: result for cell, result in expected.items() if mover.offers(*cell)}
    if not mover.shows_codes:
        offered = {cell: REFUSED if is_code(result) else result for cell, result in offered.items()}
    assert offered
    assert {cell: result_of(mover, *cell) for cell in offered} == offered


@pytest.mark.parametrize("interface", INTERFACES)
def test_every_move_has_the_result_in_the_table(project, interface):
    project.configure(CHECKS)
    expected = expected_of(interface)
    # The board runs no commands, so it can complete only a task that has no check.
    with INTERFACES[interface](project, None if interface == "board" else "passes") as mover:
        assert_results(mover, expected)
        # Whatever completes a task does so under its check.
        mover.check = "fails"
        assert_results(
            mover, {cell: "check_failed" for cell in expected if expected[cell] == "done completed"}
        )


@pytest.mark.parametrize("whose", ["its own", "another"])
def test_a_run_cannot_complete_a_cancelled_task_through_any_interface(project, whose):
    project.configure(CHECKS)
    with movers.BusyRun(project, "passes") as run:
        task = run.own if whose == "its own" else run.add()
        assert run.run("cancel", task) is None
        actor, claim = run.variables["PUNCHLIST_ACTOR"], run.variables["PUNCHLIST_CLAIM"]
        python = project.tracker(actor, claim=claim)
        server = run.enter_context(
            connect(project, "--tools", "core,table,session", "--as", actor, "--claim", claim)
        )
        codes = {
            "done --force": run.run("done", task, "--force"),
            "edit --force": run.run("edit", task, "--status", "done", "--force"),
            "edit, in another word": run.run("edit", task, "--status", "Resolved"),
            "reopen --status": run.run("reopen", task, "--status", "done"),
            "Tracker.complete": code_of(python.complete, task, PROOF_TEXT),
            "Tracker.edit": code_of(python.edit, task, status="done"),
        }
        for tool, arguments in {
            "complete_task": {"task": task.id, "proof": PROOF},
            "update_task": {"task": task.id, "status": "done"},
            "getTasks": {"taskName": task.title, "newStatus": "done"},
            "updateTask": {"taskName": task.title, "status": "done"},
            "bulkUpdateTasks": {"taskName": task.title, "status": "done"},
        }.items():
            codes[tool] = code_of_tool(server, tool, **arguments)
        assert codes == dict.fromkeys(codes, "not_ready")
        forced = {"task_id": task.id, "status": "completed", "result": "it works", "force": True}
        assert code_of_tool(server, "TaskUpdate", **forced) in ("not_ready", "claim_required")
        assert run.person.get(task.id).state == "cancelled"
