"""Dispatching under --worktrees, and what it has landed and kept."""

import json
from pathlib import Path

from punchlist.execution.folders import assignment_of
from support.agents import folder

LANDED = "punchlist/landed"
DISPATCH = ("dispatch", "--worktrees", "--agent", "w")


def landed(project, branch=LANDED):
    """The commits that the branch has beyond main, by task."""
    lines = project.git(
        "log", "--format=%(trailers:key=Punchlist-Task,valueonly,separator=) %H", f"main..{branch}"
    )
    pairs = [tuple(line.split()) for line in lines.splitlines() if len(line.split()) == 2]
    assert len(dict(pairs)) == len(pairs), "a task landed twice"
    return dict(pairs)


def is_tidy(project):
    """Whether no ref and no folder is held for a task's work."""
    assignments = (assignment_of(str(top)) for top in project.clones().glob("run-*[0-9]"))
    is_held = any(each and (each.kept or not each.saved) for each in assignments)
    return not is_held and not project.git("for-each-ref", "refs/punchlist/work", "refs/heads/punchlist/task")


def shell_agent(project, scripts):
    """The table of the agent `w`, and settings that let it retry. `scripts` has a shell line for each attempt, by title.

    A line finds the title in $T, and `fails` before a command expects that to fail.
    Once a task has no line left, the agent blocks it.
    """
    home = folder(project)
    for title, lines in scripts.items():
        for attempt, line in enumerate(lines, 1):
            (home / f"{title}.{attempt}.sh").write_text(f'set -e\nfails() {{ ! "$@"; }}\n{line}\n')
    (home / "w.sh").write_text(f"""
        export T="$PUNCHLIST_TITLE"; run="{home}/$T.$PUNCHLIST_ATTEMPT"
        cat > "$run.prompt"
        [ -e "$run.sh" ] || exec punchlist block "$PUNCHLIST_TASK" "No attempt is left"
        sh "$run.sh" || exec punchlist block "$PUNCHLIST_TASK" "The script failed"
        """)
    command = json.dumps(["sh", str(home / "w.sh")])
    return f"[agents.w]\ncommand = {command}\n[dispatch]\ntask_retries = -1\ntotal_retries = -1\n"


def prompts(project, title):
    return [path.read_text() for path in sorted(folder(project).glob(f"{title}.*.prompt"))]


def prepare(project, scripts, *, setup="", check=""):
    """Commit a project that has a task for each of `shell_agent`'s scripts. Gives its tracker."""
    checks = f'check = "all"\n[checks]\nall = {json.dumps(check)}\n' if check else ""
    project.configure(f"{checks}{shell_agent(project, scripts)}setup = {json.dumps(setup)}\n")
    tracker = project.tracker()
    tracker.add_many({"title": title} for title in scripts)
    project.commit()
    project.git("config", "user.name", "Ann")
    project.git("config", "user.email", "ann@example.invalid")
    return tracker


def landed_files(project, title):
    """The text of each file that the task's commit changed, or None for one that it deleted."""
    task = project.tracker().get(title)
    assert task.state == "done", [task.blocked_reason, *prompts(project, title)[-1:], _logs(project, title)]
    commit = task.proof.value
    options = ("-r", "--name-only", "--no-commit-id", "--ignore-submodules=none")
    names = project.git("diff-tree", *options, commit).splitlines()
    return {name: project.git("cat-file", "blob", f"{commit}:{name}", check=False) or None for name in names}


def _logs(project, title):
    return [Path(run["log"]).read_text() for run in project.json("show", title)["runs"]]
