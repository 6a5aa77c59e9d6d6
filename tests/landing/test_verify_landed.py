"""What becomes of landed work and its proofs once the person merges it, in whatever way."""

import pytest

from support.project import Project
from support.queued_work import LANDED, Queue

LINES = "".join(f"line {number}\n" for number in range(9))


@pytest.fixture
def queue(project):
    """Three tasks have landed. The second has replaced the only line that the first wrote."""
    project.write("text", LINES)
    queue = Queue(project)
    queue.submit("a", files={"text": LINES.replace("line 4", "first")})
    project.run("land")
    queue.submit("b", files={"text": LINES.replace("line 4", "second")}, base=LANDED)
    queue.submit("c")
    project.run("land")
    project.write("mine", "mine\n")
    project.commit("Mine")
    return queue


def squash(project, up_to=LANDED):
    project.git("merge", "--squash", up_to)
    project.commit("The night's work")


def rebase(project):
    project.git("cherry-pick", f"main..{LANDED}")


def findings(project):
    """Each task's verdict, and whether something stands against it."""
    return {
        each.task.title: (each.task.proof.verdict, bool(each.reason)) for each in project.tracker().verify()
    }


@pytest.mark.parametrize("merge", [squash, rebase])
def test_a_proof_holds_after_a_squash_or_a_rebase(project, queue, merge):
    merge(project)
    project.git("branch", "-D", LANDED)
    runs = len(queue.checks())
    assert findings(project) == dict.fromkeys("abc", ("checked", False))
    assert len(queue.checks()) == runs + 1


def test_work_that_a_squash_left_out_is_not_judged_and_decays_once_nothing_leads_to_it(project, queue):
    squash(project, f"{LANDED}~")
    held = dict.fromkeys("ab", ("checked", False))
    assert findings(project) == held | {"c": ("checked", True)}
    project.git("branch", "-D", LANDED)
    assert findings(project) == held | {"c": ("decayed", True)}


@pytest.mark.parametrize("fetched", [["--single-branch"], []], ids=["not fetched", "not merged"])
def test_verify_does_not_judge_in_a_clone_without_the_work(project, queue, tmp_path, fetched):
    export, runs = tmp_path / "tasks.jsonl", len(queue.checks())
    export.write_text(project.run("export").stdout)
    for source in ("board", "export"):
        project.git("clone", "-q", "--no-local", *fetched, ".", tmp_path / source)
        with Project(tmp_path / source) as clone:
            if source == "export":
                clone.run("import", export)
            assert clone.json("verify")["not_judged"] == 3
    assert len(queue.checks()) == runs


def test_verify_runs_no_check_for_work_done_on_a_commit_that_the_clone_lacks(project, tmp_path):
    queue, export = Queue(project), tmp_path / "tasks.jsonl"
    project.git("clone", "-q", "--no-local", ".", tmp_path / "clone")
    project.write("mine", "mine\n")
    project.commit("Mine")
    queue.tracker.add("a")
    queue.tracker.complete("a")
    export.write_text(project.run("export").stdout)
    runs = len(queue.checks())
    with Project(tmp_path / "clone") as clone:
        clone.run("import", export)
        assert clone.json("verify")["not_judged"] == 1
    assert len(queue.checks()) == runs


def test_a_clone_that_has_only_the_rebased_commits_holds_the_proofs(project, queue, tmp_path):
    rebase(project)
    project.git("clone", "-q", "--no-local", "--single-branch", ".", tmp_path / "clone")
    with Project(tmp_path / "clone") as clone:
        clone.run("list")
        assert findings(clone) == dict.fromkeys("abc", ("checked", False))


@pytest.mark.parametrize("up_to", [LANDED, f"{LANDED}~"], ids=["all", "some"])
def test_the_queue_goes_on_without_a_conflict_after_a_squash_merge(project, queue, up_to):
    squash(project, up_to)
    project.write("text", LINES.replace("line 4", "third"))
    project.commit("Mend the night's work")
    queue.submit("d")
    project.run("land")
    assert (
        project.git("diff", "--name-only", "main", LANDED).split() == ["c.work", "d.work"][up_to == LANDED :]
    )

    squash(project)
    assert findings(project) == dict.fromkeys("abcd", ("checked", False))


def test_claim_warns_until_the_checkout_has_the_blockers_work(project, queue):
    queue.tracker.add_many({"title": title, "blocked_by": ["c"]} for title in ("x", "y"))
    blocker = queue.tracker.get("c")
    warning = project.run("claim", "x").stderr
    assert blocker.id in warning and f"git merge {blocker.proof.value[:12]}" in warning
    squash(project)
    assert project.run("claim", "y", "--as", "bob").stderr == ""


def test_a_proof_says_that_the_tree_was_dirty_but_not_for_the_board(project):
    tracker = Queue(project).tracker
    tracker.add_many({"title": title} for title in ("clean", "dirty"))
    tracker.complete("clean")
    project.write("uncommitted", "")
    tracker.complete("dirty")
    clean, dirty = (project.json("show", title)["proof"] for title in ("clean", "dirty"))
    assert (clean.get("dirty"), dirty["dirty"]) == (None, True)
    assert clean["commit"] == dirty["commit"] == project.git("rev-parse", "HEAD")
