from support.agents import noted, started
from support.project import eventually, refused, titles

DISPATCH = ("dispatch", "--agent", "dev")


def landed(project):
    return {
        name for name in project.git("ls-tree", "--name-only", "punchlist/landed").split() if ".txt" in name
    }


def test_held_work_waits_with_no_process_while_independent_tasks_go_on(project, reviewed):
    tracker = reviewed('when = "flagged"\nsensitive = ["a.txt"]')
    tracker.add("a", paths=["*.txt"])
    tracker.add("same paths", paths=["*.txt"])
    tracker.add("after", blocked_by="a")
    summary = project.json(*DISPATCH)
    assert [(e["title"], e["flags"]) for e in summary["review"]] == [("a", ["sensitive"])]
    assert [e["title"] for e in summary["done"]] == ["same paths"]
    assert [(n["kind"], n["flags"]) for n in project.json("status")["needs_you"]] == [
        ("review", ["sensitive"])
    ]
    assert titles(tracker.list("review")) == ["a"]
    held = tracker.submission("a")
    assert (held.state, held.output.strip(), tracker.get("a").state) == ("review", "all is well", "active")

    assert project.json(*DISPATCH)["runs"] == 0
    project.run("clean", "--yes")
    project.git("gc", "--quiet", "--prune=now")
    assert "punchlist approve" in project.run("done", "a", code=1).stderr
    with refused("work_changed"):
        tracker.approve("a", head=held.base)
    assert "a.txt" not in landed(project)

    assert tracker.approve("a", head=held.head).proof.verdict == "checked"
    message = project.git("log", "-1", "--format=%B", "punchlist/landed")
    assert "Punchlist-Flags: sensitive\nPunchlist-Approved-By: ann" in message
    assert tracker.get("after").ready


def test_flags_show_everywhere_when_nothing_is_held(project, reviewed):
    reviewed('when = "never"').add("a", paths=["src"])
    assert "Landed with flags" in project.run(*DISPATCH, "--worktrees").stdout
    assert "landed: outside_paths" in project.run("status").stdout
    assert project.json("status")["done"][0]["flags"] == ["outside_paths"]
    assert "flag: outside_paths" in project.run("show", "a").stdout


def test_work_that_fails_its_check_never_reaches_a_person(project, reviewed):
    tracker = reviewed(body="Path('bad').touch()")
    tracker.add("a")
    project.run(*DISPATCH, "--task-retries", "0", code=1)
    assert (tracker.get("a").status, tracker.submission("a").state) == ("failed", "returned")
    with refused("not_in_review"):
        tracker.approve("a")


def test_approved_work_that_comes_back_changed_is_reviewed_again(project, reviewed):
    tracker = reviewed(body="Path('same.txt').write_text(title + '\\n')")
    tracker.add_many([{"title": "a"}, {"title": "b"}])
    project.run(*DISPATCH)
    assert "went back to its agent" in project.run("approve", "a", "b", code=1).stdout
    [returned] = tracker.list("ready")
    project.run(*DISPATCH)
    assert titles(tracker.list("review")) == [returned.title]
    assert tracker.submission(returned.id).judge is None


def test_a_rejection_leads_the_next_prompt_and_the_same_diff_is_a_failed_attempt(project, reviewed):
    body = """
        if not (here / 'failed').exists():
            (here / 'failed').touch()
            sys.exit('an early mishap')
        Path('a.txt').write_text('good' if 'the same as what was rejected' in prompt else 'poor')
    """
    tracker = reviewed(body=body)
    tracker.add("a")
    project.run(*DISPATCH)
    project.run("comment", "a", "Not this word", "--at", "a.txt:1")
    project.run("reject", "a", " ", code=1)
    project.run("reject", "a", "Do it properly")
    assert (tracker.get("a").ready, tracker.submission("a").state) == (True, "rejected")
    project.run(*DISPATCH)
    prompt = noted(project, "start")[2]["prompt"]
    lead = prompt.partition("# Task")[0]
    assert all(words in lead for words in ("Do it properly", "a.txt:1: Not this word", "in your folder"))
    assert "mishap" not in prompt
    runs = project.json("show", "a")["runs"]
    assert [(run["outcome"], run["attempt"]) for run in runs[1:]] == [
        ("rejected", 2),
        ("retry", 1),
        ("submitted", 2),
    ]
    assert "+good" in tracker.diff("a")


def test_a_run_can_judge_nothing_and_cannot_release_the_tasks_that_it_adds(project, reviewed):
    body = """
        Path(title).touch()
        if title == 'b':
            assert punchlist('add', 'found', '--status', 'design') == 0
            for call in (
                ['approve', 'a'], ['reject', 'a', 'no'], ['cancel', 'a', '--force'], ['rm', 'a', '--force'],
                ['approve', 'found'], ['reopen', 'found'], ['edit', 'found', '--status', 'pending', '--force'],
                ['edit', 'b', '--check', 'none'], ['edit', 'a', '--acceptance', 'Anything'], ['reopen', 'unwanted'],
            ):
                assert punchlist(*call) == 1, call
    """
    tracker = reviewed('when = "always"\nnew_tasks = true', body)
    tracker.add("a")
    project.run(*DISPATCH)
    tracker.add("unwanted", status="cancelled")
    tracker.add("b")
    project.run(*DISPATCH, "--task-retries", "0")
    needs = [(need.kind, need.title) for need in tracker.status().needs_you]
    assert needs == [("review", "a"), ("review", "b"), ("new_task", "found")]
    assert started(project) == [("dev", "a"), ("dev", "b")]
    assert tracker.approve("found").status == "design"


def test_cancelling_held_work_withdraws_it(project, reviewed):
    tracker = reviewed()
    tracker.add("a")
    project.run(*DISPATCH)
    tracker.cancel("a")
    assert (tracker.submission("a").state, tracker.list("review")) == ("withdrawn", [])
    with refused("not_in_review"):
        tracker.approve("a")


def test_a_check_of_work_alone_holds_up_no_other_work_and_outlives_its_dispatcher(
    project, reviewed, tmp_path
):
    tracker = reviewed('sensitive = ["slow.txt"]\n[queue]\nlanes = 2')
    began, go = tmp_path / "began", tmp_path / "go"
    project.write(
        "check.py",
        f"""
        import os, time
        while os.path.exists('slow.txt') and not os.path.exists({str(go)!r}):
            open({str(began)!r}, 'w').close()
            time.sleep(0.05)
        """,
    )
    project.commit()
    tracker.add("slow")
    dispatcher = project.start(*DISPATCH, "--watch")
    eventually(began.exists)
    tracker.add("quick")
    eventually(lambda: tracker.get("quick").state == "done")
    with refused("not_in_review", "not been checked"):
        tracker.approve("slow")
    dispatcher.kill()
    dispatcher.wait()
    go.touch()
    assert "To review" in project.run("land").stdout
    assert titles(tracker.list("review")) == ["slow"]


def test_held_work_survives_an_export(project, reviewed, tmp_path):
    tracker = reviewed()
    tracker.add("a")
    project.run(*DISPATCH)
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy" / "punchlist.toml").touch()
    (tmp_path / "all.jsonl").write_text(project.run("export").stdout)
    project.run("-C", tmp_path / "copy", "import", tmp_path / "all.jsonl")
    copy = project.json("-C", tmp_path / "copy", "show", "a")
    assert copy["submission"] == project.json("show", "a")["submission"]
    assert project.json("-C", tmp_path / "copy", "list", "--view", "review")["total"] == 1
