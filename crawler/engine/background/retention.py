"""Keeps attempts and evidence within their limits for as long as a crawl runs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.db.write.evidence import prune_bodies
from crawler.db.write.logs import prune_attempts
from crawler.db.write.rendering import prune_problems
from crawler.errors import ServiceUnavailable

_PRUNE_EVERY = 3600
_BETWEEN_BATCHES = 0.1


async def keep_pruning(database: Engine, domains: Domains, now: Callable[[], float]) -> None:
    while True:
        config = domains.config
        bodies_before = now() - config.evidence_retention
        for prune in (
            partial(prune_bodies, database, bodies_before, config.evidence_max_size),
            partial(prune_attempts, database, now() - config.attempts_retention),
            partial(prune_problems, database, now() - config.attempts_retention),
        ):
            with suppress(ServiceUnavailable):  # The writer reports outages.
                while await asyncio.to_thread(prune):
                    await asyncio.sleep(_BETWEEN_BATCHES)
        await asyncio.sleep(_PRUNE_EVERY)
