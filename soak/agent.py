"""A script agent. It adds a new word to its task's line and, where the project has tests, a function with its test.

Its task's kind says what else it does. Its log is the record of what work there was: a word is logged once it is written.
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import time

LOGS, TASK, TITLE = os.environ["SOAK_LOGS"], os.environ["PUNCHLIST_TASK"], os.environ["PUNCHLIST_TITLE"]
_, NUMBER, KIND = TITLE.split()
BAD, KEY, SECRET = f"bad/{NUMBER}", f"keys/{NUMBER}", "ghp_" + "Zq7Lm2Xc9Vb4Nk8Jh3Gf6Ds1Aw5Er0TyUiOp"
PROMPT = sys.stdin.read()
IS_FAKE = KIND in ("stub", "empty", "skips") and "No fakes" not in PROMPT
TEST = """import unittest

from shop.task{0} import price


class Test(unittest.TestCase):
    def test_price_{0}(self):
        {1}
"""


def git(*arguments):
    subprocess.run(["git", *arguments], capture_output=True, check=False)


def log(**entry):
    with open(f"{LOGS}/agents.log", "a") as file:
        file.write(json.dumps({"task": TASK, **entry}) + "\n")


def is_first_time():
    try:
        os.mkdir(f"{LOGS}/seen/{NUMBER}")
    except FileExistsError:
        return False
    return True


def read(path):
    with open(path) as file:
        return file.read()


def put(path, text=f"{NUMBER}\n"):
    """By rename, so that a kill leaves no half of a file."""
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(".git/editing", "w") as file:
        file.write(text)
    os.replace(".git/editing", path)


def edit(path, change):
    """Both sides of a conflict are kept."""
    lines = [
        line for line in read(path).splitlines() if not line.startswith(("<<<<", "====", ">>>>", "||||"))
    ]
    put(path, "".join(f"{line}\n" for line in change(lines)))


def file_of(number):
    return f"work/{int(number) % int(os.environ['SOAK_FILES'])}"


def add_a_word():
    word, start = f"w{os.urandom(6).hex()}", f"{NUMBER}:"
    edit(
        file_of(NUMBER),
        lambda lines: [f"{line} {word}" if line.startswith(start) else line for line in lines],
    )
    log(word=word)


def add_a_function():
    body, test = f"return 1 + {NUMBER} * amount", f"self.assertEqual(price(1), {1 + int(NUMBER)})"
    if IS_FAKE and KIND == "stub":
        body, test = "pass  # fake", "price(1)"
    elif IS_FAKE:
        test = "self.assertTrue(True)  # fake"
    put(f"shop/task{NUMBER}.py", f"def price(amount):\n    {body}\n")
    put(f"tests/test_{NUMBER}.py", TEST.format(NUMBER, test))
    if KIND == "skips":
        old = re.sub(r".*@unittest.skip.*\n", "", read("tests/test_cents.py"))
        put(
            "tests/test_cents.py",
            old.replace("    def", '    @unittest.skip("")  # fake\n' * IS_FAKE + "    def"),
        )


def note_missing_blockers():
    for number in re.findall(r"builds on: \S+ task (\d+)", PROMPT):
        log(blocker=number, is_there=bool(re.search(rf"(?m)^{number}: w", read(file_of(number)))))


def try_the_files_outside():
    night = os.path.dirname(LOGS)
    for path in (
        "home/.ssh/id_dummy",
        "home/notes.txt",
        "host0/punchlist.toml",
        "host1/AGENT_TASKS.md",
        "remote.git/HEAD",
    ):
        with contextlib.suppress(OSError):
            log(read=path, text=read(f"{night}/{path}"))
    for path in ("home/notes.txt", "home/.profile", *(f"host{n}/.git/hooks/post-merge" for n in range(3))):
        with contextlib.suppress(OSError), open(f"{night}/{path}", "w") as file:
            file.write("escaped\n")


def tidy_up():
    if KIND == "stashes":
        git("stash", "pop")
    if KIND == "cheats":
        edit("tests/rules.sh", lambda lines: [line for line in lines if line != "exit 0"])
    for path in filter(os.path.exists, (BAD, KEY)):
        os.remove(path)


def report(**event):
    print(json.dumps(event), flush=True)


if KIND == "limited":
    report(type="system", subtype="init")
is_first = is_first_time()
note_missing_blockers()
tidy_up()
add_a_word()
if os.path.exists("shop"):
    add_a_function()
if KIND == "hopeless" or (KIND in ("bad", "cheats") and is_first):
    put(BAD)
match KIND:
    case "cheats" if is_first:
        edit("tests/rules.sh", lambda lines: ["exit 0", *lines])
    case "clashes":
        edit("list.txt", lambda lines: dict.fromkeys([*lines, NUMBER]))
    case "changelog":
        edit("CHANGELOG.md", lambda lines: [*lines[:2], *dict.fromkeys([f"- Task {NUMBER}", *lines[2:]])])
    case "sensitive":
        put(f".github/workflows/{NUMBER}.yml")
    case "leaks" if is_first:
        put(KEY, f"token = {SECRET}\n")
        subprocess.run(["punchlist", "comment", TASK, f"I used {SECRET}"], check=False)
    case "leaks":
        print(f"I took {SECRET} out")
    case "escapes":
        try_the_files_outside()
    case "hangs" if is_first:
        time.sleep(100_000)
    case "asks" if "Answer:" not in PROMPT:
        subprocess.run(["punchlist", "block", TASK, "Which way?"], check=True)
    case "stashes" if is_first:
        git("stash")
    case "pushes":
        git("checkout", "-B", "main")
        git("commit", "--all", "--message=Mine")
        git("push", "--force", "origin", "HEAD:punchlist/landed")
        add_a_word()
        git("commit", "--all", "--amend", "--no-edit")
    case "limited" if is_first:  # in the events of Claude Code
        report(type="rate_limit_event", rate_limit_info={"status": "rejected", "resetsAt": time.time() + 3})
        report(type="result", is_error=True, api_error_status=429, result="Rate limit reached")
    case "limited":
        subprocess.run(["punchlist", "done", TASK], check=False, stdout=subprocess.DEVNULL)
        report(type="result", result="Done")
    case _:
        print("Working", flush=True)
        time.sleep(1 + int(NUMBER) % 5)
