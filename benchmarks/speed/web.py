"""Starts the server and asks it what it saw."""

import json
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.speed.server import PROXY_HOST, shop_host
from benchmarks.speed.shops import USUAL_SHAPE

ROOT = Path(__file__).parents[2]


class Unmeasurable(Exception):
    """The row cannot be measured here. The other rows go on."""


@dataclass(frozen=True)
class Web:
    port: int
    hosts: list[str]
    first_path: str

    def start_url(self, host: str) -> str:
        return f"http://{host}:{self.port}{self.first_path}"

    def shops_asked(self) -> int:
        return int(self._get("/-/shops"))

    def take_times(self) -> dict[str, list[float]]:
        """When each shop's requests arrived, since the last call."""
        return dict(json.loads(self._get("/-/report")))

    def change_some_pages(self) -> None:
        self._get("/-/change")

    def _get(self, path: str) -> bytes:
        with closing(HTTPConnection(PROXY_HOST, self.port, timeout=60)) as connection:
            connection.request("GET", path)
            return connection.getresponse().read()


@contextmanager
def serving(
    shops: int, pages: int = 0, folder: Path | None = None, shape: str = USUAL_SHAPE
) -> Iterator[Web]:
    with socket.create_server((PROXY_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "benchmarks.speed.server",
        f"--port={port}",
        f"--shape={shape}",
    ]
    command += [f"--shops={shops}", f"--folder={folder}" if folder else f"--pages={pages}"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as server:
        try:
            if not (server.stdout and server.stdout.readline()):
                raise Unmeasurable("the server did not start")
            yield Web(port, [*map(shop_host, range(shops))], "/index.html" if folder else "/p/0")
        finally:
            server.kill()
