"""The `token` commands, which say who may call the HTTP server."""

from ...model.display import one_line
from ...tasks import api_keys
from .command import Call, command, option
from .output import print_rows, remark


@command("build-bot", option("name", metavar="NAME", help="the actor that the token's calls are made as"))
def token_create_(call: Call) -> None:
    """Make a bearer token for `mcp --http`. It is shown only this once."""
    key, token = api_keys.create(call.context, call.args.name)
    call.answer(key._asdict() | {"token": token}, token)


@command("")
def token_list_(call: Call) -> None:
    """List the bearer tokens."""
    keys = api_keys.listed(call.context)
    if call.args.json:
        call.answer({"tokens": [key._asdict() for key in keys], "total": len(keys)})
    elif keys:
        print_rows(
            call, ("ID", "Actor", "Created", "Revoked"), [[*k[:3], k.revoked_at or ""] for k in keys], "Actor"
        )
    else:
        remark(call, "There are no tokens. `punchlist token create NAME` makes one.")


@command("build-bot", option("name", metavar="NAME", help="a token's id, or an actor for all of its tokens"))
def token_revoke_(call: Call) -> None:
    """Revoke bearer tokens. Running servers refuse them at once."""
    keys = api_keys.revoke(call.context, call.args.name)
    document = {"tokens": [key._asdict() for key in keys], "total": len(keys)}
    call.answer(document, *(f"Revoked {key.id} of {one_line(key.actor)}" for key in keys))
