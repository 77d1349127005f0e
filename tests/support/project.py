"""A user's working folder, driven through the real command line."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import yaml

from tests.support.forking import PROGRAMS, ForkedCommand
from tests.support.loopback import wait_until
from tests.support.paths import ROOT

QUICK = {
    "user_agent": "testbot/1.0 (+mailto:owner@example.test)",
    "request_delay": 0,
    "request_jitter": 0,
    "retry_backoff_base": 0.05,
    "challenge_backoff": 0.1,
}


class Run:
    """One child process. Its output goes to files, so it never blocks on a full pipe."""

    def __init__(self, arguments, folder, environment, output_stem, program="treadlight"):
        self._stdout = output_stem.with_suffix(".out")
        self._stderr = output_stem.with_suffix(".err")
        self.arguments = [*map(str, arguments)]
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            if _read_by_python(environment) == _read_by_python(_plain_environment()):
                outputs = (self._stdout, self._stderr)
                self.process = ForkedCommand(program, self.arguments, folder, environment, *outputs)
                return
            self.process = subprocess.Popen(
                [sys.executable, "-m", PROGRAMS[program][0], *self.arguments],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    @property
    def output(self):
        return self.stdout + self.stderr

    def finish(self, status=0, timeout=180):
        """Waits for the exit and checks its status, unless `status` is None."""
        wait_until(lambda: self.process.poll() is not None, "the command to exit", timeout)
        if status is not None:
            assert self.process.returncode == status, self.output
        assert "Unhandled" not in self.output and "Exception in callback" not in self.output
        return self

    def wait_until(self, condition, what):
        """Fails at once, with the output, if the command exits first."""
        wait_until(lambda: condition() or self.process.poll() is not None, what)
        assert condition(), f"exited before {what}:\n{self.output}"

    def kill(self):
        self.process.kill()
        self.process.wait()


class Project:
    def __init__(self, folder):
        self.folder = folder / "project"
        self.state_dir = self.folder / ".treadlight"
        self.environment = _plain_environment()
        self._output = folder / "output"
        self._runs = []
        self._crawl_options = []
        self.folder.mkdir()
        self._output.mkdir()

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path

    def configure(self, sites, fetcher=None, **top_level):
        """`sites` is a list of sites, or maps each site to its domain's settings."""
        settings = sites if isinstance(sites, dict) else {site: {} for site in sites}
        domains = {site.host: {"start_urls": [site.url()], **own} for site, own in settings.items()}
        config = {"fetcher": QUICK | (fetcher or {}), "domains": domains, **top_level}
        self.write("treadlight.yaml", yaml.safe_dump(config))

    def cap_learned_delay(self):
        """A refusal slows each later request by 0.6 s, which only a test of the pace needs."""
        self._crawl_options = ["-s", "AUTOTHROTTLE_MAX_DELAY=0.1"]

    def start(self, *arguments, program="treadlight", folder=None):
        if {"crawl", "runspider"}.intersection(arguments[:1]):
            arguments = (*arguments, *self._crawl_options)
        output = self._output / str(len(self._runs))
        run = Run(arguments, folder or self.folder, self.environment, output, program)
        self._runs.append(run)
        return run

    def run(self, *arguments, status=0):
        return self.start(*arguments).finish(status)

    def crawl(self, *arguments, status=0):
        return self.run("crawl", "site", *arguments, status=status)

    def import_proxies(self, urls, *sites):
        listing = self.write("proxies.txt", "\n".join(urls) + "\n")
        domains = [f"--domain={site.host}" for site in sites]
        return self.run("proxies", "import", listing, *domains)

    def export(self, kind, *arguments):
        return _json_lines(self.run("export", kind, *arguments).stdout)

    def rows(self, query):
        """From the default database, once a crawl has begun. Cheap enough to wait on."""
        with closing(sqlite3.connect(self.state_dir / "treadlight.db", timeout=30)) as database:
            return database.execute(query).fetchall()

    def log_lines(self):
        return _json_lines((self.state_dir / "logs" / "scraper.log").read_text())

    def close(self):
        for run in self._runs:
            run.kill()
            # pytest shows this only for a test that failed.
            print("$ treadlight", *run.arguments, f"\n{run.output[-3000:]}")


def _json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def _plain_environment():
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().endswith("_PROXY")
        and not name.startswith(("SCRAPY_", "TREADLIGHT_", "PYTHONDONTWRITEBYTECODE"))
        and name != "PYTHONDONTWRITEBYTECODE"  # or each child compiles the project anew
    } | {"PYTHONPATH": str(ROOT)}


def _read_by_python(environment):
    """What only a new interpreter would notice."""
    return {
        name: value for name, value in environment.items() if name.startswith(("PYTHON", "LC_"))
    }
