"""Tasks that meet in one file cost few runs, and lose none of each other's lines."""

import pytest

from support.agents import agent, folder, started
from support.folders import DISPATCH, LANDED, landed_files, prepare, prompts
from support.queued_work import Queue

# All first runs start from one commit. A later run settles a conflict by keeping both sides.
APPEND = """
while sum('"start"' in line for line in open(here / "runs.jsonl")) < {together}:
    time.sleep(0.02)
path = Path("{path}")
lines = [line for line in path.read_text().splitlines() if not line.startswith(("<<<", "===", ">>>", "|||"))]
path.write_text("".join(line + "\\n" for line in dict.fromkeys([*lines, "- " + title])))
"""


@pytest.mark.parametrize(("path", "tasks", "most"), [("CHANGELOG.md", 12, 1), ("registry.yaml", 5, 2)])
def test_tasks_that_each_add_a_line_to_one_file_take_few_runs(project, path, tasks, most):
    project.configure(agent(project, "w", APPEND.format(path=path, together=tasks)))
    project.write(path, "# All of them\n\n")
    titles = [f"t{number}" for number in range(tasks)]
    project.tracker().add_many({"title": title} for title in titles)
    project.commit()
    project.run(*DISPATCH, "--concurrency", tasks)
    assert max(started(project).count(("w", title)) for title in titles) == most
    assert sorted(project.git("show", f"{LANDED}:{path}").splitlines()[2:]) == sorted(
        f"- {t}" for t in titles
    )


def test_a_changelog_line_that_two_tasks_rewrite_is_still_a_conflict(project):
    project.write("CHANGELOG.md", "- old\n")
    queue = Queue(project)
    for title in "ab":
        queue.submit(title, files={"CHANGELOG.md": f"- {title}\n"})
    project.run("land", code=1)
    assert project.git("show", f"{LANDED}:CHANGELOG.md") == "- a"


def after_first(project, line):
    """A shell line that runs once the task `first` has landed, in a run that began before that."""
    wait = f'until git -C "$PUNCHLIST_MAIN" log --format=%s {LANDED} | grep -qx first; do sleep 0.05; done'
    return f'touch "{folder(project)}/began"; {wait}; {line}'


def before_second(project, line):
    return f'until test -e "{folder(project)}/began"; do sleep 0.05; done; {line}'


def test_rework_is_told_of_the_other_task_and_is_flagged_if_it_drops_its_lines(project):
    project.write("list", "old\n")
    scripts = {
        "first": [before_second(project, "echo theirs >> list")],
        "second": [after_first(project, "echo mine >> list"), "printf 'old\\nmine\\n' > list"],
    }
    tracker = prepare(project, scripts)
    project.start(*DISPATCH, "--concurrency", "2").communicate()
    assert tracker.get("first").id in prompts(project, "second")[1]
    assert project.json("show", "second")["submission"]["flags"] == ["undoes_landed"]


def test_a_clash_with_what_landed_meanwhile_is_not_the_fault_of_the_task(project):
    scripts = {
        "first": [before_second(project, "echo x > 1-first")],
        "second": [after_first(project, "mv 1-second 2-second || echo x > 1-second")],
    }
    prepare(project, scripts, check="test $(ls | grep -c ^1-) -le 1")
    project.run(*DISPATCH, "--concurrency", "2")
    assert landed_files(project, "second") == {"2-second": "x"}
    assert [run["blame"] for run in project.json("show", "second")["runs"] if run["blame"]] == ["base"]


def test_a_file_that_was_committed_with_crlf_before_its_attribute_jams_nothing(project):
    (project.root / "run.bat").write_bytes(b"@echo off\r\nrun\r\n")
    prepare(project, {"bat": ["printf 'more\\r\\n' >> run.bat"], "other": ["echo x > other"]})
    project.write(".gitattributes", "*.bat text eol=crlf\n")
    project.git("add", ".gitattributes")
    project.git("commit", "-m", "Attributes")
    project.run(*DISPATCH, "--concurrency", "2")
    assert landed_files(project, "other") == {"other": "x"}
    assert landed_files(project, "bat")["run.bat"].split() == ["@echo", "off", "run", "more"]
