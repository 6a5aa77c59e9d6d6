"""What goes wrong during the night, one thing at a time."""

import contextlib
import random
import time

import psutil


def _leader(night, chance):
    leading = [pid for (pid,) in night.ask("SELECT pid FROM workers WHERE queue IS NOT NULL")]
    found = [number for number, process in night.dispatchers.items() if process.pid in leading]
    return found[0] if found else _any_host(night, chance)


def _any_host(night, chance):
    return chance.randrange(len(night.hosts))


def _kill(night, number):
    process = night.dispatchers.pop(number)
    process.kill()
    process.wait()
    time.sleep(3)
    night.start(number)


def _pause(process, seconds):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.suspend()
        time.sleep(seconds)
        process.resume()


def _agents(night):
    for dispatcher in night.dispatchers.values():
        for child in psutil.Process(dispatcher.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if any(part.endswith("agent.py") for part in child.cmdline()[:3]):
                    yield child


def kill_a_dispatcher(night, chance):
    _kill(night, _any_host(night, chance))


def kill_the_leader(night, chance):
    _kill(night, _leader(night, chance))


def pause_a_dispatcher(night, chance):
    _pause(psutil.Process(night.dispatchers[_any_host(night, chance)].pid), night.lease / 3)


def pause_the_leader_past_its_lease(night, chance):
    _pause(psutil.Process(night.dispatchers[_leader(night, chance)].pid), night.lease + 5)


def kill_agents(night, _chance):
    for agent in list(_agents(night))[:3]:
        with contextlib.suppress(psutil.NoSuchProcess):
            agent.kill()


def pause_an_agent(night, _chance):
    for agent in list(_agents(night))[:1]:
        _pause(agent, 3)


def restart_the_database(night, _chance):
    night.database.crash()
    time.sleep(2)
    night.database.start()


ALL = (
    *(kill_agents, pause_an_agent, kill_a_dispatcher, pause_a_dispatcher),
    *(kill_the_leader, pause_the_leader_past_its_lease, restart_the_database),
)


def disrupt(night, is_over):
    """Each kind in turn. A small night has one round, so that it can end soon."""
    chance, is_small = random.Random(night.seed), night.is_small
    while True:
        for disruption in chance.sample(ALL, len(ALL)):
            if is_over.wait(5 if is_small else 75):
                return
            night.log("disruptions.log", f"{time.strftime('%X')} {disruption.__name__}")
            disruption(night, chance)
        if is_small:
            return
