"""Listens, and runs the application until it is interrupted."""

import errno
import gc
import logging
import os
import secrets
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from threading import Event, Thread

import uvicorn
from fastapi import FastAPI
from sqlalchemy import Engine

from crawler.admin.app import create_app
from crawler.config.schema import Config
from crawler.db.pools.store import register_domains
from crawler.errors import BadInput, ServiceUnavailable, TreadlightError
from crawler.monitoring.alerts.price_alerts import PriceAlerts
from crawler.monitoring.alerts.watchdog import Watchdog

logger = logging.getLogger(__name__)
TOKEN_VARIABLE = "TREADLIGHT_ADMIN_TOKEN"
_ADVISED_TOKEN_LENGTH = 16
_SECONDS_TO_FINISH = 5


def listen(host: str, port: int) -> socket.socket:
    """Open the server's socket: before anything is printed, so that a link always works."""
    if not 0 <= port <= 65535:
        raise BadInput("--port must be from 1 to 65535, or 0 for any free one")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise BadInput(f"--host: {host!r} is not an address or a known name") from None
    # IPv4 first: every client tries it for `localhost`.
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise BadInput(f"--host: {host} is not an address of this machine") from None
        in_use = error.errno == errno.EADDRINUSE
        reason = "it is in use" if in_use else os.strerror(error.errno or 0).lower()
        raise ServiceUnavailable(
            f"cannot listen on port {port} of {host}: {reason}; choose another with --port"
        ) from None


def _url_of(host: str, port: int) -> str:
    """Where a browser on this machine reaches a socket with that address."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(config: Config, engine: Engine, listener: socket.socket) -> None:
    chosen = _chosen_token()
    token = chosen or secrets.token_urlsafe()
    # So that they have ids, and can be given pools, before their first crawl.
    register_domains(engine, list(config.domains))
    app = create_app(config, engine, token)
    watchdog = Watchdog(config, engine)
    price_alerts = PriceAlerts(engine, lambda: config.alerts.rules)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        checking(watchdog.check, config.alerts.check_every),
        price_alerts.running(),
    ):
        announce(*listener.getsockname()[:2], generated_token=None if chosen else token)
        _run(app, listener)


def announce(host: str, port: int, *, generated_token: str | None) -> None:
    if not ip_address(host).is_loopback:
        logger.warning(
            "%s is not loopback, and the token travels unencrypted: put a TLS proxy in front", host
        )
    url = _url_of(host, port)
    how = (
        f"at {url}/sign-in?token={generated_token}" if generated_token else f"with {TOKEN_VARIABLE}"
    )
    print(f"Serving on {url} until Ctrl-C; the API reference is at /docs")
    print(f"Sign in {how}", flush=True)


def _chosen_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise BadInput(f"{TOKEN_VARIABLE} must be printable ASCII, to fit in a header")
    if 0 < len(token) < _ADVISED_TOKEN_LENGTH:
        advice = "%s is easy to guess: make it %d characters or more"
        logger.warning(advice, TOKEN_VARIABLE, _ADVISED_TOKEN_LENGTH)
    return token


def _run(app: FastAPI, listener: socket.socket) -> None:
    options = uvicorn.Config(
        app,
        log_config=None,
        # Both would log the query of a sign-in link.
        access_log=False,
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    # Or a page with thousands of domains has the collector walk every module and the config.
    gc.freeze()
    uvicorn.Server(options).run([listener])


@contextmanager
def checking(check: Callable[[], None], every: float) -> Iterator[None]:
    stop = Event()
    # A daemon, so that a webhook that hangs cannot hold up the exit.
    thread = Thread(target=_repeat, args=(check, every, stop), name="alerts", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_SECONDS_TO_FINISH)


def _repeat(check: Callable[[], None], every: float, stop: Event) -> None:
    while not stop.is_set():
        try:
            check()
        except TreadlightError as error:
            logger.warning("Alerts were not checked: %s", error)
        except Exception:
            logger.exception("Alerts were not checked")
        stop.wait(every)
