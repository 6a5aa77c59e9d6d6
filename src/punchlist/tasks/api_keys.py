"""Bearer tokens for the HTTP server. Each names its actor, and only its hash is stored."""

import hashlib
import secrets

from ..model import fields
from ..model.errors import Code, NotFound, invalid, quote
from ..store.api_keys import ApiKey, ApiKeys
from .context import Context
from .transactions import read, write, writes
from .unit_of_work import UnitOfWork


def _digest(token: str) -> str:
    """A token is 256 random bits, so a quick hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def create(context: Context, actor: str) -> tuple[ApiKey, str]:
    name, token = fields.required("actor", actor), f"punchlist_{secrets.token_urlsafe(32)}"
    if ":" in name:
        raise invalid("An actor's name cannot have a colon, which sets off the names of its sub-agents.")

    def work(uow: UnitOfWork) -> ApiKey:
        key = ApiKey(_digest(token)[:8], name, uow.now)
        ApiKeys(uow.sql).add(key, _digest(token))
        return key

    return write(context, work, creates=True), token


def listed(context: Context) -> list[ApiKey]:
    return read(context, lambda uow: ApiKeys(uow.sql).all())


@writes()
def revoke(uow: UnitOfWork, name: str) -> list[ApiKey]:
    """Revoke the token with this id, or all of this actor's."""
    keys = ApiKeys(uow.sql)
    if live := [key for key in keys.all() if name in (key.id, key.actor) and not key.revoked_at]:
        return [keys.revoke(key) for key in live]
    raise NotFound(
        Code.NOT_FOUND, f"No live token is named {quote(name)}. `punchlist token list` shows them."
    )


def actor_of(context: Context, token: str) -> str | None:
    """Leaves the board alone, since the caller is not yet known to be anyone."""
    return read(context.without_board(), lambda uow: ApiKeys(uow.sql).actor_of(_digest(token)))
