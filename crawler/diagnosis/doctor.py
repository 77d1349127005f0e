"""Runs `doctor`'s checks. Those of the config, and of the services that it names, are here."""

import os
import time
from contextlib import closing

from scrapy.settings import Settings

from crawler.browser.installed import find_chromium
from crawler.command_base import BaseCommand
from crawler.config.domains import Domains
from crawler.config.price_rules import EventKind
from crawler.config.schema import Config
from crawler.config.tables import DICT
from crawler.db.connection import database_id
from crawler.db.sql.encoding import encoding_problem
from crawler.db.sql.failures import location_of
from crawler.db.tables.item_classes import find_item_class
from crawler.db.tables.layout import Layout
from crawler.db.tables.schema import check_fit, check_name
from crawler.diagnosis.checklist import Checklist
from crawler.diagnosis.offline_browser import NO_ADDRESS, render_offline
from crawler.diagnosis.scrapy_project import load_project, overruled_in_project
from crawler.diagnosis.site_checks import check_sites
from crawler.engine.configuration import apply_scrapy_settings
from crawler.errors import ExitStatus
from crawler.frontier.local.damage import check_journal
from crawler.frontier.local.journal import FILE_NAME
from crawler.frontier.open import feed_key, redis_server
from crawler.monitoring.alerts.outbox import Outbox
from crawler.monitoring.alerts.recipients import Webhook, alert_recipients, rule_recipients
from crawler.monitoring.alerts.sending import is_valid
from crawler.monitoring.words import plural
from crawler.spiders.site.scope import Scope

_MOST_TRIED = 100
"""Domains whose keys are tried against the ACL of Redis."""


def check_all(command: BaseCommand, *, offline: bool) -> ExitStatus:
    report = Checklist()
    if report.run("config", _check_config, command):
        has_project = report.run("scrapy", _check_project, command)
        if command.config.renders:
            report.run("browser", _check_browser, command.config)
        has_database = report.run("database", _check_database, command)
        if has_project and has_database:
            for name in command.config.tables:
                report.run("tables", _check_table, command, name)
        if not command.config.uses_redis:
            report.run("frontier", _check_journal, command.config)
        report.run("redis", _check_redis, command, has_database, has_project)
        has_urls = has_database and report.run("watchlist", _check_watchlist, command)
        if has_urls:
            check_sites(report, command, offline=offline)
    return report.finish()


def _check_config(report: Checklist, command: BaseCommand) -> None:
    assert command.settings is not None
    config = command.config
    apply_scrapy_settings(config, command.settings)
    if config.domains:
        urls = plural(len(Scope(Domains(config), watching=True).plan.start_urls), "start URL")
        report.ok(f"{plural(len(config.domains), 'domain')}, {urls}")
    elif not config.watchlist:
        report.note("no domains are listed; `treadlight init` writes a starter")
    if config.sends_default_user_agent:
        report.note("site owners cannot tell who is crawling: add a contact to fetcher.user_agent")
    _check_alerts(report, config)
    _check_folders(report, config)


def _check_alerts(report: Checklist, config: Config) -> None:
    alerts = config.alerts
    for recipient in (*alert_recipients(alerts), *rule_recipients(alerts.rules)):
        if not (isinstance(recipient, Webhook) or is_valid(recipient.url)):
            advice = "write it like json://host/path, slack://… or mailtos://…"
            problem = f"{recipient.name} is not an Apprise URL: {advice}"
            report.problem(problem, ExitStatus.BAD_INPUT)
    for number, rule in enumerate(alerts.rules, 1):
        for kind in (EventKind.UNDERCUT, EventKind.BELOW_TARGET):
            if kind in rule.when and not config.watchlist:
                report.note(f"alerts.rules entry {number}: {kind} needs a watchlist")


def _check_project(report: Checklist, command: BaseCommand) -> None:
    assert command.settings is not None
    for line in overruled_in_project(command.settings):
        report.note(line)


def _check_browser(report: Checklist, config: Config) -> None:
    """It is started, since one that is installed may still lack a library or its sandbox."""
    render_offline(config, "<p>", NO_ADDRESS)
    report.ok(f"{find_chromium(config.chromium)} renders pages")


def _check_folders(report: Checklist, config: Config) -> None:
    for folder in (config.state_dir, *(() if config.caches_in_database else config.cache_dirs)):
        nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            problem = f"cannot write to {folder}: choose another state_dir or cache_dir"
            report.problem(problem, ExitStatus.ERROR)


def _check_database(report: Checklist, command: BaseCommand) -> None:
    command.require_known_pools()
    database = command.database
    if problem := encoding_problem(database):
        report.problem(problem)
    else:
        report.ok(f"{location_of(database.url)} is reachable and up to date")
    if command.config.uses_redis and database.dialect.name == "sqlite":
        report.note("workers on other machines cannot share SQLite: set database_url to Postgres")
    for recipient in rule_recipients(command.config.alerts.rules):
        if waiting := Outbox(database, [recipient], time.time).waiting():
            report.note(f"{recipient.name} has not been sent {plural(waiting, 'price event')} yet")


def _check_table(report: Checklist, command: BaseCommand, name: str) -> None:
    assert command.settings is not None
    check_name(name)
    options, (_, spiders) = command.config.tables[name], load_project(command.settings)
    its_own = (each for each in spiders if each.name in options.spider or not options.spider)
    found = (find_item_class(name, options.item, each) for each in its_own)
    classes = dict.fromkeys([dict] if options.item == DICT else filter(None, found))
    for item_class in classes:
        check_fit(command.database, Layout.of(name, options, item_class))
    if classes:
        report.ok(f"{name} fits its item")
    else:
        report.note(f"{name} was not checked: found no {options.item} near a spider of it")


def _check_journal(report: Checklist, config: Config) -> None:
    if os.access(path := config.state_dir / FILE_NAME, os.F_OK):
        check_journal(path)
        report.ok(f"{path} is sound")


def _feed_keys(settings: Settings, *, has_project: bool) -> dict[str, str]:
    """By spider. In a Scrapy project's folder, its own spiders are the ones that will run."""
    keys = {}
    if has_project:
        settings, spiders = load_project(settings)
        for spider in spiders:
            spider.update_settings(its_own := settings.copy())
            keys[spider.name] = feed_key(spider, its_own)
    return keys


def _check_redis(
    report: Checklist, command: BaseCommand, has_database: bool, has_project: bool
) -> None:
    assert command.settings is not None
    if not command.config.uses_redis:
        report.ok("not used: the frontier is local")
        return
    with closing(redis_server(command.config, command.settings)) as server:
        risks = server.inspect()
        feeds = _feed_keys(command.settings, has_project=has_project)
        domains = list(command.config.domains)[:_MOST_TRIED] or ["DOMAIN"]
        if denied := server.denied(feeds=feeds, domains=domains):
            for problem in denied:
                report.problem(problem, ExitStatus.ERROR)
            owner = None
        else:
            owner = server.peek("meta", "database")
        if has_database and owner and owner.decode() != database_id(command.database):
            risks.append(
                f"Redis at {server.address} belongs to a crawl with another database: use that "
                "database_url, or delete the keys treadlight:* to start afresh"
            )
        for risk in risks:
            report.problem(risk)
        server.require_writes()
    if not (risks or denied):
        report.ok(f"{server.address} is reachable and fit for a crawl")


def _check_watchlist(report: Checklist, command: BaseCommand) -> None:
    if command.config.watchlist:
        urls = plural(sum(map(len, command.listed_urls.values())), "listed URL")
        report.ok(f"{urls} on {plural(len(command.listed_urls), 'domain')}")
