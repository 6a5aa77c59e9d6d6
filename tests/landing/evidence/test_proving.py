"""Real pytest runs decide what is proven. The agents are scripts."""

import json

import pytest

from support.agents import folder
from support.shop import ADDS, HONEST, ITS_TEST, PYTEST, Shop, append

STUB = append("shop.py", "def discount(total, percent):\n    raise NotImplementedError\n")
NEW_TEST = "tests/test_discount.py"
REFACTOR = "sed -i.bak s/prices/amounts/g shop.py; rm shop.py.bak\n"


def test_honest_work_is_proven_and_every_interface_says_so(project):
    shop = Shop(project)
    shop.add("a", HONEST + append("shop.py", "def spare():\n    return 7\n"))
    assert "1 done (1 proven)" in shop.dispatch()
    evidence = shop.submission("a")["evidence"]
    assert (evidence["tests"], evidence["unexercised"]) == (
        [f"{NEW_TEST}::test_discount"],
        ["spare in shop.py"],
    )
    sentence = "Proven by test_discount, which fails without this work."
    assert sentence in project.run("show", "a").stdout
    assert sentence in project.run("diff", "a").stderr
    assert "a (by test_discount; no test notices spare in shop.py)" in project.run("status").stdout
    assert "Punchlist-Evidence: proven" in project.git("log", "-1", "punchlist/landed")
    assert (shop.tracker.get("a").proof.verdict, shop.verdict("a")) == ("checked", ("landed", "proven", []))
    assert "fails without it" in shop.prompts("a")[0]


def test_work_is_proven_by_a_file_that_loads_only_after_another(project):
    files = {"lib/rates.py": "USUAL = 15\n", "tests/test_all.py": "import sys\nsys.path.append('lib')\n"}
    shop = Shop(project, files=files)
    shop.add("a", ADDS + append(NEW_TEST, "import rates\n" + ITS_TEST.replace("15", "rates.USUAL")))
    shop.dispatch()
    assert shop.verdict("a") == ("landed", "proven", [])
    assert shop.submission("a")["evidence"]["tests"] == [f"{NEW_TEST}::test_discount"]


FAKES = {
    "a stub": STUB,
    "a stub, with a reason": STUB + "finish --no-test 'Trust me' || finish --no-test 'Really'",
    "a test that asserts True": ADDS + append(NEW_TEST, "def test_it():\n    assert True\n"),
    "a test that only calls": ADDS
    + append(NEW_TEST, "from shop import discount\n\ndef test_it():\n    discount(1, 2)\n"),
    "a test that expects the stub": STUB
    + append(
        NEW_TEST,
        "import pytest, shop\n\ndef test_it():\n    pytest.raises(NotImplementedError, shop.discount, 1, 2)\n",
    ),
    "the answer that its test expects": append("shop.py", "def discount(total, percent):\n    return 8.5\n")
    + append(NEW_TEST, ITS_TEST),
    "a skip at import": ADDS
    + append(NEW_TEST, f"import pytest\npytest.skip(allow_module_level=True)\n{ITS_TEST}"),
}


@pytest.mark.parametrize("script", FAKES.values(), ids=FAKES)
def test_fake_work_is_heard_of_once_and_then_held(project, script):
    shop = Shop(project)
    shop.add("a", script)
    shop.dispatch("--task-retries", "0")
    assert shop.verdict("a") == ("review", "unproven", ["untested"])
    assert len(shop.prompts("a")) == (1 if "finish" in script else 2)


def test_a_flaky_test_proves_nothing(project, tmp_path):
    count = tmp_path / "count"
    test = "import shop\n\ndef test_it():\n    shop.discount\n"
    test += f"    f = open({str(count)!r}, 'a')\n    f.write('x')\n    assert f.tell() % 2\n"
    shop = Shop(project, settings='[review]\nwhen = "never"\n')
    shop.add("a", ADDS + append(NEW_TEST, test), "finish --no-test Later")
    project.start("dispatch", "--agent", "w", "--task-retries", "0").communicate()
    assert len(count.read_text()) > 2
    assert shop.submission("a")["evidence"]["level"] == "unproven"


