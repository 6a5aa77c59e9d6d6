"""Queries on the bearer tokens of the HTTP server, which belong to the whole store."""

from typing import NamedTuple

from .database import Transaction


class ApiKey(NamedTuple):
    id: str
    actor: str
    created_at: str
    revoked_at: str | None = None


class ApiKeys:
    def __init__(self, transaction: Transaction) -> None:
        self._sql = transaction

    def all(self) -> list[ApiKey]:
        rows = self._sql.rows("SELECT id, actor, created_at, revoked_at FROM keys ORDER BY created_at, id")
        return [ApiKey(*row) for row in rows]

    def add(self, key: ApiKey, digest: str) -> None:
        self._sql.run("INSERT INTO keys VALUES (?, ?, ?, ?, ?)", (digest, *key))

    def actor_of(self, digest: str) -> str | None:
        rows = self._sql.rows("SELECT actor FROM keys WHERE digest = ? AND revoked_at IS NULL", (digest,))
        return str(rows[0][0]) if rows else None

    def revoke(self, key: ApiKey) -> ApiKey:
        self._sql.run("UPDATE keys SET revoked_at = ? WHERE id = ?", (self._sql.now, key.id))
        return key._replace(revoked_at=self._sql.now)
