"""Keeps `attempts` within `attempts_retention` for as long as a crawl runs."""

import asyncio
from contextlib import suppress

from crawler.db.write.attempts import prune_attempts
from crawler.engine.run import Run
from crawler.errors import ServiceUnavailable

_EVERY = 3600
_BETWEEN_BATCHES = 0.1


async def keep_pruning(run: Run) -> None:
    while True:
        before = run.frontier.now() - run.config.attempts_retention
        with suppress(ServiceUnavailable):  # The writer reports outages.
            while await asyncio.to_thread(prune_attempts, run.database, before):
                await asyncio.sleep(_BETWEEN_BATCHES)
        await asyncio.sleep(_EVERY)
