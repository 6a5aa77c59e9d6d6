"""What a person learns when they come back: `status`, costs, the log since a time, and `reopen` of many."""

import json
import shlex
from datetime import UTC, datetime

from punchlist import Proof
from punchlist.bootstrap import open_context
from punchlist.interfaces.vscode import overview
from punchlist.model import times
from punchlist.model.faults import Alert, AlertKind
from punchlist.model.run import Outcome, Run
from punchlist.tasks import transactions
from punchlist.workers import alerts
from support.agents import agent
from support.project import REPOSITORY, eventually, python_line, refused, titles

PYTEST = (REPOSITORY / "tests/data/failures/pytest.txt").read_text(encoding="utf-8")
FAILURE = f"The check 'c' exited with 1.\n{PYTEST}"


def inside(project, work):
    context = open_context(project.root, print)
    try:
        return work(context)
    finally:
        context.close()


def record_runs(project, *runs):
    """Each is a task, a worker, an agent, the hours of a day at which it began and ended, and a cost."""

    def insert(uow):
        for task, worker, name, began, ended, cost in runs:
            start, end = (f"2020-01-01T{hour:02}:00:00.000Z" for hour in (began, ended))
            run = Run(uow.runs.next_id(), task.id, worker, name, 1, "a.log", start, ended_at=end)
            uow.runs.insert(run._replace(outcome=Outcome.DONE, cost=cost, tokens=cost and int(cost * 1000)))

    inside(project, lambda context: transactions.write(context, insert))


def next_moment():
    start = times.moment(datetime.now(UTC))
    return eventually(lambda: (now := times.moment(datetime.now(UTC))) > start and now)


def test_every_interface_shows_the_same_needs(project):
    tracker = project.tracker()
    tracker.add_many([{"title": "Old"}, {"title": "Next", "blocked_by": ["Old"]}, {"title": "Ask"}])
    tracker.add("Broke", status="failed", blocked_reason=FAILURE)
    tracker.add("Unsure", status="needs input", message="Which port?", blocked_by=["Old"])
    tracker.cancel("Old")
    tracker.block("Ask", "Which colour?")
    trouble = [
        Alert(AlertKind.AGENT, "codex", "It is logged out."),
        Alert(AlertKind.BASE, "check 'c'", "It is red."),
        Alert(AlertKind.RESTING, "claude", "a usage limit", until="2999-01-01T00:00:00.000Z"),
    ]
    inside(project, lambda context: alerts.replace(context, "w1", trouble))

    status = project.json("status")
    needs = status["needs_you"]
    assert [(need["kind"], need["title"]) for need in needs] == [
        ("agent", "codex"),
        ("base", "check 'c'"),
        ("question", "Ask"),
        ("question", "Unsure"),
        ("failed", "Broke"),
        ("stuck", "Next"),
    ]
    assert status["totals"]["needs_you"] == 6
    assert status["resting"] == [{"agent": "claude", "until": trouble[2].until, "text": "a usage limit"}]
    assert tracker.status().to_json() == status
    prime = project.json("prime")
    assert prime["needs_you"] == needs
    assert [task["title"] for task in prime["needs_a_person"]["tasks"]] == ["Ask", "Broke"]
    group = inside(project, overview.of)["groups"][0]
    assert [item["title"] for item in group["tasks"]] == [need["title"] for need in needs]

    text = project.run("status", env={"TZ": "UTC"}).stdout
    assert "claude, until 2999-01-01 00:00" in text
    for need in needs:
        assert need["command"] in text
        assert f"{need['title']} ({need['kind']}: " in prime["briefing"]
    for shown in (text, prime["briefing"], project.run("show", "Broke").stdout):
        assert shown.count("Broke") == 1
        assert "assert 2 == 3" in shown
        assert "====" not in shown
    assert tracker.get("Broke").blocked_reason.strip() == FAILURE.strip()

    project.run(*needs[-1]["command"].split()[1:])
    assert tracker.get("Next").ready


def test_the_command_beside_a_need_answers_it(project):
    tracker = project.tracker()
    tracker.add_many({"title": title, "status": "review"} for title in ("asks", "unsure", "fails", "lapses"))
    tracker.block("asks", "Which colour?")
    tracker.edit("unsure", status="needs input")
    tracker.edit("fails", status="failed", blocked_reason="It broke")
    project.tracker("bob").claim("lapses", lease=0.01)
    eventually(lambda: tracker.get("lapses").stale)
    for need in tracker.status().needs_you:
        project.run(*shlex.split(need.command)[1:])
    assert tracker.status().needs_you == []
    assert len(tracker.list("ready", status="review")) == 4
    assert tracker.get("unsure").notes == "your answer"


def test_the_log_names_the_cause_of_a_failed_check(project):
    project.write("check.py", f"print({PYTEST!a}); raise SystemExit(1)")
    project.configure(f"[checks]\nc = {python_line('check.py')}")
    project.tracker().add("Lex", check="c")
    project.run("done", "Lex", code=1)
    assert "output: E assert 2 == 3" in project.run("log").stdout


def test_many_needs_of_one_kind_hide_no_other(project):
    tracker = project.tracker()
    tracker.add_many({"title": f"t{n}", "status": "failed", "blocked_reason": "No"} for n in range(30))
    tracker.add_many([{"title": "Old"}, {"title": "Next", "blocked_by": ["Old"]}])
    tracker.cancel("Old")
    text = project.run("status").stdout
    assert len(text.splitlines()) <= 24
    for words in ("Needs you (31)", "stuck", "and 25 more", "punchlist reopen --status failed"):
        assert words in text


