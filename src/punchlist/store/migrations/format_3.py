"""Format 3: check runs, findings and the dispatcher's state become rows."""

import json
from typing import Any

from ..database import Transaction
from . import format_2

SCHEMA = """
-- A path may have a comma, so the unit separator now stands between a task's paths.
UPDATE tasks SET paths = replace(paths, ',', '\x1f') WHERE paths <> '';
ALTER TABLE runs RENAME COLUMN heard TO delivered;
ALTER TABLE tasks ADD COLUMN no_test TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN is_tester INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN source_file TEXT;
ALTER TABLE tasks ADD COLUMN source_boxes TEXT;
ALTER TABLE tasks ADD COLUMN paths_guessed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE comments ADD COLUMN deleted TEXT;
ALTER TABLE workers ADD COLUMN ended_by TEXT;

-- `record` is the submission as JSON. The other columns are what it is looked up by.
ALTER TABLE submissions RENAME TO submissions_2;
DROP INDEX submissions_by_task;
DROP INDEX submissions_open;
DROP INDEX submissions_flagged;
CREATE TABLE submissions (
    space TEXT NOT NULL,
    id BIGINT NOT NULL,
    task TEXT NOT NULL,
    state TEXT NOT NULL,
    ended_at TEXT,
    "commit" TEXT,
    is_revert INTEGER NOT NULL,
    record TEXT NOT NULL,
    CONSTRAINT submissions_by_id PRIMARY KEY (space, id)
);
CREATE INDEX submissions_by_task ON submissions (space, task);
CREATE INDEX submissions_open ON submissions (space, state) WHERE ended_at IS NULL;
CREATE INDEX submissions_landed ON submissions (space, ended_at) WHERE state = 'landed';
CREATE INDEX submissions_returned ON submissions (space, ended_at) WHERE state = 'returned';

CREATE TABLE findings (
    space TEXT NOT NULL,
    submission BIGINT NOT NULL,
    position INTEGER NOT NULL,
    flag TEXT NOT NULL,
    text TEXT NOT NULL,
    effect TEXT NOT NULL,
    output TEXT NOT NULL,
    PRIMARY KEY (space, submission, position)
);

-- The files over which a task's work has conflicted. While it is worked on again, no other work on them lands.
CREATE TABLE reserved_files (space TEXT NOT NULL, task TEXT NOT NULL, path TEXT NOT NULL);
CREATE INDEX reserved_files_by_task ON reserved_files (space, task);

CREATE TABLE check_runs (
    space TEXT NOT NULL,
    id BIGINT NOT NULL,
    "check" TEXT NOT NULL,
    command TEXT NOT NULL,
    recipe TEXT NOT NULL,
    tree TEXT NOT NULL,
    "commit" TEXT,
    purpose TEXT NOT NULL,
    base TEXT,
    task TEXT,
    worker TEXT NOT NULL,
    started_at TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    exit_code BIGINT,
    failure TEXT,
    output TEXT NOT NULL,
    was_set_up INTEGER NOT NULL,
    flaky INTEGER NOT NULL,
    tests TEXT,
    PRIMARY KEY (space, id)
);
CREATE INDEX check_runs_by_tree ON check_runs (space, recipe, tree, id);
CREATE INDEX check_runs_by_recipe ON check_runs (space, recipe, id);
CREATE INDEX check_runs_red ON check_runs (space, started_at) WHERE purpose = 'base' AND failure IS NOT NULL;

-- `files` is JSON.
CREATE TABLE acceptance_tests (
    space TEXT NOT NULL, task TEXT NOT NULL, brief BIGINT NOT NULL, agent TEXT NOT NULL, files TEXT NOT NULL,
    note TEXT NOT NULL, PRIMARY KEY (space, task)
);

-- The circuit breaker's state, for each agent or check. `record` is JSON.
CREATE TABLE streaks (
    space TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (space, kind, name)
);
-- The runs from `first_run` on share one budget of retries.
CREATE TABLE retry_budgets (space TEXT PRIMARY KEY, first_run BIGINT NOT NULL)
"""

_SUBMISSION_2 = (
    *("id", "task", "run", "agent", "branch", "base", "head", "files", "note", "subjects", "flags", "state"),
    *("created_at", "ended_at", "reason", "commit", "intent", "worker", "checked_at", "output"),
    *("old_tests_output", "judge", "judge_run", "rejection", "reverts", "clone"),
)
_MEANINGS = {
    "old_tests_fail": "The check fails without its changes to the tests and their settings.",
    "tests_removed": "It deletes a test file, or a test runner's settings.",
    "no_change": "It changes nothing.",
    "outside_paths": "It changes a file outside the task's paths.",
    "sensitive": "It changes a sensitive file, such as the settings of CI or of an agent.",
}


def upgraded(kind: str, record: dict[str, Any]) -> dict[str, Any]:
    """A format 2 record, of a store or an export, as format 3 has it."""
    if kind == "run" and "heard" in record:
        record["delivered"] = record.pop("heard")
    if kind == "submission":
        output = record.pop("old_tests_output", "")
        record["findings"] = [
            (flag, _MEANINGS[flag], "review", output if flag == "old_tests_fail" else "")
            for flag in record.pop("flags", ())
        ]
    return record


def move_submissions(sql: Transaction) -> None:
    columns = '", "'.join(_SUBMISSION_2)
    for space, *row in sql.rows(f'SELECT space, "{columns}" FROM submissions_2'):
        record = dict(zip(_SUBMISSION_2, row, strict=True))
        record |= {name: json.loads(record[name]) for name in ("files", "subjects", "flags", "reverts")}
        findings = upgraded("submission", record).pop("findings")
        keys = [record[name] for name in ("id", "task", "state", "ended_at", "commit")]
        sql.run(
            "INSERT INTO submissions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (space, *keys, int(bool(record["reverts"])), json.dumps(record)),
        )
        for position, finding in enumerate(findings):
            sql.run(
                "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)", (space, record["id"], position, *finding)
            )
    sql.run("DROP TABLE submissions_2")


def fill_from_format_1(sql: Transaction, space: str) -> None:
    """For a restored format 1 export. Format 2's step writes that format's table, which a temporary one stands in for."""
    table = next(each for each in format_2.SCHEMA.split(";\n") if "CREATE TABLE submissions" in each)
    sql.run(table.replace("CREATE TABLE", "CREATE TEMP TABLE"))
    format_2.fill_from_history(sql, space)
    sql.run("ALTER TABLE submissions RENAME TO submissions_2")
    move_submissions(sql)
