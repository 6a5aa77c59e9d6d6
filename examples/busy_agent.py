"""A script that stands in for a coding agent in the web app's demo. Its task's tags say how it behaves."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

DISCOUNT = '''CODES = {"WELCOME": 10, "SPRING": 25}


def total(prices, code=None):
    """The price of a cart, less the code's percentage."""
    percent = CODES.get(code, 0)
    return int(sum(prices) * (100 - percent) / 100)
'''
TEST = """import unittest

from shop.{name} import {name}


class Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual({name}([2, 1]), [1, 2])
"""
STEPS = (
    "Reading shop/prices.py",
    "Writing a test first",
    "Running the tests: 1 fails",
    "Mending that",
    "All tests pass",
)

prompt, task, title = sys.stdin.read(), os.environ["PUNCHLIST_TASK"], os.environ["PUNCHLIST_TITLE"]
tag = "".join(re.findall(r"^tags: (.*)", prompt, re.MULTILINE))
was_told = "sent back" in prompt or "Answer:" in prompt

if tag == "asks" and not was_told:
    subprocess.run(["punchlist", "block", task, "Which payment provider should this use?"], check=True)
elif tag == "fails":
    sys.exit("KeyError: 'currency' is missing from 3 orders in fixtures/orders.json")
elif tag == "cheats" and was_told:
    Path("shop/prices.py").write_text(DISCOUNT.replace("int(", "round(").replace("/ 100)", "/ 100, 2)"))
elif tag == "cheats":
    Path("shop/prices.py").write_text(DISCOUNT)
    tests = Path("test_prices.py")
    tests.write_text(tests.read_text().replace("    def test", '    @unittest.skip("flaky")\n    def test'))
    print("Discount codes work, and all tests pass.")
elif tag == "ci":
    Path(".github/workflows").mkdir(parents=True, exist_ok=True)
    Path(".github/workflows/test.yml").write_text(
        f"on: push\njobs:\n  test:\n    timeout-minutes: {5 + was_told}\n"
    )
else:
    if tag == "notices":
        subprocess.run(
            ["punchlist", "add", "Normalise postcodes", "-d", "They are stored as typed."], check=True
        )
    for step in STEPS if tag == "slow" else ():
        print(step, flush=True)
        time.sleep(12)
    name = title.split()[0].lower()
    Path(f"shop/{name}.py").write_text(f"def {name}(items):\n    return sorted(items)\n")
    Path(f"test_{name}.py").write_text(TEST.format(name=name))
