"""Runs the command line in a forked process, which saves each test a second of imports."""

import multiprocessing
import os
import signal
import sys
import tempfile
from importlib import import_module

from tests.support.paths import ROOT

PROGRAMS = {"treadlight": ("crawler.cli", "main"), "scrapy": ("scrapy.cmdline", "execute")}
# The server starts from the environment, and must import this checkout, not an installed copy.
os.environ["PYTHONPATH"] = str(ROOT)
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.warm_up", __name__])


class ForkedCommand:
    """As much of Popen as the tests use."""

    def __init__(self, program, arguments, folder, environment, stdout, stderr):
        where = (folder, environment, stdout, stderr)
        self._process = _forks.Process(target=_run, args=(program, arguments, *where))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self):
        self._process.join()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def _run(program, arguments, folder, environment, stdout, stderr):
    module, function = PROGRAMS[program]
    main = getattr(import_module(module), function)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # The warm-up has looked it up, by another environment.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, path in enumerate((stdout, stderr), 1):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    sys.path.insert(0, str(folder))
    sys.argv = [program, *arguments]
    main()
