import asyncio
import logging
import ssl
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

import httpx
from pydantic import AliasChoices, BaseModel, ByteSize, ConfigDict, Field, ValidationError

from crawler.client.errors import FetchError
from crawler.config.load import describe, load_config
from crawler.config.schema import DEFAULT_USER_AGENT, Config, DomainOptions
from crawler.config.textfile import read_text
from crawler.errors import BadInput
from crawler.fetching.conclude import judge
from crawler.fetching.robots_steps import RobotsRequest, first_step, next_step
from crawler.outages import despite_outage
from crawler.politeness import gateways
from crawler.politeness.verdict import Verdict
from crawler.robots.rules import MAX_ROBOTS_BYTES, Availability, KnownRules, Rules
from crawler.transport.httpx_client import send_with
from crawler.transport.interface import HttpRequest
from crawler.transport.shortage import Shortage, shortage_behind
from crawler.transport.trust import tls_context
from crawler.urls import masked, origin_of, why_unfetchable
from proxies.proxy import Proxy

logger = logging.getLogger(__name__)
TIMEOUT = 5.0
SHORTAGE_PATIENCE = 60.0
"""Seconds for which a fetch waits for this machine to have a descriptor or a port."""
# No limit on open requests, or slow origins could use them all up. Idle ones take descriptors.
_UNLIMITED = httpx.Limits(max_connections=None, max_keepalive_connections=20)
_MAX_FILE_BYTES = 2**20
Port = Annotated[int, Field(ge=1, le=65535)]


class ProxyConfig(BaseModel):
    """An HTTP proxy that takes http sites on one port and https sites on another."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True)

    host: str = Field(min_length=1)
    http_port: Port
    https_port: Port
    username: str | None = Field(default=None, validation_alias=AliasChoices("username", "user"))
    password: str | None = Field(default=None, repr=False)

    def proxy_for(self, scheme: str) -> Proxy:
        port = self.https_port if scheme == "https" else self.http_port
        return Proxy(self.host.strip("[]"), port, "http", self.username, self.password)


def load_proxy_config_from_json(path: str | Path) -> ProxyConfig:
    try:
        return ProxyConfig.model_validate_json(read_text(Path(path), _MAX_FILE_BYTES))
    except ValidationError as error:
        raise BadInput(f"{path}: {describe(error)[1]}") from None


class RobotsClient:
    """Asks robots.txt from asyncio code."""

    def __init__(
        self,
        client: httpx.AsyncClient,
        user_agent: str = DEFAULT_USER_AGENT,
        *,
        on_unreachable: Literal["allow", "disallow"] = "allow",
        retry_after: float = 60,
    ) -> None:
        """A failure holds for `retry_after` seconds; rules hold for a day."""
        if on_unreachable not in ("allow", "disallow"):
            raise ValueError(f"on_unreachable is 'allow' or 'disallow', not {on_unreachable!r}")
        self.client = client
        self.user_agent = user_agent
        self._on_unreachable = on_unreachable
        self._retry_after = retry_after
        self._known = KnownRules(time.monotonic())
        self._fetching: dict[str, asyncio.Task[Rules]] = {}

    async def can_fetch(self, url: str, user_agent: str | None = None) -> bool:
        if reason := why_unfetchable(url):
            logger.warning("%s cannot be fetched: %s", masked(url), reason)
            return False
        origin = origin_of(url)
        rules = self._known.current(origin, origin, time.monotonic(), self._retry_after)
        if rules is None:
            if origin not in self._fetching:
                self._fetching[origin] = asyncio.create_task(self._learn(origin))
            # Shielded: others wait for the same fetch.
            rules = await asyncio.shield(self._fetching[origin])
        return rules.allows(url, user_agent or self.user_agent)

    async def aclose(self) -> None:
        """Closes `client` too."""
        fetches = list(self._fetching.values())
        for fetch in fetches:
            fetch.cancel()
        await asyncio.gather(*fetches, return_exceptions=True)
        await self.client.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _learn(self, origin: str) -> Rules:
        try:
            rules = await despite_outage(partial(self._try, origin), max_wait=SHORTAGE_PATIENCE)
        except Shortage as shortage:
            raise FetchError(str(shortage)) from None
        finally:
            del self._fetching[origin]
        self._known.write(origin, origin, rules)
        return rules

    async def _try(self, origin: str) -> Rules:
        try:
            async with asyncio.timeout(TIMEOUT):
                return await self._fetch(origin)
        except Exception as error:  # Its text may quote a proxy's reply.
            if shortage := shortage_behind(error):
                raise shortage from None
            return self._failure(origin, type(error).__name__)

    async def _fetch(self, origin: str) -> Rules:
        headers = [("User-Agent", self.user_agent)]
        options = DomainOptions(timeout=TIMEOUT, max_body_size=ByteSize(MAX_ROBOTS_BYTES))
        step: RobotsRequest | Rules | None = first_step(origin, origin)
        while isinstance(step, RobotsRequest):
            request = HttpRequest(step.url, headers, None, options, needs_whole_body=False)
            transfer = await send_with(self.client, request)
            judgement = judge(transfer, None, gateways.Via.OPEN)  # The client may have a proxy.
            step = next_step(step, transfer, judgement, previous=self._known.latest(origin, origin))
        if step and step.was_denied and step.text:
            return step  # The last good rules. No page comes this way to prove the 4xx the site's.
        if step is None or judgement.verdict is not Verdict.OK:
            why = judgement.reason or f"HTTP {judgement.status}"
            return self._failure(origin, why, is_absent=step is not None)
        step.allows(f"{origin}/", self.user_agent)  # A parser failure shows here.
        return step

    def _failure(self, origin: str, why: str, *, is_absent: bool = False) -> Rules:
        allows = is_absent or self._on_unreachable == "allow"
        what = "allowing" if allows else "disallowing"
        logger.warning("Could not read %s/robots.txt (%s); %s everything", origin, why, what)
        return Rules(
            "", time.monotonic(), Availability.WAIVED if allows else Availability.UNREACHABLE
        )


def load_run_config(path: str | Path | None = None) -> Config:
    """treadlight.yaml, found as the commands find it."""
    return load_config(path)


async def make_robots_client(
    run_config: Config, proxy_config: ProxyConfig | None = None
) -> RobotsClient:
    """Close it with `aclose()`, or use it in `async with`."""
    options = run_config.fetcher
    tls = tls_context(options.verify_certificates, options.ca_file)
    mounts = proxy_config and {
        f"{scheme}://": _through(proxy_config.proxy_for(scheme), tls)
        for scheme in ("http", "https")
    }
    client = httpx.AsyncClient(
        verify=tls, mounts=mounts or None, trust_env=False, limits=_UNLIMITED
    )
    return RobotsClient(client, options.user_agent)


def _through(proxy: Proxy, tls: ssl.SSLContext) -> httpx.AsyncHTTPTransport:
    login = None if proxy.username is None else (proxy.username, proxy.password or "")
    route = httpx.Proxy(proxy.address, auth=login)
    return httpx.AsyncHTTPTransport(verify=tls, proxy=route, limits=_UNLIMITED)
