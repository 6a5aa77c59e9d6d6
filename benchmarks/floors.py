"""The least that each kind of work can cost: the same durability, and none of the rules."""

import sqlite3
import sys
import time

from harness import folder

PYTHON_START = (sys.executable, "-c", "import sqlite3, json, argparse")
SDK_SERVER = [
    sys.executable,
    "-c",
    "from mcp.server import MCPServer; server = MCPServer('bare'); server.tool('one')(lambda: 1); server.run()",
]
TABLE = (
    "CREATE TABLE bare (id INTEGER PRIMARY KEY, state TEXT, owner TEXT);"
    "CREATE INDEX bare_open ON bare (id) WHERE state = 'open';"
    "INSERT INTO bare WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
    "SELECT i, 'open', NULL FROM n"
)
_CLAIM = (
    "UPDATE bare SET state = 'active', owner = 'me' "
    "WHERE id = (SELECT id FROM bare WHERE state = 'open' ORDER BY id LIMIT 1 {}) RETURNING id"
)


def sqlite_cycle(size):
    connection = sqlite3.connect(folder() / "bare.db", isolation_level=None)
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;" + TABLE.format(size))

    def cycle():
        [taken] = connection.execute(_CLAIM.format("")).fetchall()
        connection.execute("UPDATE bare SET state = 'done' WHERE id = ?", taken)

    return cycle


def postgres_cycle(url):
    import psycopg

    connection = psycopg.connect(url, autocommit=True)

    def cycle():
        [taken] = connection.execute(_CLAIM.format("FOR UPDATE SKIP LOCKED")).fetchall()
        connection.execute("UPDATE bare SET state = 'done' WHERE id = %s", taken)

    return cycle


def rate(cycle, times):
    began = time.perf_counter()
    for _ in range(times):
        cycle()
    return times / (time.perf_counter() - began)
