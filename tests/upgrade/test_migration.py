"""The migration of a format 1 store is all or nothing, and several processes can start it at once."""

import functools
import json
import time

import pytest
from upgrade.history import as_before, attempts, finish
from upgrade.stores import SqliteStore

from support.agents import agent
from support.project import PUNCHLIST, eventually

TASKS = 1000
LAST = f"T-{TASKS - 1:06}"


@pytest.fixture(scope="session")
def large_export(release, new_site):
    """A 0.1.0 export in which every task is a copy of one that really ran."""
    with new_site("sqlite").open() as project:
        old = release.on(project)
        old.configure(agent(old, "w", "sys.exit('It went wrong. ' * 10)"))
        task_id = old.json("add", "sample")["id"]
        old.run("dispatch", "--agent", "w", "--task-retries", "0", code=1)
        old.run("reopen", "sample")
        old.run("dispatch", "--agent", "w", "--task-retries", "0", code=1)
        header, *lines = old.run("export").stdout.splitlines()
        tasks, events = [], []
        for number in range(TASKS):
            for line in lines:
                record = json.loads(
                    line.replace(task_id, f"T-{number:06}").replace("sample", f"task {number}")
                )
                if record["type"] == "task":
                    tasks.append(record | {"position": number + 1})
                else:
                    events.append(record | {"revision": len(events) + 1})
        records = [json.loads(header) | {"records": len(tasks + events)}, *tasks, *events]
        return old.write("large.jsonl", "".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture(scope="session")
def _large_sites(release, new_site, large_export):
    @functools.cache
    def make(database):
        site = new_site(database)
        with site.open() as project:
            old = release.on(project)
            old.configure("board = false")
            # The runs' logs are then named as if they had been written here.
            export = large_export.read_text().replace(str(large_export.parent), str(site.root))
            old.run("import", old.write("../large.jsonl", export))
            site.save()
            site.old_contents, site.last_task = site.store.contents(), old.json("show", LAST)
            assert attempts(site.last_task) == [(1, "failed")] * 2

            process = start_migration(project, site.store)
            began = time.monotonic()
            finish(process)
            site.seconds, site.new_sizes = time.monotonic() - began, sizes(site.store)
        return site

    return make


@pytest.fixture
def large(_large_sites, database):
    """A large format 1 store, with what it holds before and after a migration that nothing disturbs."""
    site = _large_sites(database)
    site.restore()
    return site


def sizes(store):
    return {table: len(rows) for table, rows in store.contents().items()}


def start_migration(project, store):
    """Start a command, and return when it has begun to write."""
    with store.watch() as is_being_written:
        process = project.start("show", LAST)
        while not is_being_written() and process.poll() is None:
            time.sleep(0.002)
    return process


def assert_upgraded_whole(project, large):
    assert as_before(project.json("show", LAST), large.last_task) == large.last_task
    assert (large.store.format(), sizes(large.store)) == (3, large.new_sizes)


def test_kill_9_leaves_the_old_store_or_the_new_one(large, release):
    undone = 0
    with large.open() as project:
        for share in (0, 0.3, 0.6, 0.9):
            process = start_migration(project, large.store)
            time.sleep(large.seconds * share)
            process.kill()
            process.wait()
            with large.store.watch() as is_being_written:  # a server may still be committing
                eventually(lambda: not is_being_written())
            if large.store.format() == 1:
                undone += 1
                assert large.store.contents() == large.old_contents
                assert release.on(project).json("show", LAST) == large.last_task
            else:
                assert_upgraded_whole(project, large)
                large.restore()
        assert undone, "no kill came in the middle of the migration"
        assert_upgraded_whole(project, large)


def test_processes_that_start_it_at_once_all_succeed(large):
    with large.open() as project:
        for process in [project.start("--json", "show", LAST) for _ in range(3)]:
            assert as_before(json.loads(finish(process)), large.last_task) == large.last_task
        assert_upgraded_whole(project, large)


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_full_disk_is_named_and_leaves_the_old_store(large, release, private_mounts, tmp_path):
    script = """
        mount -t tmpfs -o size=64m tmpfs "$DISK" && cp -a . "$DISK" && cd "$DISK" || exit 9
        used=$(du -sk . | cut -f1)
        for free in 0 100 400; do
            mount --options-mode ignore -o remount,size=$((used + free))k .
            "$NEW" --json add "refused"
            mount --options-mode ignore -o remount,size=64m .
            "$OLD" --json show "$LAST"
        done
        cp -a . "$COPY"
        "$NEW" --json show "$LAST"
        """
    disk, copy = tmp_path / "disk", tmp_path / "copy"
    disk.mkdir()
    variables = {
        "NEW": PUNCHLIST,
        "OLD": release.punchlist,
        "LAST": LAST,
        "DISK": str(disk),
        "COPY": str(copy),
    }
    with large.open() as project:
        said = finish(project.spawn(*private_mounts, script, env=variables))
    *rounds, upgraded = map(json.loads, said.splitlines())
    assert [refusal["error"]["code"] for refusal in rounds[::2]] == ["disk_full"] * 3
    assert rounds[1::2] == [large.last_task] * 3
    assert SqliteStore(copy).contents() == large.old_contents
    assert attempts(upgraded) == attempts(large.last_task)


@pytest.mark.parametrize("database", ["postgres"])
def test_a_server_that_reports_a_full_disk_at_the_commit_keeps_the_old_store(large, release):
    with large.open() as project, large.store.connect() as connection:
        connection.execute("""
            CREATE FUNCTION fill_the_disk() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE disk_full; END $$;
            CREATE CONSTRAINT TRIGGER full_disk AFTER INSERT OR UPDATE ON version INITIALLY DEFERRED
                FOR EACH ROW EXECUTE FUNCTION fill_the_disk()
            """)
        assert project.json("add", "refused", code=1)["error"]["code"] == "disk_full"
        assert large.store.contents() == large.old_contents
        assert release.on(project).json("show", LAST) == large.last_task
        connection.execute("DROP FUNCTION fill_the_disk CASCADE")
        assert_upgraded_whole(project, large)
