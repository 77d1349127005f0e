"""Listens, and runs the application until it is interrupted."""

import asyncio
import errno
import gc
import logging
import os
import secrets
import signal
import socket
from contextlib import suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI
from sqlalchemy import Engine

from crawler.admin.app import create_app
from crawler.admin.checks import Checks
from crawler.admin.reloading import reloader_for
from crawler.config.config_file import ConfigFile
from crawler.config.domains import Domains
from crawler.config.reloader import Reloader
from crawler.config.schema import Config
from crawler.db.pools.store import register_domains
from crawler.errors import BadInput, ServiceUnavailable
from crawler.monitoring.alerts.price_alerts import PriceAlerts
from crawler.monitoring.alerts.watchdog import Watchdog

logger = logging.getLogger(__name__)
TOKEN_VARIABLE = "TREADLIGHT_ADMIN_TOKEN"
_ADVISED_TOKEN_LENGTH = 16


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


def serve(file: ConfigFile, config: Config, engine: Engine, listener: socket.socket) -> None:
    chosen = _chosen_token()
    token = chosen or secrets.token_urlsafe()
    # So that they have ids, and can be given pools, before their first crawl.
    register_domains(engine, list(config.domains))
    app = create_app(config, engine, token)
    domains = Domains(config)
    checks = Checks(
        check=lambda: Watchdog(domains.config, engine).check(),
        every=lambda: domains.config.alerts.check_every,
    )
    price_alerts = PriceAlerts(engine, lambda: domains.config.alerts.rules)
    reloader = reloader_for(app, file=file, domains=domains, on_edit=checks.check_soon)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if config.watchlist:
            asyncio.run(reloader.store_first_watchlist())
        with checks.running(), price_alerts.running():
            announce(*listener.getsockname()[:2], generated_token=None if chosen else token)
            asyncio.run(_run(app, listener, reloader))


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


async def _run(app: FastAPI, listener: socket.socket, reloader: Reloader) -> None:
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
    looking = asyncio.create_task(reloader.keep_looking())
    try:
        await uvicorn.Server(options).serve([listener])
    finally:
        looking.cancel()
