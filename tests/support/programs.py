"""Running the server programs that tests need."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.loopback import free_port, is_listening, wait_until
from tests.support.paths import PACKAGES, find


def require(program):
    return find(program) or pytest.skip(
        f"{program} is not installed: apt-get install {PACKAGES[program]}"
    )


class Server:
    """A program that listens on one port of 127.0.0.1 and keeps its files in one folder."""

    program: str
    stop_signal = signal.SIGKILL

    def __init__(self, executable=None):
        self.executable = executable or require(self.program)
        self.port = free_port()
        # Not pytest's tmp_path, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"treadlight-{self.program}-"))
        self.run_as = {}
        self._process = None

    def avoid_root(self):
        """For a program that refuses to run as root."""
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def arguments(self):
        raise NotImplementedError

    def is_ready(self):
        return is_listening(self.port)

    def start(self):
        """Returns once the server answers. Does nothing if it is running."""
        if self._process is None:
            with (self.folder / "output.log").open("a") as log:
                self._process = subprocess.Popen(
                    [self.executable, *map(str, self.arguments())],
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    **self.run_as,
                )
            wait_until(self._has_started, f"{self.program} to start")
        return self

    def stop(self):
        if self._process is not None:
            self._process.send_signal(self.stop_signal)
            self._process.wait(60)
            self._process = None

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _has_started(self):
        if self._process.poll() is not None:
            pytest.fail(f"{self.program} exited:\n{(self.folder / 'output.log').read_text()}")
        return self.is_ready()
