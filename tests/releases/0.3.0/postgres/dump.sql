


SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;


CREATE SCHEMA punchlist_frozen;


SET default_tablespace = '';

SET default_table_access_method = heap;


CREATE TABLE punchlist_frozen.acceptance_tests (
    space text NOT NULL,
    task text NOT NULL,
    brief bigint NOT NULL,
    agent text NOT NULL,
    files text NOT NULL,
    note text NOT NULL
);



CREATE TABLE punchlist_frozen.alerts (
    space text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    text text NOT NULL,
    worker text NOT NULL,
    until text
);



CREATE TABLE punchlist_frozen.check_runs (
    space text NOT NULL,
    id bigint NOT NULL,
    "check" text NOT NULL,
    command text NOT NULL,
    recipe text NOT NULL,
    tree text NOT NULL,
    commit text,
    purpose text NOT NULL,
    base text,
    task text,
    worker text NOT NULL,
    started_at text NOT NULL,
    seconds double precision NOT NULL,
    exit_code bigint,
    failure text,
    output text NOT NULL,
    was_set_up integer NOT NULL,
    flaky integer NOT NULL,
    tests text
);



CREATE TABLE punchlist_frozen.comments (
    space text NOT NULL,
    id bigint NOT NULL,
    task text NOT NULL,
    author text NOT NULL,
    at text NOT NULL,
    text text NOT NULL,
    path text,
    line integer,
    own integer DEFAULT 0 NOT NULL,
    deleted text
);



CREATE TABLE punchlist_frozen.findings (
    space text NOT NULL,
    submission bigint NOT NULL,
    "position" integer NOT NULL,
    flag text NOT NULL,
    text text NOT NULL,
    effect text NOT NULL,
    output text NOT NULL
);



CREATE TABLE punchlist_frozen.history (
    space text NOT NULL,
    revision bigint NOT NULL,
    at text NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    before text NOT NULL,
    after text NOT NULL,
    detail text NOT NULL
);



CREATE TABLE punchlist_frozen.imports (
    space text NOT NULL,
    identity text NOT NULL,
    task text NOT NULL
);



CREATE TABLE punchlist_frozen.issues (
    space text NOT NULL,
    name text NOT NULL,
    record text NOT NULL
);



CREATE TABLE punchlist_frozen.keys (
    digest text NOT NULL,
    id text NOT NULL,
    actor text NOT NULL,
    created_at text NOT NULL,
    revoked_at text
);



CREATE TABLE punchlist_frozen.links (
    space text NOT NULL,
    kind text NOT NULL,
    source text NOT NULL,
    target text NOT NULL
);



CREATE TABLE punchlist_frozen.notices (
    space text NOT NULL,
    id bigint NOT NULL,
    key text NOT NULL,
    line integer,
    text text NOT NULL,
    dismissed integer NOT NULL,
    "row" text,
    subject text,
    field text
);



CREATE TABLE punchlist_frozen.pause (
    actor text NOT NULL,
    at text NOT NULL
);



CREATE TABLE punchlist_frozen.plans (
    space text NOT NULL,
    name text NOT NULL,
    title text NOT NULL,
    status text NOT NULL,
    created_at text NOT NULL,
    spec text DEFAULT ''::text NOT NULL
);



CREATE TABLE punchlist_frozen.pull_requests (
    space text NOT NULL,
    name text NOT NULL,
    record text NOT NULL
);



CREATE TABLE punchlist_frozen.readings (
    space text NOT NULL,
    base text NOT NULL,
    subject text NOT NULL,
    cells text NOT NULL
);



CREATE TABLE punchlist_frozen.receipts (
    id text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);



CREATE TABLE punchlist_frozen.reserved_files (
    space text NOT NULL,
    task text NOT NULL,
    path text NOT NULL
);



CREATE TABLE punchlist_frozen.retry_budgets (
    space text NOT NULL,
    first_run bigint NOT NULL
);



CREATE TABLE punchlist_frozen.routes (
    space text NOT NULL,
    "position" integer NOT NULL,
    status text NOT NULL,
    tags text NOT NULL,
    agent text NOT NULL,
    next text NOT NULL
);



CREATE TABLE punchlist_frozen.runs (
    space text NOT NULL,
    id bigint NOT NULL,
    task text NOT NULL,
    worker text NOT NULL,
    agent text NOT NULL,
    attempt integer NOT NULL,
    log text NOT NULL,
    started_at text NOT NULL,
    once text,
    errand integer NOT NULL,
    claim text,
    claim_reason text,
    outcome text NOT NULL,
    ended_at text,
    reason text,
    blame text,
    spent integer NOT NULL,
    tokens bigint,
    cost double precision,
    session text,
    finished_with text,
    lands integer DEFAULT 0 NOT NULL,
    reviews bigint,
    folder text,
    step text,
    delivery text DEFAULT 'next_prompt'::text NOT NULL,
    delivered bigint DEFAULT 0 NOT NULL,
    interrupt_for bigint DEFAULT 0 NOT NULL,
    stopped_by text,
    is_tester integer DEFAULT 0 NOT NULL,
    outdated integer DEFAULT 0 NOT NULL
);



CREATE TABLE punchlist_frozen.stage_visits (
    space text NOT NULL,
    task text NOT NULL,
    stage text NOT NULL,
    visits integer NOT NULL
);



