"""A tester's tests, criteria, escalation and found work. Every agent is a script."""

import json

import pytest

from punchlist.model import criteria
from support.agents import agent, folder, noted, started
from support.project import refused
from support.shop import ADDS, HONEST, ITS_TEST, PYTEST, Shop, append

TESTER = '[review]\ntester = "t"\n'
HIDDEN = "tests/test_acceptance.py"
WRITES_TESTS = (
    append(HIDDEN, f"# kept from the worker\n{ITS_TEST}")
    + append("shop.py", "SOLVED = 1\n")
    + "finish --note 'discount(total, percent)'"
)
WRONG = append("shop.py", "def discount(total, percent):\n    return total * (100 - percent) // 100\n")
PLACES = "grep -r . .; git cat-file --batch-all-objects --batch; punchlist export; punchlist diff a --tester"
LOOKS = f"! {{ {PLACES}; }} | grep -a 'from the worker' || exit 1\n"


def test_hidden_tests_send_wrong_work_back_and_land_with_the_right_work_which_they_prove(project):
    shop = Shop(project, settings=TESTER)
    shop.add(
        "a", LOOKS + WRONG, LOOKS + "git checkout punchlist/landed shop.py\n" + ADDS, tester=[WRITES_TESTS]
    )
    assert "(t, to write its tests)" in shop.dispatch("--task-retries", "0")
    first, second = shop.prompts("a")
    assert "discount(total, percent)" in first
    assert f"{HIDDEN}::test_discount" in second and "8 == 8.5" in second
    assert shop.verdict("a") == ("landed", "proven", [])
    assert project.git("diff", "--name-only", "main", "punchlist/landed").split() == ["shop.py", HIDDEN]
    assert "SOLVED" not in project.git("show", "punchlist/landed:shop.py")
    assert [run["role"] for run in project.json("show", "a")["runs"]] == ["tester", "worker", "worker"]


@pytest.mark.parametrize(
    ("ending", "says", "runs"),
    [("", "2 times", 2), ("finish --dispute 'It rounds down'", "It rounds down", 1)],
)
def test_work_that_keeps_failing_or_disputes_is_held_and_can_land_without_the_tests(
    project, ending, says, runs
):
    shop = Shop(project, settings=TESTER + 'when = "never"\n')
    shop.add(
        "a", WRONG + append("tests/test_own.py", ITS_TEST.replace("8.5", "8")) + ending, tester=[WRITES_TESTS]
    )
    assert says in shop.dispatch()
    assert (shop.verdict("a"), len(shop.prompts("a"))) == (("review", "proven", ["acceptance_fails"]), runs)
    assert "+# kept from the worker" in project.run("diff", "a", "--tester").stdout
    project.run("approve", "a")
    assert HIDDEN not in project.git("ls-tree", "-r", "--name-only", "punchlist/landed")


def test_tests_that_pass_on_the_base_go_back_and_both_may_add_to_one_file(project):
    shop, file = Shop(project, settings=TESTER), "tests/test_total.py"
    own = "\ndef test_half():\n    from shop import discount\n    assert discount(10, 50) == 5\n"
    shop.add(
        "a",
        ADDS + append(file, own),
        tester=[append(HIDDEN, "def test_it():\n    assert 1\n"), append(file, f"\n{ITS_TEST}")],
    )
    shop.dispatch()
    assert "pass without the work" in shop.prompts("a", "tester")[1]
    assert "Earlier attempts" not in shop.prompts("a")[0]
    assert sorted(shop.submission("a")["evidence"]["tests"]) == [
        f"{file}::test_discount",
        f"{file}::test_half",
    ]


def test_two_new_files_of_one_name_are_kept_apart(project):
    shop, own = Shop(project, settings=TESTER), ITS_TEST.replace("15) == 8.5", "50) == 5")
    shop.add("a", ADDS + append("tests/test_it.py", own), tester=[append("tests/test_it.py", ITS_TEST)])
    shop.dispatch()
    landed = [
        project.git("show", f"punchlist/landed:tests/test_{name}.py") for name in ("it", "acceptance_it")
    ]
    assert landed == [own.strip(), ITS_TEST.strip()]


def test_a_tester_can_ask_or_find_nothing_to_test_and_writes_again_for_a_new_text(project):
    shop = Shop(project, settings=TESTER)
    asks, nothing = 'punchlist block "$PUNCHLIST_TASK" "Which?"', "finish --no-test 'Only prose'"
    shop.add("a", asks, "echo x > a.md", tester=[asks, WRITES_TESTS, nothing])
    shop.add("excused", "echo x > b.md", no_test="Prose")
    shop.dispatch()
    shop.tracker.reopen("a", "That one")
    shop.dispatch()
    shop.tracker.edit("a", description="Write a.md instead", status="pending")
    assert "nothing can be tested: Only prose" in shop.dispatch()
    assert [len(shop.prompts(title, "tester")) for title in ("a", "excused")] == [3, 0]
    assert project.git("diff", "--name-only", "main", "punchlist/landed").split() == ["a.md", "b.md"]


