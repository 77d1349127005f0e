import asyncio
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Engine

from crawler.config.schema import Config
from crawler.db.write.logs import prune_attempts
from crawler.errors import ServiceUnavailable

_EVERY = 3600
_BETWEEN_BATCHES = 0.1


async def keep_pruning(database: Engine, config: Config, now: Callable[[], float]) -> None:
    """Keeps `attempts` within `attempts_retention` for as long as a crawl runs."""
    while True:
        before = now() - config.attempts_retention
        with suppress(ServiceUnavailable):  # The writer reports outages.
            while await asyncio.to_thread(prune_attempts, database, before):
                await asyncio.sleep(_BETWEEN_BATCHES)
        await asyncio.sleep(_EVERY)
