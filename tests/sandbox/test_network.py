"""Connections from a sandbox. The dispatcher and every server are in network namespaces of the test's own."""

import sys

import pytest

from support.namespaces import SERVERS, Hub, Spoke, require_namespaces
from support.sandboxed import WORKS

GRANTED, PRIVATE = 7001, 7002
SERVER = f"""
import socket
servers = [socket.create_server(("", port)) for port in ({GRANTED}, {PRIVATE})]
print(flush=True)
while True:
    servers[0].accept()[0].sendall(b"hello")
"""


@pytest.fixture
def host(box, machine):
    """The dispatcher's machine. It has servers, and so has another machine at SERVERS."""
    require_namespaces()
    if machine.why_shared_network:
        pytest.skip(f"The sandbox has no network of its own: {machine.why_shared_network}")
    with Hub() as hub, Spoke(hub, 1) as spoke:
        for each in (hub, spoke):
            box.spawn(*each.enter, sys.executable, "-Sc", SERVER).stdout.readline()
        box.enter = spoke.enter
        yield spoke


def connects(address, port):
    reads = "assert peer.recv(5) == b'hello'" if port == GRANTED else ""
    return f'{sys.executable} -Sc "import socket; peer = socket.create_connection({(address, port)}, 20); {reads}"'


def test_a_run_reaches_other_machines_and_of_this_one_only_the_granted_ports(box, host):
    lines = {
        connects(SERVERS, GRANTED): WORKS,
        connects("127.0.0.1", GRANTED): WORKS,
        connects("127.0.0.1", PRIVATE): "refused",
        connects(host.address, PRIVATE): "refused",
        connects("10.0.2.2", PRIVATE): "refused|unreachable",  # slirp4netns's name for the host
        f"{sys.executable} -Sc \"import socket; socket.create_server(('127.0.0.1', {PRIVATE}))\"": WORKS,
    }
    assert box.expect(lines, network=True, ports=[GRANTED]).stderr == ""


def test_with_no_network_only_granted_ports_are_reached_and_a_failure_says_what_to_grant(box, host):
    check = f"{connects('127.0.0.1', GRANTED)} && {{ {connects('127.0.0.1', PRIVATE)}; {connects(SERVERS, GRANTED)}; }}"
    box.prepare("echo work > work.txt", check=check, ports=[GRANTED])
    box.dispatch("a", code=1)
    assert f"`ports = [{PRIVATE}]` under [sandbox]" in box.reason("a")
    assert "`network = true` under [sandbox]" in box.reason("a")
