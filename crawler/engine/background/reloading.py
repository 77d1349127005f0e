import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from scrapy.settings import BaseSettings
from sqlalchemy import Engine

from crawler.config.config_file import ConfigFile
from crawler.config.digest import settings_hash
from crawler.config.domains import Domains
from crawler.config.reloader import Adopt, Reloader
from crawler.config.schema import Config
from crawler.db.listings.sync import log_warnings, watchlist_of
from crawler.db.pools.store import register_domains
from crawler.engine.background.worker_configs import WorkerConfigs
from crawler.engine.background.worker_status import WorkerStatus
from crawler.engine.configuration import apply_scrapy_settings
from crawler.engine.dispatch.gates import Gates
from crawler.engine.job import Job
from crawler.engine.rendering.pages import check_browser
from crawler.errors import ServiceUnavailable
from crawler.fetching.pool_registry import PoolRegistry


@dataclass(kw_only=True)
class Reloading:
    """Brings an edited config to the parts of a watch that hold something made from the old one."""

    job: Job
    file: ConfigFile
    settings: BaseSettings
    domains: Domains
    database: Engine
    pools: PoolRegistry
    gates: Gates
    status: WorkerStatus
    configs: WorkerConfigs
    listeners: list[Callable[[], None]] = field(default_factory=list)
    """Called when an edit to the config or the watchlist has been taken up."""

    async def keep_looking(self) -> None:
        store = partial(self._store_watchlist, asyncio.get_running_loop())
        reloader = Reloader(
            file=self.file,
            domains=self.domains,
            prepare=self._prepare,
            store_watchlist=store if self.job.hooks.has_listings() else None,
            on_edit=self._tell_listeners,
            on_problem=self.status.note_config_problem,
        )
        await reloader.keep_looking()

    def _prepare(self, config: Config) -> Adopt:
        """All that blocks or may fail, so that an edit is taken up whole or not at all."""
        job, digest = self.job, self.configs.digest_for(settings_hash(config))
        apply_scrapy_settings(config, self.settings, job.spider if job.is_users_spider else None)
        check_browser(config)
        before = Domains(self.domains.config, self.domains.names)
        edited = Domains(config, self.domains.names)
        tell_spider = job.hooks.prepare_edit(edited)
        register_domains(self.database, list(config.domains))
        usage = self.pools.usage_under(edited)

        async def adopt() -> None:
            self.domains.take_up(config)
            self.pools.follow_config(usage)
            self.configs.take_up(digest)
            tell_spider()
            with suppress(ServiceUnavailable):  # Then each gate follows at its next request.
                for domain in await self.gates.frontier.census():
                    self.gates.follow_config(domain, before.options(domain))

        return adopt

    def _store_watchlist(self, loop: asyncio.AbstractEventLoop) -> None:
        watchlist = watchlist_of(self.domains.config)
        self.configs.store_watchlist(watchlist.rows, edited_on=loop)
        log_warnings(watchlist.warnings)

    def _tell_listeners(self) -> None:
        for listener in self.listeners:
            listener()
