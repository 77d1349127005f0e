"""Which pages `render: auto` renders, and which pages ought to have a price."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.db.read.rendering import is_priced_or_listed, payoffs_of
from crawler.db.write.records import PayoffRecord
from crawler.db.write.spider_products import request_hash
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.keys import LISTED
from crawler.errors import ServiceUnavailable
from crawler.extraction.reading import Reading
from crawler.extraction.shells import (
    Appearance,
    appearance_of_body,
    as_read,
    has_conditional_notice,
    lacks_its_price,
)
from crawler.fetching.content import rules_hash
from crawler.fetching.readers.pool import Readers
from crawler.politeness import render_policy
from crawler.politeness.render_policy import Payoff, pattern_of
from crawler.urls import without_credentials

_READ_EVERY = 30.0
"""Seconds after which a domain's patterns are read again, for what other workers have found."""


@dataclass(slots=True)
class _Patterns:
    """One domain's payoffs, by URL pattern and appearance."""

    payoffs: dict[tuple[str, str], Payoff] = field(default_factory=dict)
    read_at: float | None = None
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(kw_only=True)
class RenderChoice:
    """Judges a page with no price by its looks, its past, and other pages of its URL pattern."""

    database: Engine
    domains: Domains
    readers: Readers
    now: Callable[[], float]
    spider: str = ""
    """Its name, under which a user's spider has stored its products."""
    _patterns: dict[str, _Patterns] = field(default_factory=dict, init=False)

    async def expects_price(self, flight: Flight, body: bytes, reading: Reading) -> bool:
        """Whether it is listed, has had a price, or looks like a product or an empty shell."""
        appearance = await self._appearance(flight, body, reading)
        return lacks_its_price(appearance, flight.request.url) or await self._is_watched(flight)

    async def wants(self, flight: Flight, body: bytes, reading: Reading) -> bool:
        """Whether to render it under `auto`. Asking counts for nothing."""
        flight.appearance = appearance = await self._appearance(flight, body, reading)
        if appearance is Appearance.STATIC:
            return False
        if reading.notice and has_conditional_notice(as_read(body, reading), reading):
            return True  # Or it would be stored as it is.
        return await self._may_pay_off(flight, appearance) or await self._is_watched(flight)

    def note(self, flight: Flight, *, paid_off: bool) -> None:
        """Takes the outcome of a render that `wants` has asked for."""
        if flight.appearance is None:
            return
        record = PayoffRecord(
            domain=flight.domain,
            pattern=pattern_of(flight.request.url),
            appearance=flight.appearance.value,
            rules_hash=self._rules_hash(flight),
            paid_off=paid_off,
            at=self.now(),
        )
        flight.records.append(record)
        payoffs = self._patterns.setdefault(flight.domain, _Patterns()).payoffs
        key = record.pattern, record.appearance
        known = payoffs.get(key, Payoff()).under(record.rules_hash)
        payoffs[key] = known.after(paid_off=paid_off, at=record.at)

    async def _may_pay_off(self, flight: Flight, appearance: Appearance) -> bool:
        url, payoffs = flight.request.url, await self._payoffs(flight.domain)
        pattern = pattern_of(url)
        of_pattern = {each: payoffs.get((pattern, each), Payoff()) for each in Appearance}
        if any(payoff.has_paid for payoff in of_pattern.values()):
            tries = render_policy.TRIES_ONCE_PAID
        elif appearance is Appearance.OTHER:
            return False
        elif appearance is Appearance.PRODUCT:
            tries = render_policy.TRIES_OF_PRODUCTS
        else:
            tries = render_policy.TRIES
        payoff = of_pattern[appearance].under(self._rules_hash(flight))
        return render_policy.is_worth_rendering(url, payoff, tries=tries, now=self.now())

    async def _payoffs(self, domain: str) -> dict[tuple[str, str], Payoff]:
        known = self._patterns.setdefault(domain, _Patterns())
        async with known.reading:
            if known.read_at is None or self.now() - known.read_at >= _READ_EVERY:
                with suppress(ServiceUnavailable):  # The writer reports outages.
                    stored = await asyncio.to_thread(payoffs_of, self.database, domain)
                    known.payoffs |= {
                        key: payoff
                        for key, payoff in stored.items()  # Ours may not be committed yet.
                        if payoff.tried_at >= known.payoffs.get(key, payoff).tried_at
                    }
                known.read_at = self.now()
        return known.payoffs

    async def _is_watched(self, flight: Flight) -> bool:
        """Whether someone counts on its price. In doubt they do, so that none is lost."""
        if LISTED in flight.request.meta:
            return True
        url = without_credentials(flight.request.url)
        key = flight.request_key if isinstance(flight, QueuedFlight) else ""
        request = request_hash(self.spider, url, key)
        try:
            return await asyncio.to_thread(is_priced_or_listed, self.database, url, request)
        except ServiceUnavailable:
            return True

    def _rules_hash(self, flight: Flight) -> str:
        return rules_hash(self.domains.options(flight.domain))

    async def _appearance(self, flight: Flight, body: bytes, reading: Reading) -> Appearance:
        look = partial(appearance_of_body, body, flight.request.url, reading)
        return await self.readers.run(look, flight.domain, len(body))
