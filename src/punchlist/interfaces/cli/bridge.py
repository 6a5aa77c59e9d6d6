"""The command `bridge`."""

from .command import Call, command


@command("")
def bridge_(call: Call) -> None:
    """Serve the VS Code extension, which starts this itself."""
    from ..vscode.bridge import Bridge

    Bridge(call.context).serve()