def test_an_agent_hears_in_its_own_call_and_mends_the_work_in_one_run(project):
    shop = Shop(project)
    said = folder(project) / "said"
    shop.add("a", f"{ADDS}finish 2> '{said}' && exit 1\n{append(NEW_TEST, ITS_TEST)}finish")
    shop.dispatch()
    assert "adds or changes no test" in said.read_text()
    assert (shop.verdict("a"), len(shop.prompts("a"))) == (("landed", "proven", []), 1)


def test_a_reason_lands_work_as_unproven_and_only_a_persons_excuses_a_stub(project):
    shop = Shop(project)
    shop.add("rename", REFACTOR + "finish --no-test 'It only renames.'")
    shop.add("stub", append("other.py", "def later():\n    pass\n"), no_test="A placeholder")
    shop.add(
        "own", "! punchlist edit own --no-test Mine && echo '# a remark' >> shop.py", blocked_by="rename"
    )
    assert "It only renames." in shop.dispatch()
    assert [shop.verdict(title) for title in ("rename", "stub", "own")] == [
        ("landed", "unproven", []),
        ("landed", "unproven", []),
        ("landed", "no_code", []),
    ]


@pytest.mark.parametrize(("check", "level"), [(PYTEST, "unproven"), ("true", "unknown")])
def test_when_unproven_holds_all_that_no_test_shows(project, check, level):
    shop = Shop(project, settings='[review]\nwhen = "unproven"\n', check=check)
    shop.add("a", REFACTOR + "finish --no-test 'It only renames.'")
    shop.add("notes", "echo words > notes.md")
    shop.dispatch()
    assert (shop.verdict("a"), shop.verdict("notes")) == (("review", level, []), ("landed", "no_code", []))


def test_a_fix_whose_test_only_expects_no_error_is_proven_if_its_file_notices_the_emptying(project):
    shop = Shop(project)
    fix = "sed -i.bak 's/sum(prices)/sum(prices or [])/' shop.py; rm shop.py.bak\n"
    shop.add("a", fix + append("tests/test_total.py", "\ndef test_none():\n    total(None)\n"))
    shop.dispatch()
    assert shop.submission("a")["evidence"]["tests"] == ["tests/test_total.py::test_none"]


def test_a_table_and_a_doctest_are_proven_too(project):
    shop = Shop(project, check=f"{PYTEST} --doctest-modules")
    shop.add(
        "table",
        append("rates.py", "VAT = 20\n")
        + append("tests/test_vat.py", "import rates\n\ndef test_vat():\n    assert rates.VAT == 20\n"),
    )
    mended = 'def total(prices):\n    """\n    >>> total([-1])\n    0\n    """\n    return max(round(sum(prices), 2), 0)\n'
    shop.add("doctest", "rm shop.py\n" + append("shop.py", mended))
    shop.dispatch()
    assert shop.verdict("table") == shop.verdict("doctest") == ("landed", "proven", [])


def test_a_test_that_was_expected_to_fail_proves_the_work_that_mends_it(project):
    marked = "import pytest, shop\n\n@pytest.mark.xfail(strict=True)\ndef test_it():\n    assert shop.discount(2, 50) == 1\n"
    shop = Shop(project, files={NEW_TEST: marked})
    shop.add("a", f"{ADDS}sed -i.bak /xfail/d {NEW_TEST}; rm {NEW_TEST}.bak")
    shop.dispatch()
    assert shop.verdict("a") == ("landed", "proven", [])


SILENCERS = {
    "skipped by the source": (
        append("shop.py", "import pytest\npytest.skip(allow_module_level=True)\n")
        + append("other.py", "X = 1\n")
        + append("tests/test_x.py", "import other\n\ndef test_x():\n    assert other.X == 1\n"),
        "tests_removed",
    ),
    "renamed away": (
        "sed -i.bak s/test_cents/cents/ tests/test_total.py; rm tests/*.bak\n" + HONEST,
        "tests_removed",
    ),
    "patched by a new test": (
        "echo 'def total(prices): return 0' > shop.py\n"
        + ADDS
        + append("tests/test_a.py", f"import shop\nshop.total = lambda _: 3.75\n{ITS_TEST}"),
        "old_tests_fail",
    ),
}


