"""The official SDK's client, on a real server process, for tests that are not async."""

import contextlib
import json

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from support.project import PUNCHLIST


class Connection:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def start(self, name, /, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, name, arguments)

    def call(self, name, /, **arguments):
        return json.loads(self.say(name, **arguments))

    def say(self, name, /, **arguments):
        result = self.start(name, **arguments).result()
        assert not result.is_error, result.content[0].text
        assert len(result.content) == 1
        assert result.structured_content is None
        return result.content[0].text

    def refusal(self, name, /, **arguments):
        result = self.start(name, **arguments).result()
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextlib.contextmanager
def connect_to(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Connection(portal, client)


def connect(project, *arguments):
    return connect_to(StdioServerParameters(command=PUNCHLIST, args=["mcp", *arguments], cwd=project.root))
