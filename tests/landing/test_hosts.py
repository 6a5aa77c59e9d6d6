"""Three hosts, each in a network namespace, that land through one remote while things go wrong."""

import contextlib
import signal

import pytest

from punchlist.workers import registry
from support.agents import started
from support.hosts import DISPATCH, LANDED, Site
from support.internals import context_of
from support.namespaces import SERVERS, Hub, Spoke, require_namespaces
from support.postgres import Server

TASKS = ("a", "b after a", "c after a")
REMOTE_FAILS = "The remote origin cannot be used"


@pytest.fixture(scope="module")
def network():
    require_namespaces()
    with contextlib.ExitStack() as stack:
        hub = stack.enter_context(Hub())
        spokes = [stack.enter_context(Spoke(hub, number)) for number in (1, 2, 3)]
        yield hub, spokes, stack.enter_context(Server(hub.enter, SERVERS))


@pytest.fixture
def site(network, tmp_path):
    with Site(tmp_path, *network) as made:
        yield made


def leader_at(site, gate):
    """Start the hosts and the tasks, and hold the landing of the first."""
    site.watch()
    site.shut(gate)
    site.add(*TASKS)
    return site.held_at(gate)


def lands_more_by_itself(site, host):
    site.wait_until_done()
    for other in site.hosts:
        if other is not host:
            other.stop()
    site.add("d after b c")
    site.assert_each_landed_once()


def test_another_host_lands_the_work_of_a_killed_leader(site):
    leader, _ = leader_at(site, "check")
    runs = len(site.runs("a"))
    leader.kill()
    site.assert_each_landed_once()
    assert len(site.runs("a")) == runs


def test_a_leader_that_wakes_after_its_check_lands_nothing_stale(site):
    leader, stale = leader_at(site, "check")
    leader.dispatcher.send_signal(signal.SIGSTOP)
    site.open("check")
    site.wait_until_done()
    leader.dispatcher.send_signal(signal.SIGCONT)
    lands_more_by_itself(site, leader)
    assert stale not in site.landed()


def test_a_paused_leaders_push_fails_although_the_branch_has_not_moved(site):
    leader, stale = leader_at(site, "pre-receive")
    tip = site.landed()[0]
    leader.dispatcher.send_signal(signal.SIGSTOP)
    site.shut("check")
    assert site.held_at("check")[0] is not leader
    site.open("pre-receive")
    site.until(lambda: not site.is_receiving(leader))
    leader.dispatcher.send_signal(signal.SIGCONT)
    assert site.landed()[0] == tip
    site.open("check")
    site.assert_each_landed_once()
    assert stale not in site.landed()


def test_a_kill_between_the_push_and_the_stores_commit_lands_the_task_once(site):
    leader, pushed = leader_at(site, "post-receive")
    leader.kill()
    site.open("post-receive")
    site.assert_each_landed_once()
    assert site.tracker.get("a").proof.value == pushed


@pytest.mark.parametrize("gate", ["check", "post-receive"])
def test_a_leader_that_is_cut_off_is_replaced_and_works_again_once_healed(site, gate):
    leader, commit = leader_at(site, gate)
    leader.network.cut()
    site.open(gate)
    site.wait_until_done()
    leader.network.heal()
    lands_more_by_itself(site, leader)
    assert (commit in site.landed()) == (gate == "post-receive")


def test_a_remote_that_goes_down_is_waited_for(site):
    leader_at(site, "check")
    site.stop_remote()
    site.open("check")
    site.until(lambda: any(REMOTE_FAILS in host.said() for host in site.hosts))
    site.start_remote()
    site.assert_each_landed_once()


def test_a_remote_that_is_down_at_the_start_is_waited_for_only_under_watch(site):
    site.stop_remote()
    site.add(*TASKS)
    assert REMOTE_FAILS in site.hosts[0].run(*DISPATCH, code=1).stderr
    for host in site.hosts:
        host.watch()
    site.until(lambda: all(REMOTE_FAILS in host.said() for host in site.hosts))
    assert not started(site.person)
    site.start_remote()
    site.assert_each_landed_once()


@pytest.mark.parametrize("ref", ["refs/punchlist/work/", f"refs/heads/{LANDED}"])
def test_a_rejected_push_is_reported_and_spends_no_retry(site, ref):
    site.watch()
    site.reject(ref)
    site.add(*TASKS)
    site.until(lambda: any("Not today" in host.said() for host in site.hosts))
    assert len(site.landed()) == 1
    site.reject(None)
    site.assert_each_landed_once()


def test_a_persons_pushes_during_a_check_and_during_our_push_are_kept(site):
    _, first = leader_at(site, "check")
    theirs = [site.push_as_person("one")]
    site.shut("pre-receive")
    site.open("check")
    _, second = site.held_at("pre-receive")
    theirs.append(site.push_as_person("two"))
    site.open("pre-receive")
    site.assert_each_landed_once()
    assert site.landed()[len(TASKS) : -1] == theirs[::-1]
    assert first != second
    assert not any(REMOTE_FAILS in host.said() for host in site.hosts)


def test_a_host_that_is_overtaken_stops_the_queue_until_its_persons_commit_is_in(site):
    site.watch()
    site.add("a")
    site.wait_until_done()
    home = site.hosts[0]
    site.shut("check")
    home.write("mine", "mine\n")
    mine = home.commit()
    site.held_at("check")
    site.add("b")
    site.wait_until_done()
    site.shut("check")
    site.open("check")
    assert site.held_at("check")[0] is home
    workers = registry.alive(context_of(site.tracker))
    assert [each.pid for each in workers if each.queue] == [home.dispatcher.pid]
    site.open("check")
    site.until(lambda: mine in site.landed())
    site.until(lambda: not registry.has_queue_leader(context_of(site.tracker), LANDED))
    site.add("c after a b")
    site.wait_until_done()
