"""Real scrapyd servers, on a Python that has treadlight's dependencies but not treadlight."""

import json
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.support.loopback import wait_until
from tests.support.paths import ROOT
from tests.support.programs import Server

_SOURCES = ("crawler", "middlewares", "pipelines", "proxies")
_BUILD_FILES = ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md")


def worker_python(folder):
    """A folder named in a .pth file is searched, but its own .pth files are not run."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "bin" / "python"


class Scrapyd(Server):
    program = "scrapyd"
    stop_signal = signal.SIGTERM

    def __init__(self, python, environment):
        super().__init__(python)
        self.run_as = {"env": environment}
        self.url = f"http://127.0.0.1:{self.port}/"
        self._jobs = []
        (self.folder / "scrapyd.conf").write_text(
            f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {self.port}\npoll_interval = 0.1\n"
        )

    def arguments(self):
        return ["-m", "scrapyd"]

    def deploy(self):
        """From a copy of the checkout, since building leaves files behind."""
        checkout = self.folder / "checkout"
        for name in _SOURCES:
            shutil.copytree(ROOT / name, checkout / name, ignore=lambda *_: ["__pycache__"])
        for name in _BUILD_FILES:
            shutil.copy(ROOT / name, checkout)
        with (checkout / "scrapy.cfg").open("a") as config:
            config.write(f"\n[deploy:worker]\nurl = {self.url}\n")
        command = [sys.executable, "-m", "scrapyd_client.deploy", "worker"]
        done = subprocess.run(command, cwd=checkout, capture_output=True, text=True, **self.run_as)
        assert '"status": "ok"' in done.stdout, done.stdout + done.stderr

    def schedule(self, config, **arguments):
        setting = f"TREADLIGHT_CONFIG={config}"
        job = self._post("schedule.json", spider="site", setting=setting, **arguments)["jobid"]
        self._jobs.append(job)
        return job

    def cancel(self, job, **options):
        return self._post("cancel.json", job=job, **options)["prevstate"]

    def finish(self, job):
        """Waits for the job's end, and returns its log."""
        status = f"status.json?job={job}"
        wait_until(lambda: json.loads(self._ask(status))["currstate"] == "finished", "the job")
        return self._ask(f"logs/treadlight/site/{job}.log")

    def log(self, job):
        path = self.folder / "logs" / "treadlight" / "site" / f"{job}.log"
        return path.read_text() if path.exists() else ""

    def close(self):
        for job in self._jobs:
            self.cancel(job, signal="KILL")
            print(self.log(job))  # pytest shows this only for a test that failed
        super().close()

    def _post(self, path, **fields):
        reply = json.loads(self._ask(path, urlencode({"project": "treadlight", **fields}).encode()))
        assert reply["status"] == "ok", reply
        return reply

    def _ask(self, path, data=None):
        with build_opener(ProxyHandler({})).open(self.url + path, data, timeout=60) as response:
            return response.read().decode()