def test_each_criterion_is_shown_unverified_or_unmet(project):
    shop = Shop(project)
    said = "--met '1: test_discount' --met '2: tests/test_total.py::test_cents'"
    said += " --met '3: test_invented' --unmet '4: it is slow'"
    shop.add(
        "a",
        f"{HONEST}! finish --met '9: test_x' && finish {said} && finish --note Later",
        acceptance="- a\n- b\n- c\n- d\n- e",
    )
    assert "it is slow" in shop.dispatch()
    found = shop.submission("a")["evidence"]["criteria"]
    assert [each["state"] for each in found] == ["shown", "shown", "unverified", "unmet", "unverified"]
    assert shop.verdict("a") == ("review", "proven", ["unmet"])
    assert "1. a (shown by test_discount)" in project.run("show", "a").stdout


def test_outside_a_clone_an_unmet_criterion_blocks_the_task(project, tracker):
    tracker.add("a", acceptance="It is quick")
    project.run("done", "a", "--unmet", "1: it is slow")
    assert (tracker.get("a").state, tracker.get("a").blocked_reason) == (
        "blocked",
        "Criterion 1 is not met: it is slow",
    )


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("It resizes", ["It resizes"]),
        ("One\r\n\r\nTwo", ["One", "Two"]),
        ("Done when:\n1. One\n   and more\n2) Two\n   - a detail", ["One and more", "Two - a detail"]),
        ("- [ ] One\n* [x] Two", ["One", "Two"]),
        ("", []),
    ],
)
def test_the_items_of_an_acceptance_text(text, items):
    assert criteria.items(text) == items


def test_a_chain_of_agents_takes_a_task_over_with_its_work_and_spends_no_retry(project):
    cheap = "Path(title).touch(); title == 'easy' or Path('bad').touch()"
    agents = agent(project, "w", cheap, 'escalate = "mid"') + agent(
        project, "mid", "sys.exit(1)", 'escalate = "top"'
    )
    agents += agent(project, "top", "os.remove('bad')")
    project.configure(f"check = 'c'\n[checks]\nc = {{ run = '! ls bad', shared = true }}\n{agents}")
    project.tracker().add_many([{"title": "easy"}, {"title": "hard", "blocked_by": "easy"}])
    project.commit()
    project.run("dispatch", "--agent", "w", "--task-retries", "0", "--total-retries", "0")
    assert started(project) == [("w", "easy"), ("w", "hard"), ("mid", "hard"), ("top", "hard")]
    assert "check 'c' exited with 1" in noted(project, "start")[-1]["prompt"]
    assert {each["agent"]: each["landed"] for each in project.json("status")["by_agent"]} == {
        "w": 1,
        "mid": 0,
        "top": 1,
    }


def test_a_cycle_of_escalation_is_refused(project):
    project.configure('[agents.claude]\nescalate = "codex"\n[agents.codex]\nescalate = "claude"\n')
    with refused("invalid_settings", "claude -> codex -> claude"):
        project.tracker()


def test_found_work_waits_for_its_source_and_only_subtasks_need_no_approval(project):
    shop = Shop(project, settings='[review]\nwhen = "always"\nnew_tasks = true\n')
    shop.add("a", "echo x > a.md; punchlist add found")
    shop.add("big", "punchlist add part --parent big")
    (folder(project) / "found.worker.1.sh").write_text("cp a.md found.md")
    shop.dispatch()
    assert len(shop.prompts("part")) == 1
    project.run("approve", "found")
    assert "whose work has not landed" in shop.dispatch()
    project.run("approve", "a")
    shop.dispatch()
    assert shop.submission("found")["files"] == ["found.md"]
    assert f"found in the work on: {shop.tracker.get('a').id} a" in shop.prompts("found")[0]


def test_the_prompt_names_the_other_tasks_the_conventions_and_the_paths_and_no_stage(project):
    shop = Shop(project, files={"CONTRIBUTING.md": "Be kind"})
    shop.add(
        "a",
        "echo x > a.md; punchlist prime > " + json.dumps(str(folder(project) / "prime")),
        plan="p",
        paths=["a.md"],
    )
    shop.add("later", plan="p", status="blocked")
    shop.dispatch()
    (prompt,) = shop.prompts("a")
    assert all(words in prompt for words in (" later\n", "CONTRIBUTING.md", "Keep to the task's paths"))
    assert "another stage" not in prompt
    assert "Claim no other task" in (folder(project) / "prime").read_text()


def test_a_testers_test_that_is_skipped_has_not_passed_although_junit_names_no_file(project):
    check = f'{{ run = {json.dumps(PYTEST + " --junitxml=out.xml")}, shared = true, report = "*.xml" }}'
    shop = Shop(project, check=check, settings='[review]\ntester = "t"\nrounds = 1\n')
    skips = append("shop.py", "def discount(total, percent):\n    __import__('pytest').skip()\n")
    shop.add("a", skips, skips, tester=[append("tests/test_hidden.py", ITS_TEST)])
    shop.dispatch()
    findings = {each["flag"]: each["output"] for each in shop.submission("a")["findings"]}
    assert "did not run" in findings["acceptance_fails"]
