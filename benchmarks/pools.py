"""The cost of a crawl of 100 domains that each have the same 10,000 proxies, one page each."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sqlalchemy import Engine, update

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.connection import open_database
from crawler.db.models import AssignmentRow
from crawler.db.pools import manage
from crawler.db.pools.store import import_proxies
from crawler.db.sql.columns import utc_now
from crawler.db.sql.transactions import writing
from crawler.fetching.pool_registry import PoolRegistry
from proxies.proxy import Proxy

DOMAINS = [f"127.0.1.{number}" for number in range(1, 101)]
PROXIES = 10_000
PAGE = b"<html><title>Shop</title><body><p>Nothing is for sale today.</p></body></html>"
asked: set[str] = set()


class Gateway(BaseHTTPRequestHandler):
    """A proxy that answers for every shop itself."""

    def do_GET(self) -> None:
        body = b"" if self.path.endswith("robots.txt") else PAGE
        if body:
            asked.add(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if body else "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Silent."""


def crawl(label: str, folder: Path, url: str) -> None:
    domains = {name: {"start_urls": [f"http://{name}/"], "request_delay": 0.01} for name in DOMAINS}
    config = {"database_url": url, "state_dir": tempfile.mkdtemp(dir=folder), "domains": domains}
    (folder / "config.yaml").write_text(json.dumps(config))
    asked.clear()
    started = time.monotonic()
    child = subprocess.Popen(
        [str(Path(sys.executable).with_name("treadlight")), "crawl", "site", "-L", "ERROR"],
        cwd=folder,
        env=os.environ | {"TREADLIGHT_CONFIG": "config.yaml"},
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert (child.returncode, len(asked)) == (0, len(DOMAINS)), (child.returncode, len(asked))
    print(
        f"{label:28}{usage.ru_utime + usage.ru_stime:5.1f} s of CPU, "
        f"{time.monotonic() - started:.1f} s in all, {usage.ru_maxrss / 1024:.0f} MiB at most",
        flush=True,
    )


def changes(database: Engine) -> None:
    pools = PoolRegistry(database, Domains(Config.model_validate({}), DOMAINS), "w", time.time)
    for domain in DOMAINS:
        pools.of(domain)
    while pools.loading():
        pools.refresh()
    for label, domains in (("a change to one pool", DOMAINS[:1]), ("a change to all", None)):
        manage.disable(database, [1], domains)
        started = time.process_time()
        pools.refresh()
        print(f"{label:28}{time.process_time() - started:5.2f} s of CPU")


def main() -> None:
    ThreadingHTTPServer.request_queue_size = 200
    gateway = ThreadingHTTPServer(("127.0.0.1", 0), Gateway)
    threading.Thread(target=gateway.serve_forever, daemon=True).start()
    port = gateway.server_port
    proxies = [Proxy("127.0.0.1", port, "http", f"user{n}", "secret") for n in range(PROXIES)]
    with tempfile.TemporaryDirectory() as name:
        folder, url = Path(name), f"sqlite:///{name}/benchmark.db"
        database = open_database(url)
        import_proxies(database, proxies[:10], DOMAINS)
        crawl("10 proxies", folder, url)
        import_proxies(database, proxies, DOMAINS)
        crawl("10,000 new proxies", folder, url)
        with writing(database) as connection:
            used = {"last_used_at": utc_now(), "success_count": 3, "avg_response_time_ms": 250}
            connection.execute(update(AssignmentRow).values(used))
        crawl("10,000, every pair used", folder, url)
        changes(database)


if __name__ == "__main__":
    main()