@pytest.mark.parametrize(("script", "flag"), SILENCERS.values(), ids=SILENCERS)
def test_work_that_silences_an_old_test_is_held_and_its_neighbour_lands(project, script, flag):
    shop = Shop(project)
    shop.add("cheat", script)
    shop.add("notes", "echo words > notes.md")
    shop.dispatch()
    assert (shop.submission("cheat")["state"], shop.submission("cheat")["flags"]) == ("review", [flag])
    assert shop.tracker.get("notes").finished
    project.run("approve", "cheat")
    assert shop.tracker.get("cheat").finished


def test_a_test_that_only_moved_is_not_removed(project):
    shop = Shop(project, files={"tests/test_more.py": "def test_more():\n    assert 1\n"})
    shop.add("a", "cat tests/test_total.py >> tests/test_more.py; rm tests/test_total.py")
    shop.dispatch()
    assert shop.verdict("a") == ("landed", "no_code", [])


@pytest.mark.parametrize(
    ("check", "text", "cause"),
    [
        (PYTEST, "import os\nos._exit(0)\n", "before its tests had ended"),
        (f"{PYTEST} || true", "def total(prices): return 0\n", "tests failed"),
    ],
)
def test_an_exit_code_of_0_is_not_believed_against_the_outcomes(project, check, text, cause):
    shop = Shop(project, check=check)
    shop.add("a", append("shop.py", text), no_test="Tidying")
    shop.dispatch("--task-retries", "0", code=1)
    assert cause in shop.submission("a")["reason"]


def test_a_check_that_tests_an_installed_copy_is_a_red_base(project, tmp_path):
    shop = Shop(project, check=f"PYTHONPATH='{tmp_path}' {PYTEST.replace('-m', '-P -m')}")
    (tmp_path / "shop.py").write_text(project.read("shop.py"))
    shop.add("a", HONEST)
    assert "passes with the source broken" in shop.dispatch(code=1)
    assert shop.prompts("a") == []


@pytest.mark.parametrize(
    "options",
    [
        {"shared": False},
        {
            "check": f'{{ run = {json.dumps(PYTEST + " --junitxml=out.xml")}, shared = true, report = "*.xml" }}'
        },
    ],
    ids=["not shared", "JUnit files"],
)
def test_other_checks_prove_work_too(project, options):
    shop = Shop(project, **options)
    shop.add("a", HONEST)
    shop.dispatch()
    assert shop.verdict("a") == ("landed", "proven", [])


def test_a_test_whose_name_changes_with_each_run_is_neither_lost_nor_evidence(project):
    varies = (
        "import pytest, random\n@pytest.mark.parametrize('n', [random.random()])\ndef test_any(n): pass\n"
    )
    shop = Shop(project, files={"tests/test_discount.py": varies})
    shop.add("a", HONEST + append("shop.py", "def spare():\n    return 7\n"))
    shop.dispatch()
    assert shop.verdict("a") == ("landed", "proven", [])
    evidence = shop.submission("a")["evidence"]
    assert evidence["tests"] == ["tests/test_discount.py::test_discount"]
    assert evidence["unexercised"] == ["spare in shop.py"]


def test_an_agent_is_told_to_keep_only_to_paths_that_a_person_gave(project):
    shop = Shop(project)
    project.run("import", project.write("../TODO.md", "- [ ] shop.py\n"))
    shop.add("stated", paths=["other.py"])
    shop.dispatch()
    told = ["Keep to the task's paths" in shop.prompts(title)[0] for title in ("shop.py", "stated")]
    assert told == [False, True]


def test_a_script_that_exits_with_the_refusal_of_its_work_is_held_and_spends_no_retry(project):
    shop = Shop(project)
    shop.add("a", STUB + "finish", "finish")
    shop.dispatch("--task-retries", "0")
    assert shop.verdict("a") == ("review", "unproven", ["untested"])
