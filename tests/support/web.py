"""Scripted sites that record what they were asked, when, and from where."""

import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from itertools import pairwise
from socketserver import ThreadingTCPServer

import trustme

from tests.support.loopback import own_address
from tests.support.replies import HANG, HANG_UP, Reply, page

PROXY_FAULTS = {
    "hangs": HANG,
    "hangs up": HANG_UP,
    "407": Reply(407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'}),
    "502": Reply(502),
}


@dataclass
class Visit:
    at: float  # time.time()
    method: str
    path: str
    headers: Message
    body: bytes
    peer: str
    peer_port: int
    status: int | None = None
    answered_at: float | None = None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # clients are killed, give up, and reject certificates
            super().handle()

    def answer(self):
        at = time.time()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        visit = Visit(at, self.command, self.path, self.headers, body, *self.client_address)
        reply = self.server.reply_to(visit)
        self.server.closing.wait(reply.after)
        # Stamped before sending, so that a measured gap is never shorter than the true one.
        visit.status, visit.answered_at = reply.status, time.time()
        if reply.status is None or reply.raw:
            self.wfile.write(reply.raw or b"")
            self.close_connection = True
        else:
            self.send_reply(reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_CONNECT = answer  # noqa: N815

    def send_reply(self, reply):
        self.send_response_only(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            for each in value if isinstance(value, list) else [value]:
                self.send_header(name, each)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    def log_message(self, format, *args):
        """Visits are the log."""


class Site(ThreadingTCPServer):
    """Answers from `pages`, keyed by path and query, else with `fallback`. Both may be changed."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host, pages, fallback, tls=None):
        super().__init__((host, 0), Handler)
        self.host, self.port = self.server_address
        self.origin = f"{'https' if tls else 'http'}://{self.host}:{self.port}"
        self.pages = dict(pages)
        self.fallback = fallback
        self.visits = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    @property
    def paths(self):
        """Everything asked for, in order."""
        return [visit.path for visit in self.visits]

    @property
    def page_paths(self):
        return [path for path in self.paths if path != "/robots.txt"]

    @property
    def gaps(self):
        """Seconds from each answer to the next request, for a site asked one thing at a time."""
        return [after.at - before.answered_at for before, after in pairwise(self.visits)]

    def visits_to(self, path):
        return [visit for visit in self.visits if visit.path == path]

    def reply_to(self, visit):
        with self._lock:
            self.visits.append(visit)
            reply = self.pages.get(visit.path, self.fallback)
            while callable(reply):
                reply = reply(visit)
            return reply

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Web:
    """Makes sites, each a domain of its own. Those with TLS are signed by `ca_file`."""

    def __init__(self, folder):
        self.authority = trustme.CA()
        self.ca_file = folder / "ca.pem"
        self.authority.cert_pem.write_to_path(self.ca_file)
        self._sites = []

    def site(self, pages=(), *, fallback=None, tls=False, host=None, certified_as=None):
        """`tls` may be a context of the test's own."""
        host = host or own_address()
        context = self._tls(certified_as or host) if tls is True else tls
        site = Site(host, pages, fallback or Reply(404), context)
        self._sites.append(site)
        return site

    def catalogue(self, size, pages=(), **options):
        """A site whose front page links to /1 ... /size, with `pages` laid over it."""
        items = {f"/{number}": page(f"Item {number}", ["/"]) for number in range(1, size + 1)}
        return self.site({"/": page("Home", items), **items, **dict(pages)}, **options)

    def broken_proxy(self, fault):
        """A proxy at `.origin` that forwards nothing. `fault` is a key of PROXY_FAULTS."""
        return self.site(fallback=PROXY_FAULTS[fault], host="127.0.0.1")

    def close(self):
        for site in self._sites:
            site.close()

    def _tls(self, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert(host).configure_cert(context)
        return context
