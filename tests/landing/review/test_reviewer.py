import pytest

from support.agents import agent, noted, started
from support.project import titles

DISPATCH = ("dispatch", "--agent", "dev", "--concurrency", "1")


def test_a_reviewer_sends_work_back_and_then_lets_it_land_without_its_own_edits(project, reviewed):
    body = """
        Path('edit.txt').touch()
        assert punchlist('approve', 'other') == 1
        if Path('a.txt').read_text().startswith('0'):
            punchlist('comment', task, 'Count again', '--at', 'a.txt:1')
            punchlist('reject', task, 'The count is wrong')
            assert punchlist('approve', task) == 1
        else:
            punchlist('approve', task)
    """
    tracker = reviewed('agent = "critic"\nwhen = "never"', more=agent(project, "critic", body))
    tracker.add("a", acceptance="It counts well", paths=["src"])
    tracker.add("other", status="blocked")
    project.run(*DISPATCH)
    assert [name for name, _ in started(project)] == ["dev", "critic", "dev", "critic"]
    assert len(noted(project, "end")) == 4
    _, first_review, rework, _ = (entry["prompt"] for entry in noted(project, "start"))
    assert all(words in first_review for words in ("It counts well", "+0 by dev", "outside_paths"))
    assert all(words in rework for words in ("The count is wrong", "a.txt:1: Count again"))
    assert tracker.get("a").state == "done"
    assert "edit.txt" not in project.git("ls-tree", "--name-only", "punchlist/landed")


@pytest.mark.parametrize(
    ("body", "says", "reviews"),
    [
        ("punchlist('approve', task)", "sensitive", 1),
        ("print('It looks fine')", "gave no verdict. It said: It looks fine", 1),
        ("sys.exit(3)", "gave no verdict", 1),
        ("punchlist('reject', task, 'Never')", "rejected it 2 times: Never", 2),
    ],
)
def test_a_person_has_the_last_word_on_what_a_reviewer_leaves_open(project, reviewed, body, says, reviews):
    when = 'when = "flagged"' if says == "sensitive" else ""
    tracker = reviewed(
        f'agent = "critic"\nsensitive = ["a.txt"]\n{when}', more=agent(project, "critic", body)
    )
    tracker.add("a")
    project.run(*DISPATCH)
    [need] = tracker.status().needs_you
    assert (need.kind, started(project).count(("critic", "a"))) == ("review", reviews)
    assert says in need.text
    assert tracker.approve("a").state == "done"


def test_work_goes_to_a_person_if_the_reviewer_cannot_run(project, reviewed):
    tracker = reviewed('agent = "critic"', more='[agents.critic]\ncommand = ["no-such-program"]\n')
    tracker.add_many([{"title": "a"}, {"title": "b"}])
    project.run(*DISPATCH, code=1)
    assert titles(tracker.list("review")) == ["a", "b"]