def test_status_covers_the_latest_dispatch_and_those_that_overlap_it(project):
    tracker = project.tracker()
    task, other = tracker.add("Lex", plan="p"), tracker.add("Parse")
    tracker.complete("Parse")
    status = tracker.status()
    assert (status.since, titles(status.done), status.cost, status.tokens) == (None, ["Parse"], None, None)

    record_runs(
        project,
        (task, "earlier", "claude", 1, 2, 8.0),
        (task, "first", "claude", 3, 5, 1.0),
        (other, "second", "codex", 4, 7, 0.5),
        (task, "third", "claude", 6, 8, 0.25),
        (task, "third", "script", 9, 10, None),
    )
    status = project.json("status")
    assert (status["since"], status["cost"], status["tokens"]) == ("2020-01-01T03:00:00.000Z", 1.75, 1750)
    none_landed = {"landed": 0, "proven": 0, "cost_per_landed": None}
    assert status["by_agent"] == [
        {"agent": "claude", "runs": 2, "cost": 1.25, "tokens": 1250} | none_landed,
        {"agent": "codex", "runs": 1, "cost": 0.5, "tokens": 500} | none_landed,
        {"agent": "script", "runs": 1, "cost": None, "tokens": None} | none_landed,
    ]
    assert tracker.status("2020-01-01T00:00Z").cost == 9.75
    assert (tracker.status("12h").cost, titles(tracker.status("12h").done)) == (None, ["Parse"])
    assert tracker.status(next_moment()).done == []
    with refused("invalid_input", "12h"):
        tracker.status("last night")

    for command in (("show", "Lex"), ("plan", "show", "p")):
        shown = project.json(*command)
        assert (shown["cost"], shown["tokens"]) == (9.25, 9250)
        assert "$9.25, 9,250 tokens, 4 runs" in project.run(*command).stdout


def test_status_tells_what_a_dispatch_did_and_added(project):
    worker = agent(project, "w", "punchlist('add', 'Later', '--defer', '1d')")
    project.configure(worker)
    tracker = project.tracker()
    tracker.add_many([{"title": "Before"}, {"title": "Night"}, {"title": "By hand"}])
    tracker.complete("Before")
    tracker.claim("By hand")
    project.run("dispatch", "--agent", "w")
    status = tracker.status()
    assert [titles(each) for each in (status.done, status.added, status.running, status.queued)] == [
        ["Night"],
        ["Later"],
        ["By hand"],
        [],
    ]


def test_status_counts_the_tasks_for_which_a_check_was_flaky(project):
    tracker = project.tracker()
    tracker.add_many({"title": title} for title in "abc")
    tasks = [tracker.complete(title).task for title in "abc"]

    def prove(uow):
        for task, flaky in zip(tasks, (True, True, None), strict=True):
            uow.tasks.update(task, task._replace(proof=Proof("test", "c", "checked", "c", flaky=flaky)))

    inside(project, lambda context: transactions.write(context, prove))
    assert project.json("status")["flaky"] == [{"check": "c", "tasks": 2}]
    tracker.reopen("a")
    assert (tracker.status().flaky, tracker.status(next_moment()).flaky) == ({"c": 1}, {})


def test_the_log_starts_after_a_time_or_a_revision(project):
    tracker = project.tracker()
    tracker.add("One")
    between = next_moment()
    tracker.add_many([{"title": "Two"}, {"title": "Three"}])

    def since(when):
        return [event["after"]["title"] for event in project.json("log", "--since", when)["events"]]

    assert since(between) == since("1") == ["Two", "Three"]
    assert since("12h") == ["One", "Two", "Three"]
    assert tracker.history(since=next_moment()) == []
    assert "revision or a time" in project.run("log", "--since", "soon", code=2).stderr


def test_reopen_takes_several_tasks_or_a_filter(project):
    tracker = project.tracker()
    failed = {"status": "failed", "blocked_reason": "No"}
    a, b, _, _ = tracker.add_many([{"title": t, "tags": [t], **failed} for t in "abcd"]).created
    tracker.add_many([{"title": "e", "tags": ["c"]}, {"title": "f", "blocked_by": ["e"]}])
    tracker.complete("e")
    tracker.complete("f")

    def reopened(*arguments):
        return [(task["title"], task["status"]) for task in project.json("reopen", *arguments)["tasks"]]

    project.run("reopen", "a", "b", "nothing", code=1)
    project.run("reopen", code=2)
    project.run("reopen", "a", "--tags", "b", code=2)
    assert len(tracker.list(status="failed")) == 4
    assert reopened(a.id, b.id) == [("a", "pending"), ("b", "pending")]
    assert reopened("--tags", "c", "--to", "review") == [("c", "review")]
    assert reopened("--status", "failed", "-m", "Mended") == [("d", "pending")]
    assert tracker.get("d").notes == "Asked: No\nAnswer: Mended"
    assert reopened("--status", "failed") == []
    assert [task.state for task in tracker.reopen_many(["e", "f"])] == ["open", "open"]


def test_an_answer_stays_an_answer_when_it_is_a_title_or_looks_like_an_id(project):
    tracker = project.tracker()
    tracker.add("Use SQLite", status="blocked", blocked_reason="When?")
    tracker.add("Ask")
    for answer in ("Use SQLite", "t-shirts"):
        tracker.block("Ask", "Which?")
        task = json.loads(project.run("reopen", "Ask", answer, "--status", "review", "--json").stdout)
        assert (task["status"], task["notes"].endswith(f"Answer: {answer}")) == ("review", True)
    assert tracker.get("Use SQLite").state == "blocked"
