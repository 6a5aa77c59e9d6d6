"""Finding a program's processes where, as on macOS, no other process's environment can be read."""

import os
import threading
import time

import psutil
import pytest

from punchlist.system import process, process_records
from support.agents import agent, folder, started
from support.project import PYTHON, eventually, is_gone

HIDE = """
import psutil
def refuse(process): raise psutil.AccessDenied(process.pid)
psutil.Process.environ = refuse
"""
SLEEPER = (
    "subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(600)'], start_new_session={})"
)
RUN = """
import os, sys
from punchlist.system import process
process.run(sys.argv[2], cwd=".", env=os.environ, tag=sys.argv[1], output=lambda data: os.write(1, data))
"""


@pytest.fixture(autouse=True)
def _hidden_environments(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(HIDE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(psutil.Process, "environ", psutil.Process.environ)  # so that it is put back
    exec(HIDE)


def test_the_next_dispatcher_ends_a_dead_ones_agent_and_its_children(project, tracker):
    body = f"""
        if not (here / 'pids').exists():
            pids = os.getpid(), {SLEEPER.format(False)}.pid, {SLEEPER.format(True)}.pid
            (here / 'draft').write_text(' '.join(map(str, pids))); (here / 'draft').rename(here / 'pids')
            time.sleep(600)
        """
    project.configure(agent(project, "w", body))
    tracker.add("a")
    killed = project.start("dispatch", "--agent", "w")
    eventually((folder(project) / "pids").exists)
    killed.kill()
    killed.wait()
    pids = list(map(int, (folder(project) / "pids").read_text().split()))
    assert not any(map(is_gone, pids))
    project.run("dispatch", "--agent", "w")
    assert all(map(is_gone, pids))
    assert len(started(project)) == 2


def test_a_child_that_outlived_its_program_is_ended_by_its_own_tag_only(project):
    tag = os.urandom(8).hex()
    runner = project.script(RUN, tag, "sleep 600 & echo $$ $!; wait")
    leader, child = map(int, runner.stdout.readline().split())
    record = os.path.join(process_records._folder(), str(leader))
    printed_at = time.time()
    eventually(lambda: os.path.exists(record) and os.path.getmtime(record) > printed_at + 0.5)
    runner.kill()
    runner.wait()
    psutil.Process(leader).kill()
    process.end_tagged(tag[1:])
    assert not is_gone(child)
    process.end_tagged(tag)
    assert is_gone(child)


def test_a_stranger_that_got_a_recorded_pid_is_left_alone_and_the_record_is_removed_after_it(project):
    stranger, tag = project.spawn("sleep", "600", start_new_session=True), os.urandom(8).hex()
    process_records.Record(stranger.pid, tag)
    record, earlier = os.path.join(process_records._folder(), str(stranger.pid)), time.time() - 600
    os.utime(record, (earlier, earlier))
    process.end_tagged(tag)
    assert stranger.poll() is None
    stranger.kill()
    stranger.wait()
    process.end_tagged(tag)
    assert not os.path.exists(record)


def test_stopping_a_program_ends_a_child_that_left_its_session(tmp_path):
    source = (
        f"import subprocess, sys; child = {SLEEPER.format(True)}; print(child.pid, flush=True); child.wait()"
    )
    printed, cancel = bytearray(), threading.Event()

    def output(data):
        printed.extend(data)
        cancel.set()

    command = [PYTHON, "-S", "-c", source]
    assert process.run(command, cwd=str(tmp_path), env=os.environ, output=output, cancel=cancel) == "stopped"
    assert eventually(lambda: is_gone(int(printed)))


def test_a_program_that_waits_for_a_nested_run_has_not_stalled_until_that_ends(tmp_path):
    (tmp_path / "run.py").write_text(RUN)
    line = (
        f"'{PYTHON}' run.py '' 'touch began; sleep 2; touch ended' & "
        "until [ -e began ]; do echo; sleep 0.05; done; sleep 600"
    )
    ending = process.run(line, cwd=str(tmp_path), env=os.environ, output=lambda _: None, stall_timeout=1)
    assert (ending, (tmp_path / "ended").exists()) == ("stalled", True)


def test_a_program_runs_although_another_user_has_the_folder_of_records(monkeypatch, tmp_path):
    planted = tmp_path / "planted"
    planted.mkdir()
    planted.chmod(0o777)
    monkeypatch.setattr(process_records, "_FOLDER", str(planted))
    printed = []
    assert process.run("ls planted", cwd=str(tmp_path), env=os.environ, output=printed.append) == 0
    assert not b"".join(printed)
