"""Brings an edited config or watchlist to the running server."""

from collections.abc import Callable

from fastapi import FastAPI

from crawler.config.config_file import ConfigFile
from crawler.config.domains import Domains
from crawler.config.reloader import Adopt, Reloader
from crawler.config.schema import Config
from crawler.db.listings.sync import log_warnings, take_up
from crawler.db.pools.store import domain_names, register_domains


def reloader_for(
    app: FastAPI, *, file: ConfigFile, domains: Domains, on_edit: Callable[[], None]
) -> Reloader:
    database = app.state.database

    def prepare(config: Config) -> Adopt:
        register_domains(database, list(config.domains))

        async def adopt() -> None:
            domains.take_up(config)
            app.state.config = config

        return adopt

    def store_watchlist() -> None:
        log_warnings(take_up(database, Domains(domains.config, domain_names(database))))

    def note_problem(problem: str | None) -> None:
        app.state.config_problem = problem

    return Reloader(
        file=file,
        domains=domains,
        prepare=prepare,
        store_watchlist=store_watchlist,
        on_edit=on_edit,
        on_problem=note_problem,
    )
