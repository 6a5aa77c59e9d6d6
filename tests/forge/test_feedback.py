"""What counts as feedback on GitHub, by a stub."""

import pytest

from punchlist.config.project import find
from punchlist.forge import pull_request_records, settings
from punchlist.model.forge import PullRequest, as_shown
from support.internals import context_of
from support.project import refused


@pytest.fixture
def forge(project, tracker, stub, monkeypatch):
    """Sets what a path answers from now on, for a project with one open pull request."""
    monkeypatch.setenv("GH_TOKEN", "dummy")
    project.configure(f'[forge]\nkind = "github"\nurl = "{stub.url}"\nrepo = "o/r"\nbots = ["helper"]\n')
    tracker.add("landed", status="done")
    project.commit()
    pull_request_records.save(context_of(tracker), PullRequest("b", "b", "main", "abc", number=1))

    def answer(path, document, status=200):
        stub.answers[path] = [(status, {}, document)]

    answer("", {"full_name": "o/r", "default_branch": "main"})
    answer("/pulls/1", {"number": 1, "state": "open", "head": {"sha": "abc"}})
    answer("/collaborators/me/permission", {"permission": "admin"})
    for path in ("/pulls/1/reviews", "/pulls/1/comments", "/issues", "/labels"):
        answer(path, [])
    return answer


def runs(*conclusions):
    return {
        "check_runs": [
            {"id": at, "name": "tests", "conclusion": each} for at, each in enumerate(conclusions)
        ][::-1]
    }


def test_a_check_goes_by_its_latest_run_and_a_timeout_counts(project, tracker, forge):
    states = []
    for history in (("failure", "success"), ("cancelled",), ("cancelled", None), ("cancelled", "success")):
        forge("/commits/abc/check-runs", runs(*history))
        project.run("sync")
        states.append([task.state for task in tracker.list("all") if task.title != "landed"])
    assert states == [[], ["open"], ["open"], ["cancelled"]]


def test_comments_of_writers_and_named_bots_count_although_checks_may_not_be_read(project, tracker, forge):
    forge("/commits/abc/check-runs", {}, 403)
    said = {
        "me": "By me",
        "helper[bot]": "By the helper",
        "other[bot]": "By another",
        "outsider": "By anyone",
    }
    forge(
        "/pulls/1/reviews",
        [
            {"id": at, "state": "COMMENTED", "user": {"login": who}, "body": text}
            for at, (who, text) in enumerate(said.items(), 1)
        ],
    )
    forge("/issues/1/comments", [{"id": 9, "user": {"login": "me"}, "body": "<!-- punchlist -->By us"}])
    assert "may not read check runs" in project.run("sync").stderr
    (task,) = tracker.list("ready")
    assert [line for line in task.description.splitlines() if line.startswith("By")] == [
        "By me",
        "By the helper",
    ]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a<!-- b\r\nc -->d", "ad"),
        ("a\n<!-- never closed\nb", "a"),
        (
            "`<!-- code -->`\n```html\n<!-- code -->\n```<!-- x -->",
            "`<!-- code -->`\n```html\n<!-- code -->\n```",
        ),
        ("a\n\n[//]: # (hidden)", "a"),
    ],
)
def test_what_the_forge_hides_is_left_out(text, shown):
    assert as_shown(text) == shown


@pytest.mark.parametrize(
    ("remote", "cause"),
    [
        ("git@gitlab.com:o/r.git", "GitLab, which is not supported"),
        ("git@github-work:o/r.git", "no token was sent"),
    ],
)
def test_no_token_goes_to_a_guessed_host(project, remote, cause):
    project.commit()
    project.git("remote", "add", "origin", remote)
    with refused("no_forge", cause):
        settings.require_confirmed(found := find(str(project.root)), settings.of_project(found))


def test_a_host_that_does_not_answer_as_gitea_gets_no_token(project, stub):
    project.commit()
    project.git("remote", "add", "origin", f"{stub.url}/o/r.git")
    assert "no token was sent" in project.run("sync", env={"GITEA_TOKEN": "dummy"}, code=1).stderr
    assert [path for _, path, _ in stub.requests] == ["/api/v1/version"]
