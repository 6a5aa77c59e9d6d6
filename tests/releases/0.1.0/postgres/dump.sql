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
CREATE TABLE punchlist_frozen.edges (
    space text NOT NULL,
    blocker text NOT NULL,
    dependent text NOT NULL
);
CREATE TABLE punchlist_frozen.events (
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
CREATE TABLE punchlist_frozen.keys (
    digest text NOT NULL,
    id text NOT NULL,
    actor text NOT NULL,
    created_at text NOT NULL,
    revoked_at text
);
CREATE TABLE punchlist_frozen.notices (
    space text NOT NULL,
    id bigint NOT NULL,
    key text NOT NULL,
    line integer,
    text text NOT NULL,
    dismissed integer NOT NULL
);
CREATE TABLE punchlist_frozen.plans (
    space text NOT NULL,
    name text NOT NULL,
    title text NOT NULL,
    status text NOT NULL,
    created_at text NOT NULL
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
CREATE TABLE punchlist_frozen.store (
    identity text NOT NULL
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
    rank double precision NOT NULL
);
CREATE TABLE punchlist_frozen.version (
    version integer NOT NULL
);
INSERT INTO punchlist_frozen.edges VALUES ('AGENT_TASKS', 'T-PA33C7', 'T-7MWKTE');
INSERT INTO punchlist_frozen.edges VALUES ('AGENT_TASKS', 'T-PA33C7', 'T-0FTCU9');
INSERT INTO punchlist_frozen.edges VALUES ('AGENT_TASKS', 'T-7MWKTE', 'T-0FTCU9');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 1, '2026-12-26T01:25:36.470Z', 'board', 'noticed', 'notices', '{}', '{}', '{"line": 8, "text": "This row was not read. ''soon'' is not a priority. Use a number (lower goes first), P0 to P4, critical, high, medium, low or none. Row: | Ambiguous | soon | pending | | | |", "origin": "the board"}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 2, '2026-12-26T01:25:36.470Z', 'board', 'added', 'T-061LFY', '{}', '{"id": "T-061LFY", "title": "Typed by hand", "status": "coding", "priority": 1, "tags": ["ui", "caf\u00e9"], "message": "a | b\nsecond line", "created_at": "2026-12-26T01:25:36.470Z", "position": 1}', '{"origin": "the board"}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 3, '2026-12-26T01:25:36.481Z', 'worker-1', 'edited', 'routes', '{"routes": []}', '{"routes": [["coding", "ui or api", "coder", "testing"]]}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 4, '2026-12-26T01:25:36.829Z', 'coder#0c12dd', 'claimed', 'T-061LFY', '{"status": "coding", "owner": null, "stage": null, "claimed_at": null}', '{"status": "in-progress", "owner": "coder#0c12dd", "stage": "coding", "claimed_at": "2026-12-26T01:25:36.829Z"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 5, '2026-12-26T01:25:36.829Z', 'coder#0c12dd', 'run_started', 'T-061LFY', '{}', '{}', '{"agent": "coder", "attempt": 1, "log": "/projects_______/postgres/.punchlist/logs/T-061LFY/20261226-012536-1-ec76.log"}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 6, '2026-12-26T01:25:36.895Z', 'coder#0c12dd', 'moved', 'T-061LFY', '{"status": "in-progress", "owner": "coder#0c12dd", "stage": "coding", "claimed_at": "2026-12-26T01:25:36.829Z"}', '{"status": "testing", "owner": null, "stage": null, "claimed_at": null}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 7, '2026-12-26T01:25:36.906Z', 'coder#0c12dd', 'run_ended', 'T-061LFY', '{}', '{}', '{"log": "/projects_______/postgres/.punchlist/logs/T-061LFY/20261226-012536-1-ec76.log", "outcome": "moved", "reason": "testing"}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 8, '2026-12-26T01:25:37.252Z', 'worker-1', 'added', 'plan:launch', '{}', '{"name": "launch", "title": "Cut the release", "status": "open", "created_at": "2026-12-26T01:25:37.252Z"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 9, '2026-12-26T01:25:37.563Z', 'worker-1', 'added', 'T-PA33C7', '{}', '{"id": "T-PA33C7", "title": "Checked", "status": "pending", "priority": 2, "description": "First\nsecond", "acceptance": "Green", "plan": "launch", "number": 1, "check": "passes", "created_at": "2026-12-26T01:25:37.563Z", "position": 2}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 10, '2026-12-26T01:25:37.877Z', 'worker-1', 'completed', 'T-PA33C7', '{"status": "pending", "notes": "", "proof": null, "completed_at": null}', '{"status": "done", "notes": "It holds", "proof": {"kind": "test", "value": "passes", "verdict": "checked", "check": "passes", "exit_code": 0, "output": ""}, "completed_at": "2026-12-26T01:25:37.877Z"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 11, '2026-12-26T01:25:38.163Z', 'worker-1', 'added', 'plan:old', '{}', '{"name": "old", "title": "", "status": "open", "created_at": "2026-12-26T01:25:38.163Z"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 12, '2026-12-26T01:25:38.163Z', 'worker-1', 'added', 'T-Z2GB6J', '{}', '{"id": "T-Z2GB6J", "title": "Archived", "status": "pending", "priority": 2, "plan": "old", "number": 1, "created_at": "2026-12-26T01:25:38.163Z", "position": 3}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 13, '2026-12-26T01:25:38.491Z', 'worker-1', 'completed', 'T-Z2GB6J', '{"status": "pending", "proof": null, "completed_at": null}', '{"status": "done", "proof": {"kind": "file", "value": "punchlist.toml", "verdict": "found"}, "completed_at": "2026-12-26T01:25:38.491Z"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 14, '2026-12-26T01:25:38.762Z', 'worker-1', 'archived', 'plan:old', '{"status": "open"}', '{"status": "archived"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 15, '2026-12-26T01:25:39.175Z', 'worker-1', 'added', 'T-7MWKTE', '{}', '{"id": "T-7MWKTE", "title": "Claimed", "status": "pending", "priority": 0.5, "blocked_by": ["T-PA33C7"], "assignee": "worker-2", "paths": ["src/*.py"], "created_at": "2026-12-26T01:25:39.175Z", "position": 4}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 16, '2026-12-26T01:25:39.579Z', 'worker-1', 'added', 'T-0FTCU9', '{}', '{"id": "T-0FTCU9", "title": "Waiting \u5f85\u3064", "status": "pending", "blocked_by": ["T-7MWKTE", "T-PA33C7"], "created_at": "2026-12-26T01:25:39.579Z", "position": 5}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 17, '2026-12-26T01:25:39.842Z', 'worker-1', 'added', 'T-HFO865', '{}', '{"id": "T-HFO865", "title": "Deferred", "status": "pending", "priority": 2, "not_before": "2999-01-01T00:00:00.000Z", "every": "1d", "created_at": "2026-12-26T01:25:39.842Z", "position": 6}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 18, '2026-12-26T01:25:40.118Z', 'worker-1', 'added', 'T-L1OSPF', '{}', '{"id": "T-L1OSPF", "title": "Blocked", "status": "pending", "priority": 2, "check": "fails", "created_at": "2026-12-26T01:25:40.118Z", "position": 7}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 19, '2026-12-26T01:25:40.379Z', 'worker-1', 'blocked', 'T-L1OSPF', '{"status": "pending", "blocked_reason": ""}', '{"status": "blocked", "blocked_reason": "Which database?"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 20, '2026-12-26T01:25:40.675Z', 'worker-1', 'added', 'T-FE2FSV', '{}', '{"id": "T-FE2FSV", "title": "Cancelled", "status": "pending", "priority": 2, "created_at": "2026-12-26T01:25:40.675Z", "position": 8}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 21, '2026-12-26T01:25:40.941Z', 'worker-1', 'cancelled', 'T-FE2FSV', '{"status": "pending", "blocked_reason": ""}', '{"status": "cancelled", "blocked_reason": "Not needed"}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 22, '2026-12-26T01:25:41.191Z', 'worker-1', 'added', 'T-JG0QD7', '{}', '{"id": "T-JG0QD7", "title": "Deleted", "status": "pending", "priority": 2, "message": "Kept in the history", "created_at": "2026-12-26T01:25:41.191Z", "position": 9}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 23, '2026-12-26T01:25:41.444Z', 'worker-1', 'deleted', 'T-JG0QD7', '{"id": "T-JG0QD7", "title": "Deleted", "status": "pending", "priority": 2, "message": "Kept in the history", "created_at": "2026-12-26T01:25:41.191Z", "position": 9}', '{}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('frontend', 1, '2026-12-26T01:25:41.719Z', 'worker-1', 'added', 'T-SDS4HS', '{}', '{"id": "T-SDS4HS", "title": "On another board", "status": "pending", "priority": 2, "created_at": "2026-12-26T01:25:41.719Z", "position": 9}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('session:chat', 1, '2026-12-26T01:25:41.973Z', 'worker-1', 'added', 'T-2TZBKL', '{}', '{"id": "T-2TZBKL", "title": "In a session", "status": "pending", "priority": 2, "created_at": "2026-12-26T01:25:41.973Z", "position": 10}', '{}');
INSERT INTO punchlist_frozen.events VALUES ('AGENT_TASKS', 24, '2026-12-26T01:25:42.260Z', 'worker-2', 'claimed', 'T-7MWKTE', '{"status": "pending", "owner": null, "stage": null, "claimed_at": null}', '{"status": "in-progress", "owner": "worker-2", "stage": "pending", "claimed_at": "2026-12-26T01:25:42.260Z"}', '{}');
INSERT INTO punchlist_frozen.keys VALUES ('f8478342a709f9a876fd2c79637609c686584d8ce65ea16622e59842fa20b2e6', 'f8478342', 'build-bot', '2026-12-26T01:25:42.582Z', NULL);
INSERT INTO punchlist_frozen.notices VALUES ('AGENT_TASKS', 1, 'row:33ec243cdeb1dfd2bf7fb1e2', 8, 'This row was not read. ''soon'' is not a priority. Use a number (lower goes first), P0 to P4, critical, high, medium, low or none. Row: | Ambiguous | soon | pending | | | |', 0);
INSERT INTO punchlist_frozen.plans VALUES ('AGENT_TASKS', 'launch', 'Cut the release', 'open', '2026-12-26T01:25:37.252Z');
INSERT INTO punchlist_frozen.plans VALUES ('AGENT_TASKS', 'old', '', 'archived', '2026-12-26T01:25:38.163Z');
INSERT INTO punchlist_frozen.receipts VALUES ('4c6d7a996fd43398ea6de723', '2026-12-26 01:25:36.46992+00');
INSERT INTO punchlist_frozen.receipts VALUES ('92e1e46f5c1f98a4eb4acef4', '2026-12-26 01:25:36.481086+00');
INSERT INTO punchlist_frozen.receipts VALUES ('4a0aba92286f404f624493b4', '2026-12-26 01:25:36.829101+00');
INSERT INTO punchlist_frozen.receipts VALUES ('c215b1e93589ad72730ab2c2', '2026-12-26 01:25:36.854095+00');
INSERT INTO punchlist_frozen.receipts VALUES ('7e57dc71428e9473c05fd24e', '2026-12-26 01:25:36.895028+00');
INSERT INTO punchlist_frozen.receipts VALUES ('c3ca91d3d56e1c25f0c02eee', '2026-12-26 01:25:36.906643+00');
INSERT INTO punchlist_frozen.receipts VALUES ('b31391cbc7a038880c80b907', '2026-12-26 01:25:37.252336+00');
INSERT INTO punchlist_frozen.receipts VALUES ('a1d14c7fe9d90a870e492108', '2026-12-26 01:25:37.277232+00');
INSERT INTO punchlist_frozen.receipts VALUES ('0da98f1cb1b0ef9561f42a87', '2026-12-26 01:25:37.563026+00');
INSERT INTO punchlist_frozen.receipts VALUES ('fe08698dbd67d638bdc09ea5', '2026-12-26 01:25:37.589457+00');
INSERT INTO punchlist_frozen.receipts VALUES ('3355c8e34cc4363c15fae618', '2026-12-26 01:25:37.877299+00');
INSERT INTO punchlist_frozen.receipts VALUES ('1ad8067fc192b353bf502d43', '2026-12-26 01:25:37.903688+00');
INSERT INTO punchlist_frozen.receipts VALUES ('09fc76bf263c542ca79500eb', '2026-12-26 01:25:38.163355+00');
INSERT INTO punchlist_frozen.receipts VALUES ('627d112422a9204aca5de3a3', '2026-12-26 01:25:38.189957+00');
INSERT INTO punchlist_frozen.receipts VALUES ('a84fb6f0d23a45197f0cf1dd', '2026-12-26 01:25:38.491256+00');
INSERT INTO punchlist_frozen.receipts VALUES ('b85249876e77d217ba8f8203', '2026-12-26 01:25:38.762009+00');
INSERT INTO punchlist_frozen.receipts VALUES ('a12f3354fdb6b2c0d80c83a1', '2026-12-26 01:25:38.796919+00');
INSERT INTO punchlist_frozen.receipts VALUES ('e59e4473d0502d1aa5ae5ff4', '2026-12-26 01:25:39.174898+00');
INSERT INTO punchlist_frozen.receipts VALUES ('3b03ffe75e66edd15a57121e', '2026-12-26 01:25:39.217247+00');
INSERT INTO punchlist_frozen.receipts VALUES ('35c3ad735a4437f33869cd5c', '2026-12-26 01:25:39.579397+00');
INSERT INTO punchlist_frozen.receipts VALUES ('e0fc101e0e80e88efa53e182', '2026-12-26 01:25:39.842014+00');
INSERT INTO punchlist_frozen.receipts VALUES ('8d328d19979def62b66a90f5', '2026-12-26 01:25:39.869035+00');
INSERT INTO punchlist_frozen.receipts VALUES ('4740165c8bc2811b11aff278', '2026-12-26 01:25:40.118395+00');
INSERT INTO punchlist_frozen.receipts VALUES ('13cd073e17f6c638c5d3123b', '2026-12-26 01:25:40.379167+00');
INSERT INTO punchlist_frozen.receipts VALUES ('f45e33341f46b833f1de122c', '2026-12-26 01:25:40.406301+00');
INSERT INTO punchlist_frozen.receipts VALUES ('6e900652de7d9da8b5ba032d', '2026-12-26 01:25:40.67546+00');
INSERT INTO punchlist_frozen.receipts VALUES ('705c28bd2353d2e419b0c449', '2026-12-26 01:25:40.94146+00');
INSERT INTO punchlist_frozen.receipts VALUES ('af204e6481469ce9e5fc2ac0', '2026-12-26 01:25:41.190992+00');
INSERT INTO punchlist_frozen.receipts VALUES ('dcebd074d2d050d08468b78a', '2026-12-26 01:25:41.443646+00');
INSERT INTO punchlist_frozen.receipts VALUES ('1aa9aa6aaca0f2628a5aaa79', '2026-12-26 01:25:41.714849+00');
INSERT INTO punchlist_frozen.receipts VALUES ('87162777529420ceb679c422', '2026-12-26 01:25:41.719659+00');
INSERT INTO punchlist_frozen.receipts VALUES ('066ed9aa0057a3395120bf20', '2026-12-26 01:25:41.97312+00');
INSERT INTO punchlist_frozen.receipts VALUES ('fe137020d5ad697686ffaefd', '2026-12-26 01:25:42.2596+00');
INSERT INTO punchlist_frozen.receipts VALUES ('69518e5b4c5ae0b111072580', '2026-12-26 01:25:42.581666+00');
INSERT INTO punchlist_frozen.store VALUES ('84a4ff037db2');
INSERT INTO punchlist_frozen.tasks VALUES (1, 'AGENT_TASKS', 'T-061LFY', 'Typed by hand', 'testing', 1, 'ui,café', 'a | b
second line', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26T01:25:36.470Z', '2026-12-26T01:25:36.895Z', NULL, NULL, NULL, NULL, 0, 'open', 'testing', 3109174379, 1);
INSERT INTO punchlist_frozen.tasks VALUES (2, 'AGENT_TASKS', 'T-PA33C7', 'Checked', 'done', 2, '', '', 'First
second', 'Green', 'It holds', '', '', 'launch', 1, NULL, 'passes', '', NULL, NULL, '{"kind": "test", "value": "passes", "verdict": "checked", "check": "passes", "exit_code": 0, "output": ""}', NULL, NULL, NULL, '2026-12-26T01:25:37.877Z', '2026-12-26T01:25:37.563Z', '2026-12-26T01:25:37.877Z', NULL, NULL, NULL, NULL, 0, 'done', 'done', 1656652575, 2);
INSERT INTO punchlist_frozen.tasks VALUES (3, 'AGENT_TASKS', 'T-Z2GB6J', 'Archived', 'done', 2, '', '', '', '', '', '', '', 'old', 1, NULL, NULL, '', NULL, NULL, '{"kind": "file", "value": "punchlist.toml", "verdict": "found"}', NULL, NULL, NULL, '2026-12-26T01:25:38.491Z', '2026-12-26T01:25:38.163Z', '2026-12-26T01:25:38.491Z', NULL, NULL, NULL, NULL, 0, 'done', 'done', 2563181480, 2);
INSERT INTO punchlist_frozen.tasks VALUES (5, 'AGENT_TASKS', 'T-0FTCU9', 'Waiting 待つ', 'pending', NULL, '', '', '', '', '', '', 'T-7MWKTE,T-PA33C7', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26T01:25:39.579Z', '2026-12-26T01:25:39.579Z', NULL, NULL, NULL, NULL, 1, 'open', 'pending', 2091275092, -1e+300);
INSERT INTO punchlist_frozen.tasks VALUES (6, 'AGENT_TASKS', 'T-HFO865', 'Deferred', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', '2999-01-01T00:00:00.000Z', '1d', NULL, NULL, NULL, NULL, NULL, '2026-12-26T01:25:39.842Z', '2026-12-26T01:25:39.842Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 1511164620, 2);
INSERT INTO punchlist_frozen.tasks VALUES (7, 'AGENT_TASKS', 'T-L1OSPF', 'Blocked', 'blocked', 2, '', '', '', '', '', 'Which database?', '', NULL, NULL, NULL, 'fails', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26T01:25:40.118Z', '2026-12-26T01:25:40.379Z', NULL, NULL, NULL, NULL, 0, 'blocked', 'blocked', 367579676, 2);
INSERT INTO punchlist_frozen.tasks VALUES (8, 'AGENT_TASKS', 'T-FE2FSV', 'Cancelled', 'cancelled', 2, '', '', '', '', '', 'Not needed', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26T01:25:40.675Z', '2026-12-26T01:25:40.941Z', NULL, NULL, NULL, NULL, 0, 'cancelled', 'cancelled', 2063890788, 2);
INSERT INTO punchlist_frozen.tasks VALUES (9, 'frontend', 'T-SDS4HS', 'On another board', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26T01:25:41.719Z', '2026-12-26T01:25:41.719Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 2635174151, 2);
INSERT INTO punchlist_frozen.tasks VALUES (10, 'session:chat', 'T-2TZBKL', 'In a session', 'pending', 2, '', '', '', '', '', '', '', NULL, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26T01:25:41.973Z', '2026-12-26T01:25:41.973Z', NULL, NULL, NULL, NULL, 0, 'open', 'pending', 1688602875, 2);
INSERT INTO punchlist_frozen.tasks VALUES (4, 'AGENT_TASKS', 'T-7MWKTE', 'Claimed', 'in-progress', 0.5, '', '', '', '', '', '', 'T-PA33C7', NULL, NULL, 'worker-2', NULL, 'src/*.py', NULL, NULL, NULL, 'worker-2', 'pending', '2026-12-26T01:25:42.260Z', NULL, '2026-12-26T01:25:39.175Z', '2026-12-26T01:25:42.260Z', 'name', 'T-7MWKTE.cc40b0ef6d91bf50', 1, '2026-12-26T01:25:43.260Z', 0, 'active', 'inprogress', 1738537759, 0.5);
INSERT INTO punchlist_frozen.version VALUES (1);
ALTER TABLE ONLY punchlist_frozen.edges
    ADD CONSTRAINT edges_pkey PRIMARY KEY (space, blocker, dependent);
ALTER TABLE ONLY punchlist_frozen.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (space, revision);
ALTER TABLE ONLY punchlist_frozen.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY punchlist_frozen.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (space, id);
ALTER TABLE ONLY punchlist_frozen.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (space, name);
ALTER TABLE ONLY punchlist_frozen.readings
    ADD CONSTRAINT readings_pkey PRIMARY KEY (space, base, subject);
ALTER TABLE ONLY punchlist_frozen.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY punchlist_frozen.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY ("position");
CREATE INDEX events_by_subject ON punchlist_frozen.events USING btree (space, subject, revision);
CREATE INDEX tasks_active ON punchlist_frozen.tasks USING btree (space, owner) WHERE (state = 'active'::text);
CREATE UNIQUE INDEX tasks_by_id ON punchlist_frozen.tasks USING btree (space, id);
CREATE INDEX tasks_by_plan ON punchlist_frozen.tasks USING btree (space, plan, number) WHERE (plan IS NOT NULL);
CREATE INDEX tasks_by_title ON punchlist_frozen.tasks USING btree (space, title_hash);
CREATE INDEX tasks_ready ON punchlist_frozen.tasks USING btree (space, rank, "position") WHERE ((state = 'open'::text) AND (waiting = 0));
