"""Addresses and ports that parallel test runs do not share."""

import os
import random
import socket
import time
from itertools import cycle, islice

import pytest

# Tests seed the global generator, which would give every worker the same picks.
_random = random.SystemRandom()


def own_address():
    """A 127.x address that nothing else uses."""
    address = "127." + ".".join(str(_random.randint(1, 254)) for _ in range(3))
    if not _can_bind(address, 0):
        pytest.skip("needs all of 127.0.0.0/8 on loopback: run the tests on Linux")
    return address


def _own_ports():
    """A port may be unbound for a while after it is picked, so pytest's workers share none."""
    number = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    ports = range(12_000 + number, 32_000, workers)
    return cycle(_random.sample(ports, len(ports)))


_ports = _own_ports()


def free_port():
    """A port below the kernel's own range, so it stays free while its server is stopped."""
    return next(port for port in islice(_ports, 100) if _can_bind("127.0.0.1", port))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout} s for {what}")
        time.sleep(0.02)


def _can_bind(address, port):
    with socket.socket() as probe:
        try:
            probe.bind((address, port))
        except OSError:
            return False
    return True
