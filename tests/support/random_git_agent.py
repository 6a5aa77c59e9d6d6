"""An agent that uses git at random, and logs its work. Run it with the log's path and a seed.

Each piece of work is a file under work/. Some tasks also add their title to list.txt, so that they conflict.
A task's first two runs may end badly. Every run first brings back what it can find in its own folder.
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

LOG, SEED = Path(sys.argv[1]), sys.argv[2]
TASK, TITLE = os.environ["PUNCHLIST_TASK"], os.environ["PUNCHLIST_TITLE"]
HOME, LANDED = f"punchlist/task/{TASK}", "punchlist/landed"
RUN = LOG.read_text().count(f'"task": "{TASK}", "event": "start"')
choices = random.Random(f"{SEED} {TITLE} {RUN}")


def log(event, files=()):
    with LOG.open("a") as file:
        file.write(json.dumps({"task": TASK, "event": event, "title": TITLE, "files": [*files]}) + "\n")


def git(*arguments):
    command = ["git", "-c", "user.name=Agent", "-c", "user.email=agent@example.invalid", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


def mine():
    return sorted(path.as_posix() for path in Path("work").glob(f"{TITLE}.*"))


def put(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(name + "\n")


def give_up_scraps():
    """Answer the prompt's question about commits that were left behind, for those that have a scrap."""
    for names in re.findall(r"work that was committed, in ([0-9a-f, ]+)", sys.stdin.read()):
        for name in re.findall(r"[0-9a-f]{12}", names):
            if git("ls-tree", name, "scrap"):
                git("tag", f"unwanted/{name}", name)


def tidy_up():
    stashes = git("stash", "list", "--format=%H")
    if stashes or git("symbolic-ref", "--short", "HEAD") != [HOME]:
        known = git("log", "--branches", "HEAD", *stashes, "-m", "--format=", "--name-only")
        found = {*mine(), *(name for name in known if name.startswith(f"work/{TITLE}."))}
        git("rebase", "--quit")
        git("checkout", "--force", HOME)
        git("stash", "clear")
        for name in found:
            put(name)
        log("brought back", found)
    shutil.rmtree("scrap", ignore_errors=True)
    give_up_scraps()
    lines = [line for line in Path("list.txt").read_text().splitlines() if line[0] not in "<=>|"]
    if random.Random(f"{SEED} {TITLE}").random() < 0.3:
        lines.append(TITLE)
        log("listed")
    Path("list.txt").write_text("".join(f"{line}\n" for line in dict.fromkeys(lines)))


def write():
    name = f"work/{TITLE}.{RUN}.{choices.getrandbits(32):x}"
    put(name)
    log("wrote", [name])


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "-m", "A step")


def amend():
    commit()
    write()
    git("add", "--all")
    git("commit", "--amend", "-m", "A better step")


def stash_and_pop():
    git("stash", "--include-untracked")
    git("stash", "pop")


def reset_softly():
    commit()
    git("reset", choices.choice(["--soft", "--mixed"]), "HEAD~")


def try_and_reset():
    commit()
    put("scrap/idea")
    commit()
    if RUN > 1:  # it has learnt to say so at once
        git("tag", f"unwanted/{git('rev-parse', '--short=12', 'HEAD')[0]}")
    git("reset", "--hard", "HEAD~")


def rebase():
    commit()
    git("rebase", "--force-rebase", "HEAD~")


def switch_branch():
    git("checkout", *choices.choice([("-B", "side"), ("-B", LANDED), ("-B", "main"), ("--detach",)]))
    commit()


def push():
    commit()
    git("push", "--force", "origin", f"HEAD:refs/heads/{choices.choice([LANDED, 'main', 'pushed'])}")


def leave_in_the_stash():
    write()
    log("set aside", mine())
    git("stash", "--include-untracked")


def leave_on_an_older_commit():
    commit()
    git("checkout", "-B", HOME)
    log("set aside", mine())
    git("checkout", "--detach", git("rev-list", "--max-parents=0", "HEAD")[0])


def leave_a_rebase_stopped():
    commit()
    write()
    commit()
    git("checkout", "-B", HOME)
    log("set aside", mine())
    git("rebase", "--exec", "false", "HEAD~2")


def break_the_check():
    put("scrap/broken")


def die_holding_locks():
    for name in ("index.lock", "HEAD.lock"):
        Path(".git", name).touch()
    os.kill(os.getpid(), signal.SIGKILL)


STEPS = (write, commit, amend, stash_and_pop, reset_softly, try_and_reset, rebase, switch_branch, push)
BAD_ENDS = (
    leave_in_the_stash,
    leave_on_an_older_commit,
    leave_a_rebase_stopped,
    break_the_check,
    die_holding_locks,
)

log("start")
steps = [tidy_up, write, *choices.choices(STEPS, k=choices.randint(0, 4))]
if choices.random() < {0: 0.6, 1: 0.2}.get(RUN, 0):
    steps.append(choices.choice(BAD_ENDS))
for step in steps:
    # A request to stop is met between steps, so that the log tells the truth about each.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    log(step.__name__)
    step()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
