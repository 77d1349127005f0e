import json
import subprocess
import sys

import pytest

from tests.support.paths import ROOT
from tests.support.processes import living

# A crawler that exits at once, and leaves a busy reader in a session of its own.
CRAWLER = """
import os, time
if not os.fork():
    os.setsid()
    held = b"x" * 40 * 2**20
    while time.process_time() < 0.3:
        pass
    print(os.getpid(), flush=True)
    time.sleep(600)
"""
# In a process of its own, since it adopts orphans from then on.
BENCHMARK = """
import json, subprocess, sys
from benchmarks.speed.family import Family

with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as server:
    family = Family()
    crawler = subprocess.Popen([sys.executable, "-c", sys.argv[1]], stdout=subprocess.PIPE)
    seen = {"reader": int(crawler.stdout.readline()), "status": family.reap(crawler.pid)}
    seen |= {"mib": family.mib(), "cpu": family.cpu_seconds()}
    family.kill()
    print(json.dumps(seen | {"cpu_after": family.cpu_seconds(), "server": server.poll()}))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks need Linux")
def test_an_orphan_is_counted_and_ended_and_an_earlier_process_is_left_alone():
    command = [sys.executable, "-c", BENCHMARK, CRAWLER]
    seen = json.loads(subprocess.check_output(command, cwd=ROOT))

    assert seen["status"] == 0
    assert seen["mib"] >= 40
    assert min(seen["cpu"], seen["cpu_after"]) >= 0.25
    assert seen["reader"] not in living()
    assert seen["server"] is None
