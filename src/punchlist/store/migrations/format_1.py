"""Format 1, of release 0.1.0."""

SCHEMA = """
CREATE TABLE store (identity TEXT NOT NULL);

-- `space` is a workspace's name, or `session:` and a session's.
CREATE TABLE tasks (
    position INTEGER PRIMARY KEY,
    space TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    priority DOUBLE PRECISION,
    tags TEXT NOT NULL,
    message TEXT NOT NULL,
    description TEXT NOT NULL,
    acceptance TEXT NOT NULL,
    notes TEXT NOT NULL,
    blocked_reason TEXT NOT NULL,
    blocked_by TEXT NOT NULL,
    plan TEXT,
    number INTEGER,
    assignee TEXT,
    "check" TEXT,
    paths TEXT NOT NULL,
    not_before TEXT,
    every TEXT,
    proof TEXT,
    owner TEXT,
    stage TEXT,
    claimed_at TEXT,
    completed_at TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    hold TEXT,
    token TEXT,
    lease DOUBLE PRECISION,
    lease_until TEXT,
    -- Derived from the columns above and from other rows, for the indexes.
    waiting INTEGER NOT NULL,
    state TEXT NOT NULL,
    status_key TEXT NOT NULL,
    title_hash BIGINT NOT NULL,
    rank DOUBLE PRECISION NOT NULL
);
CREATE UNIQUE INDEX tasks_by_id ON tasks (space, id);
CREATE INDEX tasks_by_title ON tasks (space, title_hash);
CREATE INDEX tasks_ready ON tasks (space, rank, position) WHERE state = 'open' AND waiting = 0;
CREATE INDEX tasks_active ON tasks (space, owner) WHERE state = 'active';
CREATE INDEX tasks_by_plan ON tasks (space, plan, number) WHERE plan IS NOT NULL;

-- `tasks.blocked_by`, the other way round.
CREATE TABLE edges (
    space TEXT NOT NULL,
    blocker TEXT NOT NULL,
    dependent TEXT NOT NULL,
    PRIMARY KEY (space, blocker, dependent)
) {clustered};

CREATE TABLE events (
    space TEXT NOT NULL,
    revision BIGINT NOT NULL,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (space, revision)
) {clustered};
CREATE INDEX events_by_subject ON events (space, subject, revision);

CREATE TABLE plans (
    space TEXT NOT NULL,
    name TEXT NOT NULL,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    created_at TEXT NOT NULL,
    PRIMARY KEY (space, name)
);

CREATE TABLE notices (
    space TEXT NOT NULL,
    id BIGINT NOT NULL,
    key TEXT NOT NULL,
    line INTEGER,
    text TEXT NOT NULL,
    dismissed INTEGER NOT NULL,
    PRIMARY KEY (space, id)
);

-- The bearer tokens of the HTTP server.
CREATE TABLE keys (
    digest TEXT PRIMARY KEY,
    id TEXT NOT NULL,
    actor TEXT NOT NULL,
    created_at TEXT NOT NULL,
    revoked_at TEXT
);

-- What was already read from boards that name `base` in their footer.
CREATE TABLE readings (
    space TEXT NOT NULL,
    base TEXT NOT NULL,
    subject TEXT NOT NULL,
    cells TEXT NOT NULL,
    PRIMARY KEY (space, base, subject)
)
"""