CREATE TABLE punchlist_frozen.store (
    identity text NOT NULL
);



CREATE TABLE punchlist_frozen.streaks (
    space text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    record text NOT NULL
);



CREATE TABLE punchlist_frozen.submissions (
    space text NOT NULL,
    id bigint NOT NULL,
    task text NOT NULL,
    state text NOT NULL,
    ended_at text,
    commit text,
    is_revert integer NOT NULL,
    record text NOT NULL
);



CREATE TABLE punchlist_frozen.tags (
    space text NOT NULL,
    hash bigint NOT NULL,
    task bigint NOT NULL
);



CREATE TABLE punchlist_frozen.tasks (
    "position" integer NOT NULL,
    space text NOT NULL,
    id text NOT NULL,
    title text NOT NULL,
    status text NOT NULL,
    priority double precision,
    tags text NOT NULL,
    message text NOT NULL,
    description text NOT NULL,
    acceptance text NOT NULL,
    notes text NOT NULL,
    blocked_reason text NOT NULL,
    blocked_by text NOT NULL,
    plan text,
    number integer,
    assignee text,
    "check" text,
    paths text NOT NULL,
    not_before text,
    every text,
    proof text,
    owner text,
    stage text,
    claimed_at text,
    completed_at text,
    created_at text NOT NULL,
    updated_at text NOT NULL,
    hold text,
    token text,
    lease double precision,
    lease_until text,
    waiting integer NOT NULL,
    state text NOT NULL,
    status_key text NOT NULL,
    title_hash bigint NOT NULL,
    rank double precision NOT NULL,
    created_by text,
    found_in text,
    last_stage text,
    typed_at text,
    work text,
    parent text,
    source_id text,
    subtasks integer DEFAULT 0 NOT NULL,
    subtasks_done integer DEFAULT 0 NOT NULL,
    subtasks_left integer DEFAULT 0 NOT NULL,
    parent_holds integer DEFAULT 0 NOT NULL,
    parent_not_before text,
    verdict text,
    flaky_check text,
    no_test text DEFAULT ''::text NOT NULL,
    source_file text,
    source_boxes text,
    paths_guessed integer DEFAULT 0 NOT NULL
);



CREATE TABLE punchlist_frozen.version (
    version integer NOT NULL
);



CREATE TABLE punchlist_frozen.workers (
    id text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    heartbeat_at text NOT NULL,
    expires_at text NOT NULL,
    queue text,
    clone text,
    ended_by text
);












INSERT INTO punchlist_frozen.comments VALUES ('AGENT_TASKS', 1, 'T-06U060', 'worker-1', '2026-12-31T05:39:16.154Z', 'Keep the old name', 'src/api.py', 12, 0, NULL);






INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 1, '2026-12-31T05:38:56.972Z', 'board', 'added', 'T-061LFY', '{}', '{"id": "T-061LFY", "title": "Typed by hand", "status": "coding", "priority": 1, "tags": ["ui", "caf\u00e9"], "message": "a | b\nsecond line", "created_at": "2026-12-31T05:38:56.972Z", "position": 1, "created_by": "board"}', '{"origin": "the board"}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 2, '2026-12-31T05:38:57.035Z', 'worker-1', 'edited', 'routes', '{"routes": []}', '{"routes": [["coding", "ui or api", "coder", "testing"]]}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 3, '2026-12-31T05:38:58.678Z', 'coder#fb3d58', 'claimed', 'T-061LFY', '{"status": "coding", "owner": null, "stage": null, "claimed_at": null}', '{"status": "in-progress", "owner": "coder#fb3d58", "stage": "coding", "claimed_at": "2026-12-31T05:38:58.678Z"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 4, '2026-12-31T05:38:58.678Z', 'coder#fb3d58', 'run_started', 'T-061LFY', '{}', '{}', '{"agent": "coder", "attempt": 1, "log": "logs/T-061LFY/20261231-053858-1-7097.log"}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 5, '2026-12-31T05:38:59.106Z', 'coder#fb3d58', 'moved', 'T-061LFY', '{"status": "in-progress", "owner": "coder#fb3d58", "stage": "coding", "claimed_at": "2026-12-31T05:38:58.678Z"}', '{"status": "testing", "owner": null, "stage": null, "claimed_at": null}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 6, '2026-12-31T05:38:59.309Z', 'coder#fb3d58', 'run_ended', 'T-061LFY', '{}', '{}', '{"log": "logs/T-061LFY/20261231-053858-1-7097.log", "outcome": "moved", "reason": "testing"}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 7, '2026-12-31T05:39:00.417Z', 'worker-1', 'added', 'plan:launch', '{}', '{"name": "launch", "title": "Cut the release", "status": "open", "created_at": "2026-12-31T05:39:00.417Z", "spec": ""}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 8, '2026-12-31T05:39:01.080Z', 'board', 'noticed', 'notices', '{}', '{}', '{"line": 8, "text": "This row was not read. ''soon'' is not a priority. Use a number (lower goes first), P0 to P4, critical, high, medium, low or none. Row: | Ambiguous | soon | pending | | | |"}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 9, '2026-12-31T05:39:01.189Z', 'worker-1', 'added', 'T-PA33C7', '{}', '{"id": "T-PA33C7", "title": "Checked", "status": "pending", "priority": 2, "description": "First\nsecond", "acceptance": "Green", "plan": "launch", "number": 1, "check": "passes", "created_at": "2026-12-31T05:39:01.189Z", "position": 2, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 10, '2026-12-31T05:39:02.000Z', 'worker-1', 'completed', 'T-PA33C7', '{"status": "pending", "notes": "", "proof": null, "completed_at": null}', '{"status": "done", "notes": "It holds", "proof": {"kind": "test", "value": "passes", "verdict": "checked", "check": "passes", "exit_code": 0, "output": ""}, "completed_at": "2026-12-31T05:39:02.000Z"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 11, '2026-12-31T05:39:02.791Z', 'worker-1', 'added', 'plan:old', '{}', '{"name": "old", "title": "", "status": "open", "created_at": "2026-12-31T05:39:02.791Z", "spec": ""}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 12, '2026-12-31T05:39:02.791Z', 'worker-1', 'added', 'T-Z2GB6J', '{}', '{"id": "T-Z2GB6J", "title": "Archived", "status": "pending", "priority": 2, "plan": "old", "number": 1, "created_at": "2026-12-31T05:39:02.791Z", "position": 3, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 13, '2026-12-31T05:39:04.082Z', 'worker-1', 'completed', 'T-Z2GB6J', '{"status": "pending", "proof": null, "completed_at": null}', '{"status": "done", "proof": {"kind": "file", "value": "punchlist.toml", "verdict": "found"}, "completed_at": "2026-12-31T05:39:04.082Z"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 14, '2026-12-31T05:39:04.762Z', 'worker-1', 'archived', 'plan:old', '{"status": "open"}', '{"status": "archived"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 15, '2026-12-31T05:39:05.668Z', 'worker-1', 'added', 'T-7MWKTE', '{}', '{"id": "T-7MWKTE", "title": "Claimed", "status": "pending", "priority": 0.5, "blocked_by": ["T-PA33C7"], "assignee": "worker-2", "paths": ["src/*.py"], "created_at": "2026-12-31T05:39:05.668Z", "position": 4, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 16, '2026-12-31T05:39:06.407Z', 'worker-1', 'added', 'T-0FTCU9', '{}', '{"id": "T-0FTCU9", "title": "Waiting \u5f85\u3064", "status": "pending", "blocked_by": ["T-7MWKTE", "T-PA33C7"], "created_at": "2026-12-31T05:39:06.407Z", "position": 5, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 17, '2026-12-31T05:39:07.745Z', 'worker-1', 'added', 'T-HFO865', '{}', '{"id": "T-HFO865", "title": "Deferred", "status": "pending", "priority": 2, "not_before": "2999-01-01T00:00:00.000Z", "every": "1d", "created_at": "2026-12-31T05:39:07.745Z", "position": 6, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 18, '2026-12-31T05:39:09.055Z', 'worker-1', 'added', 'T-L1OSPF', '{}', '{"id": "T-L1OSPF", "title": "Blocked", "status": "pending", "priority": 2, "check": "fails", "created_at": "2026-12-31T05:39:09.055Z", "position": 7, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 19, '2026-12-31T05:39:10.647Z', 'worker-1', 'blocked', 'T-L1OSPF', '{"status": "pending", "blocked_reason": ""}', '{"status": "blocked", "blocked_reason": "Which database?"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 20, '2026-12-31T05:39:11.146Z', 'worker-1', 'added', 'T-FE2FSV', '{}', '{"id": "T-FE2FSV", "title": "Cancelled", "status": "pending", "priority": 2, "created_at": "2026-12-31T05:39:11.146Z", "position": 8, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 21, '2026-12-31T05:39:11.794Z', 'worker-1', 'cancelled', 'T-FE2FSV', '{"status": "pending", "blocked_reason": ""}', '{"status": "cancelled", "blocked_reason": "Not needed"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 22, '2026-12-31T05:39:12.352Z', 'worker-1', 'added', 'T-JG0QD7', '{}', '{"id": "T-JG0QD7", "title": "Deleted", "status": "pending", "priority": 2, "message": "Kept in the history", "created_at": "2026-12-31T05:39:12.352Z", "position": 9, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 23, '2026-12-31T05:39:12.742Z', 'worker-1', 'deleted', 'T-JG0QD7', '{"id": "T-JG0QD7", "title": "Deleted", "status": "pending", "priority": 2, "message": "Kept in the history", "created_at": "2026-12-31T05:39:12.352Z", "position": 9, "created_by": "worker-1"}', '{}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 24, '2026-12-31T05:39:13.138Z', 'worker-1', 'edited', 'plan:launch', '{"spec": ""}', '{"spec": "Ship it.\n\nKeep the old names.\n"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 25, '2026-12-31T05:39:13.951Z', 'worker-1', 'added', 'T-OLZ0WR', '{}', '{"id": "T-OLZ0WR", "title": "Needs no test", "status": "pending", "priority": 2, "no_test": "Only a rename", "paths": ["docs/a,b.md"], "created_at": "2026-12-31T05:39:13.951Z", "position": 9, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 26, '2026-12-31T05:39:14.911Z', 'worker-1', 'added', 'T-QZID93', '{}', '{"id": "T-QZID93", "title": "Parent", "status": "pending", "priority": 2, "created_at": "2026-12-31T05:39:14.911Z", "position": 10, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 27, '2026-12-31T05:39:15.543Z', 'worker-1', 'added', 'T-06U060', '{}', '{"id": "T-06U060", "title": "Subtask", "status": "pending", "priority": 2, "tags": ["api"], "created_at": "2026-12-31T05:39:15.543Z", "position": 11, "created_by": "worker-1", "parent": "T-QZID93"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 28, '2026-12-31T05:39:16.154Z', 'worker-1', 'commented', 'T-06U060', '{}', '{}', '{"text": "Keep the old name", "path": "src/api.py", "line": 12}');
INSERT INTO punchlist_frozen.history VALUES ('frontend', 1, '2026-12-31T05:39:17.084Z', 'worker-1', 'added', 'T-SDS4HS', '{}', '{"id": "T-SDS4HS", "title": "On another board", "status": "pending", "priority": 2, "created_at": "2026-12-31T05:39:17.084Z", "position": 12, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('session:chat', 1, '2026-12-31T05:39:17.861Z', 'worker-1', 'added', 'T-2TZBKL', '{}', '{"id": "T-2TZBKL", "title": "In a session", "status": "pending", "priority": 2, "created_at": "2026-12-31T05:39:17.861Z", "position": 13, "created_by": "worker-1"}', '{}');
INSERT INTO punchlist_frozen.history VALUES ('AGENT_TASKS', 29, '2026-12-31T05:39:18.645Z', 'worker-2', 'claimed', 'T-7MWKTE', '{"status": "pending", "owner": null, "stage": null, "claimed_at": null}', '{"status": "in-progress", "owner": "worker-2", "stage": "pending", "claimed_at": "2026-12-31T05:39:18.645Z"}', '{}');









INSERT INTO punchlist_frozen.keys VALUES ('d60ba10fe42131df0d02687a56d45586b0dd18d1205047d29c909a6b01727d01', 'd60ba10f', 'build-bot', '2026-12-31T05:39:19.396Z', NULL);



INSERT INTO punchlist_frozen.links VALUES ('AGENT_TASKS', 'blocks', 'T-PA33C7', 'T-7MWKTE');
INSERT INTO punchlist_frozen.links VALUES ('AGENT_TASKS', 'blocks', 'T-PA33C7', 'T-0FTCU9');
INSERT INTO punchlist_frozen.links VALUES ('AGENT_TASKS', 'blocks', 'T-7MWKTE', 'T-0FTCU9');
INSERT INTO punchlist_frozen.links VALUES ('AGENT_TASKS', 'parent', 'T-QZID93', 'T-06U060');
INSERT INTO punchlist_frozen.links VALUES ('AGENT_TASKS', 'subtask', 'T-06U060', 'T-QZID93');



INSERT INTO punchlist_frozen.notices VALUES ('AGENT_TASKS', 8, 'row:33ec243cdeb1dfd2bf7fb1e2', 8, 'This row was not read. ''soon'' is not a priority. Use a number (lower goes first), P0 to P4, critical, high, medium, low or none. Row: | Ambiguous | soon | pending | | | |', 0, '| Ambiguous | soon | pending | | | |', NULL, NULL);






INSERT INTO punchlist_frozen.plans VALUES ('AGENT_TASKS', 'old', '', 'archived', '2026-12-31T05:39:02.791Z', '');
INSERT INTO punchlist_frozen.plans VALUES ('AGENT_TASKS', 'launch', 'Cut the release', 'open', '2026-12-31T05:39:00.417Z', 'Ship it.

Keep the old names.
');









INSERT INTO punchlist_frozen.receipts VALUES ('9fe1f50072aa328856a4d5f1', '2026-12-31 05:38:56.971675+00');
INSERT INTO punchlist_frozen.receipts VALUES ('0ccbcb78b6cc1d7cf03adbda', '2026-12-31 05:38:57.034669+00');
INSERT INTO punchlist_frozen.receipts VALUES ('94e4ed11007f041398e65e53', '2026-12-31 05:38:58.48354+00');
INSERT INTO punchlist_frozen.receipts VALUES ('de6f5f12ed263b6a9962e07e', '2026-12-31 05:38:58.510334+00');
INSERT INTO punchlist_frozen.receipts VALUES ('21604f421d3153aac8a61c4e', '2026-12-31 05:38:58.53953+00');
INSERT INTO punchlist_frozen.receipts VALUES ('3970c4518ba5c0449c6e1949', '2026-12-31 05:38:58.549531+00');
INSERT INTO punchlist_frozen.receipts VALUES ('8d80abb9edb8f2e9e64d3f96', '2026-12-31 05:38:58.650665+00');
INSERT INTO punchlist_frozen.receipts VALUES ('2ab71595146b66c2d4473dd4', '2026-12-31 05:38:58.678011+00');
INSERT INTO punchlist_frozen.receipts VALUES ('8fdcdffe0905d8a61a412014', '2026-12-31 05:38:59.035242+00');
INSERT INTO punchlist_frozen.receipts VALUES ('685e7ebca9c8fd1d4d5fdfca', '2026-12-31 05:38:59.062307+00');
INSERT INTO punchlist_frozen.receipts VALUES ('74d6a574af9790238878e210', '2026-12-31 05:38:59.106229+00');
INSERT INTO punchlist_frozen.receipts VALUES ('c0ff38019caef92c25f81f3d', '2026-12-31 05:38:59.243046+00');
INSERT INTO punchlist_frozen.receipts VALUES ('c5b8899b047d505c07f7ea5f', '2026-12-31 05:38:59.309285+00');
INSERT INTO punchlist_frozen.receipts VALUES ('fe5ad516db54a7b3e4271db1', '2026-12-31 05:38:59.651057+00');
INSERT INTO punchlist_frozen.receipts VALUES ('56cbdba3bf40f59e9d8ac323', '2026-12-31 05:39:00.348245+00');
INSERT INTO punchlist_frozen.receipts VALUES ('c1fbca46730359ab75957906', '2026-12-31 05:39:00.417191+00');
INSERT INTO punchlist_frozen.receipts VALUES ('f9d46f673de5330d24b4731a', '2026-12-31 05:39:01.079382+00');
INSERT INTO punchlist_frozen.receipts VALUES ('f8787d6e70d4080f9de15d7a', '2026-12-31 05:39:01.188796+00');
INSERT INTO punchlist_frozen.receipts VALUES ('cc92f2ae00706a3a4a3eb9aa', '2026-12-31 05:39:02.00037+00');
INSERT INTO punchlist_frozen.receipts VALUES ('6029be552dd1ce3096b35a41', '2026-12-31 05:39:02.195699+00');
INSERT INTO punchlist_frozen.receipts VALUES ('b3bfcd5fa4bb8fa9c5769a7c', '2026-12-31 05:39:02.790364+00');
INSERT INTO punchlist_frozen.receipts VALUES ('db81a514ff1f5b0ff43879e7', '2026-12-31 05:39:02.89093+00');
INSERT INTO punchlist_frozen.receipts VALUES ('b30c4067a99919d19be9faba', '2026-12-31 05:39:04.082246+00');
INSERT INTO punchlist_frozen.receipts VALUES ('2c53f861044a9c128b36f749', '2026-12-31 05:39:04.175038+00');
INSERT INTO punchlist_frozen.receipts VALUES ('ee13dd00c64e73508e2d54fd', '2026-12-31 05:39:04.761534+00');
INSERT INTO punchlist_frozen.receipts VALUES ('0d5b179f741cc8d1339b0ef8', '2026-12-31 05:39:04.816087+00');
INSERT INTO punchlist_frozen.receipts VALUES ('19b61cb653fc15cd785cab24', '2026-12-31 05:39:05.667854+00');
INSERT INTO punchlist_frozen.receipts VALUES ('fd66834661d126df69febe83', '2026-12-31 05:39:05.732015+00');
INSERT INTO punchlist_frozen.receipts VALUES ('1e526a1542f7d94aeed926a9', '2026-12-31 05:39:06.406961+00');
INSERT INTO punchlist_frozen.receipts VALUES ('43c0e407f6e2a19c0fe41520', '2026-12-31 05:39:06.507591+00');
INSERT INTO punchlist_frozen.receipts VALUES ('4a316d9e020742c541db55dd', '2026-12-31 05:39:07.744837+00');
INSERT INTO punchlist_frozen.receipts VALUES ('f9aab7200aff7fc0df0bfcc7', '2026-12-31 05:39:07.892599+00');
INSERT INTO punchlist_frozen.receipts VALUES ('168641812a7e1d6f57c837a5', '2026-12-31 05:39:09.054344+00');
INSERT INTO punchlist_frozen.receipts VALUES ('79a0a6bcaa62a46d7d3eaa13', '2026-12-31 05:39:09.153415+00');
INSERT INTO punchlist_frozen.receipts VALUES ('569836e0af5c47dc65fc992e', '2026-12-31 05:39:10.646855+00');
INSERT INTO punchlist_frozen.receipts VALUES ('2faf608d6df78728c811d4b0', '2026-12-31 05:39:10.683594+00');
INSERT INTO punchlist_frozen.receipts VALUES ('d017bf5bf172456c49b229cc', '2026-12-31 05:39:11.146289+00');
INSERT INTO punchlist_frozen.receipts VALUES ('f6a27eec27d77e5fe76c0b6b', '2026-12-31 05:39:11.191689+00');
INSERT INTO punchlist_frozen.receipts VALUES ('f193a4b6ce1b5799d128d29f', '2026-12-31 05:39:11.793997+00');
INSERT INTO punchlist_frozen.receipts VALUES ('d3598f5f5657de21ba9d56d4', '2026-12-31 05:39:11.845445+00');
INSERT INTO punchlist_frozen.receipts VALUES ('519b4ad5d0cd236fd2bfa286', '2026-12-31 05:39:12.351995+00');
INSERT INTO punchlist_frozen.receipts VALUES ('fcbc097813003472764163b1', '2026-12-31 05:39:12.393118+00');
INSERT INTO punchlist_frozen.receipts VALUES ('7d105865a6cf5623c0df9428', '2026-12-31 05:39:12.741457+00');
INSERT INTO punchlist_frozen.receipts VALUES ('6b7ec78ef12bf6c2c0ce4d74', '2026-12-31 05:39:12.784314+00');
INSERT INTO punchlist_frozen.receipts VALUES ('121a1edf4af98d9055ccaa50', '2026-12-31 05:39:13.137572+00');
INSERT INTO punchlist_frozen.receipts VALUES ('07bb3b4cfb623b29407da8f8', '2026-12-31 05:39:13.163321+00');
INSERT INTO punchlist_frozen.receipts VALUES ('86a601d3c2b8c2c29981db98', '2026-12-31 05:39:13.950937+00');
INSERT INTO punchlist_frozen.receipts VALUES ('603daf3b4fe63506befb4f79', '2026-12-31 05:39:14.013565+00');
INSERT INTO punchlist_frozen.receipts VALUES ('7d1f70e0d0c11c259d7deca1', '2026-12-31 05:39:14.910895+00');
INSERT INTO punchlist_frozen.receipts VALUES ('c9b38592af45c1e6938433b9', '2026-12-31 05:39:14.976885+00');
INSERT INTO punchlist_frozen.receipts VALUES ('4b555907b80de92dc0ed8132', '2026-12-31 05:39:15.54272+00');
INSERT INTO punchlist_frozen.receipts VALUES ('07b6ebf4b0394a48f1da608c', '2026-12-31 05:39:15.619525+00');
INSERT INTO punchlist_frozen.receipts VALUES ('6a7f6974e3633b7449a1ba82', '2026-12-31 05:39:16.153364+00');
INSERT INTO punchlist_frozen.receipts VALUES ('635d99dd7d2a970599ec26cc', '2026-12-31 05:39:17.065156+00');
INSERT INTO punchlist_frozen.receipts VALUES ('3e9b1f73b48470fe7f5c1a76', '2026-12-31 05:39:17.084571+00');
INSERT INTO punchlist_frozen.receipts VALUES ('e1d5ca5dbae7cde0913d2e6c', '2026-12-31 05:39:17.860598+00');
INSERT INTO punchlist_frozen.receipts VALUES ('a4f27184f830effdaee3a0fd', '2026-12-31 05:39:18.645208+00');
INSERT INTO punchlist_frozen.receipts VALUES ('a0e262191901c85fde253ece', '2026-12-31 05:39:19.39553+00');






INSERT INTO punchlist_frozen.retry_budgets VALUES ('AGENT_TASKS', 1);



INSERT INTO punchlist_frozen.routes VALUES ('AGENT_TASKS', 0, 'coding', 'ui or api', 'coder', 'testing');



INSERT INTO punchlist_frozen.runs VALUES ('AGENT_TASKS', 1, 'T-061LFY', 'fb3d58', 'coder', 1, 'logs/T-061LFY/20261231-053858-1-7097.log', '2026-12-31T05:38:58.678Z', NULL, 0, 'moved', 'testing', 'moved', '2026-12-31T05:38:59.309Z', 'testing', NULL, 0, NULL, NULL, NULL, NULL, 0, NULL, '.', 'git version 2.39.5', 'next_prompt', 0, 0, NULL, 0, 0);



INSERT INTO punchlist_frozen.stage_visits VALUES ('AGENT_TASKS', 'T-061LFY', 'testing', 1);



INSERT INTO punchlist_frozen.store VALUES ('2c31dee8118b');









INSERT INTO punchlist_frozen.tags VALUES ('AGENT_TASKS', 671041200, 1);
INSERT INTO punchlist_frozen.tags VALUES ('AGENT_TASKS', 2561491637, 1);
INSERT INTO punchlist_frozen.tags VALUES ('AGENT_TASKS', 2902841359, 11);



INSERT INTO punchlist_frozen.tasks VALUES (1, 'AGENT_TASKS', 'T-061LFY', 'Typed by hand', 'testing', 1, 'ui,café', 'a | b
second line', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:38:56.972Z', '2026-12-31T05:38:59.106Z', NULL, NULL, NULL, NULL, 0, 'open', 'testing', 3109174379, 1, 'board', NULL, 'coding', NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (2, 'AGENT_TASKS', 'T-PA33C7', 'Checked', 'done', 2, '', '', 'First
second', 'Green', 'It holds', '', '', 'launch', 1, NULL, 'passes', '', NULL, NULL, '{"kind": "test", "value": "passes", "verdict": "checked", "check": "passes", "exit_code": 0, "output": ""}', NULL, NULL, NULL, '2026-12-31T05:39:02.000Z', '2026-12-31T05:39:01.189Z', '2026-12-31T05:39:02.000Z', NULL, NULL, NULL, NULL, 0, 'done', 'done', 1656652575, 2, 'worker-1', NULL, 'pending', NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, 'checked', NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (3, 'AGENT_TASKS', 'T-Z2GB6J', 'Archived', 'done', 2, '', '', '', '', '', '', '', 'old', 1, NULL, NULL, '', NULL, NULL, '{"kind": "file", "value": "punchlist.toml", "verdict": "found"}', NULL, NULL, NULL, '2026-12-31T05:39:04.082Z', '2026-12-31T05:39:02.791Z', '2026-12-31T05:39:04.082Z', NULL, NULL, NULL, NULL, 0, 'done', 'done', 2563181480, 2, 'worker-1', NULL, 'pending', NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, 'found', NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (5, 'AGENT_TASKS', 'T-0FTCU9', 'Waiting 待つ', 'pending', NULL, '', '', '', '', '', '', 'T-7MWKTE,T-PA33C7', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:06.407Z', '2026-12-31T05:39:06.407Z', NULL, NULL, NULL, NULL, 1, 'open', 'pending', 2091275092, -1e+300, 'worker-1', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (6, 'AGENT_TASKS', 'T-HFO865', 'Deferred', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', '2999-01-01T00:00:00.000Z', '1d', NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:07.745Z', '2026-12-31T05:39:07.745Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 1511164620, 2, 'worker-1', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (7, 'AGENT_TASKS', 'T-L1OSPF', 'Blocked', 'blocked', 2, '', '', '', '', '', 'Which database?', '', NULL, NULL, NULL, 'fails', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:09.055Z', '2026-12-31T05:39:10.647Z', NULL, NULL, NULL, NULL, 0, 'blocked', 'blocked', 367579676, 2, 'worker-1', NULL, 'pending', NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (8, 'AGENT_TASKS', 'T-FE2FSV', 'Cancelled', 'cancelled', 2, '', '', '', '', '', 'Not needed', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:11.146Z', '2026-12-31T05:39:11.794Z', NULL, NULL, NULL, NULL, 0, 'cancelled', 'cancelled', 2063890788, 2, 'worker-1', NULL, 'pending', NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (9, 'AGENT_TASKS', 'T-OLZ0WR', 'Needs no test', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, 'docs/a,b.md', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:13.951Z', '2026-12-31T05:39:13.951Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 736675732, 2, 'worker-1', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, 'Only a rename', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (11, 'AGENT_TASKS', 'T-06U060', 'Subtask', 'pending', 2, 'api', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:15.543Z', '2026-12-31T05:39:15.543Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 1148620850, 2, 'worker-1', NULL, NULL, NULL, NULL, 'T-QZID93', NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (10, 'AGENT_TASKS', 'T-QZID93', 'Parent', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:14.911Z', '2026-12-31T05:39:14.911Z', NULL, NULL, NULL, NULL, 1, 'open', 'pending', 975332729, 2, 'worker-1', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 1, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (12, 'frontend', 'T-SDS4HS', 'On another board', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:17.084Z', '2026-12-31T05:39:17.084Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 2635174151, 2, 'worker-1', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (13, 'session:chat', 'T-2TZBKL', 'In a session', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-31T05:39:17.861Z', '2026-12-31T05:39:17.861Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 1688602875, 2, 'worker-1', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);
INSERT INTO punchlist_frozen.tasks VALUES (4, 'AGENT_TASKS', 'T-7MWKTE', 'Claimed', 'in-progress', 0.5, '', '', '', '', '', '', 'T-PA33C7', NULL, NULL, 'worker-2', NULL, 'src/*.py', NULL, NULL, NULL, 'worker-2', 'pending', '2026-12-31T05:39:18.645Z', NULL, '2026-12-31T05:39:05.668Z', '2026-12-31T05:39:18.645Z', 'name', 'T-7MWKTE.8579c513c9290e7b', 1, '2026-12-31T05:39:19.645Z', 0, 'active', 'inprogress', 1738537759, 0.5, 'worker-1', NULL, 'pending', NULL, NULL, NULL, NULL, 0, 0, 0, 0, NULL, NULL, NULL, '', NULL, NULL, 0);



INSERT INTO punchlist_frozen.version VALUES (3);






ALTER TABLE ONLY punchlist_frozen.acceptance_tests
    ADD CONSTRAINT acceptance_tests_pkey PRIMARY KEY (space, task);



ALTER TABLE ONLY punchlist_frozen.check_runs
    ADD CONSTRAINT check_runs_pkey PRIMARY KEY (space, id);



ALTER TABLE ONLY punchlist_frozen.comments
    ADD CONSTRAINT comments_pkey PRIMARY KEY (space, id);



ALTER TABLE ONLY punchlist_frozen.history
    ADD CONSTRAINT events_pkey PRIMARY KEY (space, revision);



ALTER TABLE ONLY punchlist_frozen.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (space, submission, "position");



ALTER TABLE ONLY punchlist_frozen.issues
    ADD CONSTRAINT issues_pkey PRIMARY KEY (space, name);



ALTER TABLE ONLY punchlist_frozen.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (digest);



ALTER TABLE ONLY punchlist_frozen.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (space, kind, source, target);



ALTER TABLE ONLY punchlist_frozen.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (space, id);



ALTER TABLE ONLY punchlist_frozen.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (space, name);



ALTER TABLE ONLY punchlist_frozen.pull_requests
    ADD CONSTRAINT pull_requests_pkey PRIMARY KEY (space, name);



ALTER TABLE ONLY punchlist_frozen.readings
    ADD CONSTRAINT readings_pkey PRIMARY KEY (space, base, subject);



ALTER TABLE ONLY punchlist_frozen.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (id);



ALTER TABLE ONLY punchlist_frozen.retry_budgets
    ADD CONSTRAINT retry_budgets_pkey PRIMARY KEY (space);



ALTER TABLE ONLY punchlist_frozen.routes
    ADD CONSTRAINT routes_pkey PRIMARY KEY (space, "position");



ALTER TABLE ONLY punchlist_frozen.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (space, id);



ALTER TABLE ONLY punchlist_frozen.streaks
    ADD CONSTRAINT streaks_pkey PRIMARY KEY (space, kind, name);



ALTER TABLE ONLY punchlist_frozen.submissions
    ADD CONSTRAINT submissions_by_id PRIMARY KEY (space, id);



ALTER TABLE ONLY punchlist_frozen.tags
    ADD CONSTRAINT tags_pkey PRIMARY KEY (space, hash, task);



ALTER TABLE ONLY punchlist_frozen.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY ("position");



ALTER TABLE ONLY punchlist_frozen.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);



CREATE INDEX check_runs_by_recipe ON punchlist_frozen.check_runs USING btree (space, recipe, id);



CREATE INDEX check_runs_by_tree ON punchlist_frozen.check_runs USING btree (space, recipe, tree, id);



CREATE INDEX check_runs_red ON punchlist_frozen.check_runs USING btree (space, started_at) WHERE ((purpose = 'base'::text) AND (failure IS NOT NULL));



CREATE INDEX comments_by_task ON punchlist_frozen.comments USING btree (space, task);



CREATE INDEX events_by_subject ON punchlist_frozen.history USING btree (space, subject, revision);



CREATE INDEX imports_by_space ON punchlist_frozen.imports USING btree (space);



CREATE INDEX reserved_files_by_task ON punchlist_frozen.reserved_files USING btree (space, task);



CREATE INDEX runs_by_end ON punchlist_frozen.runs USING btree (space, ended_at);



CREATE INDEX runs_by_task ON punchlist_frozen.runs USING btree (space, task);



CREATE INDEX runs_by_worker ON punchlist_frozen.runs USING btree (space, worker, started_at);



CREATE INDEX runs_in_progress ON punchlist_frozen.runs USING btree (space, worker) WHERE (outcome = 'running'::text);



CREATE INDEX stage_visits_by_task ON punchlist_frozen.stage_visits USING btree (space, task);



CREATE INDEX submissions_by_task ON punchlist_frozen.submissions USING btree (space, task);



CREATE INDEX submissions_landed ON punchlist_frozen.submissions USING btree (space, ended_at) WHERE (state = 'landed'::text);



CREATE INDEX submissions_open ON punchlist_frozen.submissions USING btree (space, state) WHERE (ended_at IS NULL);



CREATE INDEX submissions_returned ON punchlist_frozen.submissions USING btree (space, ended_at) WHERE (state = 'returned'::text);



CREATE INDEX tasks_active ON punchlist_frozen.tasks USING btree (space, owner) WHERE (state = 'active'::text);



CREATE UNIQUE INDEX tasks_by_id ON punchlist_frozen.tasks USING btree (space, id);



CREATE INDEX tasks_by_parent ON punchlist_frozen.tasks USING btree (space, parent, state) WHERE (parent IS NOT NULL);



CREATE INDEX tasks_by_plan ON punchlist_frozen.tasks USING btree (space, plan, number) WHERE (plan IS NOT NULL);



CREATE INDEX tasks_by_source ON punchlist_frozen.tasks USING btree (space, source_id) WHERE (source_id IS NOT NULL);



CREATE INDEX tasks_by_title ON punchlist_frozen.tasks USING btree (space, title_hash);



CREATE INDEX tasks_cancelled ON punchlist_frozen.tasks USING btree (space, id) WHERE (state = 'cancelled'::text);



CREATE INDEX tasks_completed ON punchlist_frozen.tasks USING btree (space, completed_at, "position") WHERE (completed_at IS NOT NULL);



CREATE INDEX tasks_dated ON punchlist_frozen.tasks USING btree (space, waiting) WHERE ((state = 'open'::text) AND ((not_before IS NOT NULL) OR (parent_not_before IS NOT NULL)));



CREATE INDEX tasks_decayed ON punchlist_frozen.tasks USING btree (space, rank, "position") WHERE (verdict = 'decayed'::text);



CREATE INDEX tasks_done ON punchlist_frozen.tasks USING btree (space) WHERE (state = 'done'::text);



CREATE INDEX tasks_flaky ON punchlist_frozen.tasks USING btree (space, flaky_check, completed_at) WHERE (flaky_check IS NOT NULL);



CREATE INDEX tasks_found ON punchlist_frozen.tasks USING btree (space, created_at, "position") WHERE (found_in IS NOT NULL);



CREATE INDEX tasks_held ON punchlist_frozen.tasks USING btree (space, rank, "position") WHERE (state = 'blocked'::text);



CREATE INDEX tasks_in_review ON punchlist_frozen.tasks USING btree (space, hold) WHERE (hold = ANY (ARRAY['review'::text, 'approval'::text]));



CREATE INDEX tasks_ready ON punchlist_frozen.tasks USING btree (space, rank, "position") WHERE ((state = 'open'::text) AND (waiting = 0));



CREATE INDEX tasks_staged ON punchlist_frozen.tasks USING btree (space, status_key) WHERE ((state = 'open'::text) AND (status_key <> 'pending'::text));



CREATE INDEX tasks_waiting ON punchlist_frozen.tasks USING btree (space) WHERE ((state = 'open'::text) AND (waiting > 0));




