"""Driving the terminal UI from the keyboard, and reading its screen."""

import asyncio
import contextlib
import functools
import html
import re
import time

from punchlist.bootstrap import open_context
from punchlist.interfaces.tui.app import Punchlist


class Screen:
    def __init__(self, pilot):
        self.app, self.press = pilot.app, pilot.press

    @property
    def text(self):
        runs = re.findall(r"<text[^>]*line-(\d+)[^>]*>(.*?)</text>", self.app.export_screenshot(), re.DOTALL)
        lines = ("".join(run for line, run in runs if int(line) == number) for number in range(24))
        return html.unescape("\n".join(line.rstrip("\n") for line in lines)).replace("\xa0", " ")

    async def shows(self, *texts, without=None):
        deadline = time.monotonic() + 60
        while not all(text in self.text for text in texts) or (without and without in self.text):
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.03)

    async def fill(self, key, typed=""):
        await self.press(key)
        await self.shows("Esc closes")
        await self.press(*typed, "enter")


def piloted(test):
    """Run an async test, which opens the UI at 80 by 24 with `async with opened(project) as screen`."""
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@contextlib.asynccontextmanager
async def opened(project, **options):
    context = open_context(project.root, print, actor="person", **options)
    async with Punchlist(context).run_test(size=(80, 24)) as pilot:
        yield Screen(pilot)
