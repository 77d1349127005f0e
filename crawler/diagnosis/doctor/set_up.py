"""The config, and the services that it names."""

import os
from contextlib import closing

from crawler.command_base import BaseCommand
from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.connection import database_id
from crawler.db.sql.failures import location_of
from crawler.diagnosis.doctor.checklist import Checklist
from crawler.engine.configuration import apply_scrapy_settings
from crawler.errors import ExitStatus
from crawler.frontier.open import redis_server
from crawler.monitoring.alerts.sending import is_valid
from crawler.monitoring.words import plural
from crawler.spiders.site.scope import Scope


def check_config(report: Checklist, command: BaseCommand) -> None:
    assert command.settings is not None
    config = command.config
    apply_scrapy_settings(config, command.settings)
    if config.domains:
        urls = plural(len(Scope(Domains(config), watching=True).start_urls), "start URL")
        report.ok(f"{plural(len(config.domains), 'domain')}, {urls}")
    else:
        report.note("no domains are listed; `treadlight init` writes a starter")
    if config.sends_default_user_agent:
        report.note("site owners cannot tell who is crawling: add a contact to fetcher.user_agent")
    for number, url in enumerate(config.alerts.notify, 1):
        if not is_valid(url):
            advice = "write it like json://host/path, slack://… or mailtos://…"
            problem = f"alerts.notify entry {number} is not an Apprise URL: {advice}"
            report.problem(problem, ExitStatus.BAD_INPUT)
    _check_folders(report, config)


def _check_folders(report: Checklist, config: Config) -> None:
    for folder in (config.state_dir, *(() if config.caches_in_database else config.cache_dirs)):
        nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            problem = f"cannot write to {folder}: choose another state_dir or cache_dir"
            report.problem(problem, ExitStatus.ERROR)


def check_database(report: Checklist, command: BaseCommand) -> None:
    database = command.database
    report.ok(f"{location_of(database.url)} is reachable and up to date")
    if command.config.uses_redis and database.dialect.name == "sqlite":
        report.note("workers on other machines cannot share SQLite: set database_url to Postgres")


def check_redis(report: Checklist, command: BaseCommand, has_database: bool) -> None:
    assert command.settings is not None
    if not command.config.uses_redis:
        report.ok("not used: the frontier is local")
        return
    with closing(redis_server(command.config, command.settings)) as server:
        risks, owner = server.inspect(), server.peek("meta", "database")
    if has_database and owner and owner.decode() != database_id(command.database):
        risks.append(
            f"Redis at {server.address} belongs to a crawl with another database: use that "
            "database_url, or delete the keys treadlight:* to start afresh"
        )
    for risk in risks:
        report.problem(risk)
    if not risks:
        report.ok(f"{server.address} is reachable and fit for a crawl")
