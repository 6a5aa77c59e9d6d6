"""Bearer tokens for the HTTP server. Each names its actor, and only its hash is stored."""

import hashlib
import secrets

from ..model import fields
from ..model.errors import NotFound, invalid, quote
from ..store.keys import Key, Keys
from .desk import Desk
from .unit import Unit


def _digest(token: str) -> str:
    """A token is 256 random bits, so a quick hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def create(desk: Desk, actor: str) -> tuple[Key, str]:
    name, token = fields.required("actor", actor), f"punchlist_{secrets.token_urlsafe(32)}"
    if ":" in name:
        raise invalid("An actor's name cannot have a colon, which sets off the names of its sub-agents.")

    def work(unit: Unit) -> Key:
        key = Key(_digest(token)[:8], name, unit.now)
        Keys(unit.sql).add(key, _digest(token))
        return key

    return desk.write(work, creates=True), token


def listed(desk: Desk) -> list[Key]:
    return desk.read(lambda unit: Keys(unit.sql).all())


def revoke(desk: Desk, name: str) -> list[Key]:
    """Revoke the token with this id, or all of this actor's."""

    def work(unit: Unit) -> list[Key]:
        keys = Keys(unit.sql)
        if live := [key for key in keys.all() if name in (key.id, key.actor) and not key.revoked_at]:
            return [keys.revoke(key) for key in live]
        raise NotFound(
            "not_found", f"No live token is named {quote(name)}. `punchlist token list` shows them."
        )

    return desk.write(work)


def actor_of(desk: Desk, token: str) -> str | None:
    """Leaves the board alone, since the caller is not yet known to be anyone."""
    return desk.glance(lambda unit: Keys(unit.sql).actor_of(_digest(token)))
