"""The store's formats, as numbered steps. A released step never changes; a change is a new step."""

import os
from typing import Literal

from ...model.errors import Code, StoreError
from ..database import Transaction

VERSION = 3
Dialect = Literal["sqlite", "postgres"]


def refuse_newer(version: int, where: str) -> None:
    if version > VERSION:
        raise StoreError(
            Code.STORE_TOO_NEW,
            f"{where} was written by a newer Punchlist (format {version}; this one reads up to "
            f"{VERSION}). Upgrade Punchlist. Nothing was changed.",
        )


def migrate(sql: Transaction, version: int, dialect: Dialect) -> None:
    """Bring a store of this version up to date, within the caller's transaction. An empty one has version 0."""
    from . import format_1, format_2, format_3

    def run(script: str) -> None:
        for statement in script.format(clustered="WITHOUT ROWID" if dialect == "sqlite" else "").split(";\n"):
            sql.run(statement)

    if version < 1:
        run(format_1.SCHEMA)
        sql.run("INSERT INTO store VALUES (?)", (os.urandom(6).hex(),))
    if version < 2:
        run(format_2.SCHEMA)
    if version == 1:
        run(format_2.REFUSE_FORMAT_1[dialect])
        for (space,) in sql.rows("SELECT DISTINCT space FROM history"):
            format_2.fill_from_history(sql, space)
            format_2.fill_workers(sql, space)
            format_2.fill_tags(sql, space)
    if version < 3:
        # SQLite renames nothing while a view is broken, and those that stop release 0.1.0 are so by design.
        refuses_1 = dialect == "sqlite" and sql.rows("SELECT 1 FROM sqlite_master WHERE type = 'view'")
        if refuses_1:
            run("DROP VIEW events;\nDROP VIEW edges")
        run(format_3.SCHEMA)
        format_3.move_submissions(sql)
        if refuses_1:
            run(format_2.REFUSE_FORMAT_1[dialect])
