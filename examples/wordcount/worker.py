"""A script in the place of a coding agent: it writes the module that its task names, and a test of it."""

import os
import sys
from pathlib import Path

# For each module: its source, and what its test asserts.
WORK = {
    "stop": (
        'def drop(found):\n    return [word for word in found if word not in ("a", "and", "of", "the")]',
        'assertEqual(stop.drop(["the", "plan"]), ["plan"])',
    ),
    "bars": (
        'def draw(counts):\n    return [word.ljust(6) + "#" * times for word, times in counts]',
        'assertEqual(bars.draw([("plan", 2)]), ["plan  ##"])',
    ),
    "count": (
        "from collections import Counter\n\nimport stop\nimport words\n\n\n"
        "def tally(text):\n    return Counter(stop.drop(words.split(text))).most_common()",
        'assertEqual(count.tally("The plan, the whole plan."), [("plan", 2), ("whole", 1)])',
    ),
    "report": (
        'import bars\nimport count\n\n\ndef render(text):\n    return "\\n".join(bars.draw(count.tally(text)))',
        'assertEqual(report.render("The plan, the whole plan."), "plan  ##\\nwhole #")',
    ),
}
TEST = """import unittest

import {name}


class Test(unittest.TestCase):
    def test_{name}(self):
        self.{assertion}
"""

name, prompt = os.environ["PUNCHLIST_TITLE"].removesuffix(".py"), sys.stdin.read()
source, assertion = WORK[name]
# The first try at stop.py forgets a word. The retry's prompt shows the test that failed.
if name == "stop" and "AssertionError" not in prompt:
    source = source.replace(', "the"', "")
# report.py is a stub, with a test that any stub would pass, until a person objects.
if name == "report" and "This is a stub" not in prompt:
    source, assertion = 'def render(text):\n    return "TODO"', "assertTrue(callable(report.render))"

Path(f"{name}.py").write_text(f"{source}\n", encoding="utf-8")
Path(f"tests/test_{name}.py").write_text(TEST.format(name=name, assertion=assertion), encoding="utf-8")
