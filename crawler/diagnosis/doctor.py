"""What `doctor` checks: the config, the services that it names, the pools and robots.txt."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from itertools import chain

from scrapy.settings import Settings

from crawler.browser.installed import find_chromium
from crawler.command_base import BaseCommand
from crawler.config.domains import Domains, why_pool_may_be_misnamed
from crawler.config.price_rules import EventKind
from crawler.config.schema import Config, DomainOptions
from crawler.config.tables import DICT
from crawler.db.connection import database_id
from crawler.db.pools.reader import StoredPools, read_all_pools
from crawler.db.sql.columns import utc_now
from crawler.db.sql.encoding import encoding_problem
from crawler.db.sql.failures import location_of
from crawler.db.tables.item_classes import find_item_class
from crawler.db.tables.layout import Layout
from crawler.db.tables.schema import check_fit, check_name
from crawler.diagnosis.catalogues import CatalogueSearch
from crawler.diagnosis.offline_browser import NO_ADDRESS, render_offline
from crawler.diagnosis.scrapy_project import load_project, overruled_in_project
from crawler.engine.configuration import apply_scrapy_settings
from crawler.errors import ExitStatus, TreadlightError
from crawler.fetching.own_proxy import ProxyVariables
from crawler.fetching.probe import Probe
from crawler.frontier.local.damage import check_journal
from crawler.frontier.local.journal import FILE_NAME
from crawler.frontier.open import feed_key, redis_server
from crawler.monitoring.alerts.outbox import Outbox
from crawler.monitoring.alerts.recipients import Webhook, alert_recipients, rule_recipients
from crawler.monitoring.alerts.sending import is_valid
from crawler.monitoring.overview import NOT_REACHED, State, Survey
from crawler.monitoring.words import duration, one_line, plural
from crawler.politeness.bans import may_be_a_ban
from crawler.politeness.verdict import ANSWERS, REFUSALS, Judgement, Verdict
from crawler.robots.rules import Rules
from crawler.spiders.site.scope import Scope
from crawler.transport.descriptors import DescriptorBudget, spare_descriptors
from crawler.urls import host_of, origin_of
from proxies.pool import Pool, PoolRules
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL

UrlsByOrigin = dict[str, list[str]]

_MOST_NAMED = 10
_MOST_TRIED = 100
"""Domains whose keys are tried against the ACL of Redis."""


class Checklist:
    """Prints the results of checks as they come, and works out the exit status."""

    def __init__(self) -> None:
        self._topic = ""
        self._problems: list[ExitStatus] = []

    def run(self, topic: str, check: Callable[..., None], *arguments: object) -> bool:
        """Run one check. False if it could not be completed."""
        self._topic = topic
        try:
            check(self, *arguments)
        except TreadlightError as error:
            self.problem(str(error), error.exit_status)
            return False
        return True

    def ok(self, text: str) -> None:
        self._print("ok", text)

    def note(self, text: str) -> None:
        self._print("note", text)

    def problem(self, text: str, status: ExitStatus = ExitStatus.WORK_LEFT) -> None:
        self._problems.append(status)
        self._print("PROBLEM", text)

    def finish(self) -> ExitStatus:
        count = len(self._problems)
        print(f"\n{plural(count, 'problem')} to fix." if count else "\nNo problems found.")
        return min(self._problems, default=ExitStatus.DONE)

    def _print(self, level: str, text: str) -> None:
        print(f"{level:<9}{self._topic:<12}{one_line(text)}", flush=True)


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
            _check_sites(report, command, offline=offline)
    return report.finish()


def _check_sites(report: Checklist, command: BaseCommand, *, offline: bool) -> None:
    search = CatalogueSearch(command)
    report.run("cache", lambda _: search.read_cache())
    # Without the pools, a request might go direct that must not.
    if report.run("pools", _check_pools, command) and not offline:
        report.run("robots.txt", _check_robots, command, search)
    report.run("catalogue", _report_catalogues, search)


def _report_catalogues(report: Checklist, search: CatalogueSearch) -> None:
    for hint in search.hints():
        report.note(hint)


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
    if not (risks or denied):
        report.ok(f"{server.address} is reachable and fit for a crawl")


def _check_watchlist(report: Checklist, command: BaseCommand) -> None:
    if command.config.watchlist:
        urls = plural(sum(map(len, command.listed_urls.values())), "listed URL")
        report.ok(f"{urls} on {plural(len(command.listed_urls), 'domain')}")


def _check_pools(report: Checklist, command: BaseCommand) -> None:
    """Whether each domain has the proxies that it needs."""
    config, pools = command.config, read_all_pools(command.database)
    domains = Domains(config)
    named = {*config.domains, *command.listed_urls}
    names = {*named, *pools.index.pooled, *pools.index.direct}
    usable = {name: _pool_of(pools, name, name, domains.options(name)) for name in names}
    pooled = {domain: pool for domain, pool in usable.items() if pool}
    way = "fetched directly"
    if schemes := _variables(command).by_scheme:
        way = f"fetched by {' and '.join(f'{s}_proxy' for s in schemes)} unless no_proxy names it"
    if not pooled:
        report.ok(f"none: every domain is {way}")
    elif direct := sorted(usable.keys() - pooled.keys()):
        more = f" and {len(direct) - _MOST_NAMED:,} more" if direct[_MOST_NAMED:] else ""
        report.note(f"{way}, with no pool: {', '.join(direct[:_MOST_NAMED])}{more}")
    for domain, pool in sorted(pooled.items()):
        is_default = pools.index.owner(domain) == DEFAULT_POOL
        if is_default and domain != DEFAULT_POOL and pool.active >= pooled[DEFAULT_POOL].active:
            continue  # The default pool's line speaks for it.
        if not is_default and (doubt := why_pool_may_be_misnamed(named, domain)):
            report.note(doubt)
        who, whose = (
            ("the default pool", "its domains ") if domain == DEFAULT_POOL else (domain, "")
        )
        has = f"{who} has {plural(pool.active, 'usable proxy', 'usable proxies')}"
        target = "--default" if is_default else f"--domain {domain}"
        advice = f"add some with `treadlight proxies import FILE {target}`"
        if not pool.active:
            report.problem(f"{has}, and {whose}may not go direct: {advice}")
        elif pool.active < config.alerts.min_active_proxies and not any(
            each.proxy.is_rotating and each.trial_at is None for each in pool.standings.values()
        ):
            report.note(f"{has}: {advice}")
        else:
            report.ok(has)


def _variables(command: BaseCommand) -> ProxyVariables:
    assert command.settings is not None
    return ProxyVariables(is_enabled=command.settings.getbool("HTTPPROXY_ENABLED"))


def _pool_of(pools: StoredPools, host: str, domain: str, options: DomainOptions) -> Pool | None:
    """A host's pool. None if it is fetched directly."""
    owner = pools.index.owner(host) or pools.index.owner(domain)
    if owner is None and not options.require_proxy:
        return None
    pool = Pool([], PoolRules(country=options.country))
    user = domain if owner in (None, DEFAULT_POOL) else owner
    pool.restock([], time.time(), pools.roster(user, options.country))
    return pool


def _most_dependable(pool: Pool) -> Proxy:
    active = (standing for standing in pool.made.values() if standing.trial_at is None)
    return min(active, key=lambda s: (s.failures_in_a_row, s.priority, s.assignment_id)).proxy


def _check_robots(report: Checklist, command: BaseCommand, search: CatalogueSearch) -> None:
    """Ask each origin for its robots.txt, once, by the route that a crawl would take."""
    if command.config.domains or command.listed_urls:
        asyncio.run(_ask_all_origins(report, command, search))


async def _ask_all_origins(
    report: Checklist, command: BaseCommand, search: CatalogueSearch
) -> None:
    config, database = command.config, command.database
    domains, pools = command.domains, read_all_pools(database)
    survey, scope = Survey(database, config, utc_now()), Scope(domains, watching=True)
    conditions, sitemaps = survey.conditions, set(chain(*scope.plan.sitemaps.values()))
    variables = _variables(command)
    # Each probe has a transport of its own, which takes descriptors too.
    budget = DescriptorBudget(spare_descriptors() // 2)
    at_once = asyncio.Semaphore(budget.most_open(config.max_concurrency, time.time()))

    async def check_domain(domain: str, origins: UrlsByOrigin) -> None:
        options, (state, reason, _) = domains.options(domain), conditions.get(domain, NOT_REACHED)
        if state in (State.PAUSED, State.WAITING):
            report.note(f"{domain} was not asked: {reason}")
            return
        if state is State.HALTED:
            report.note(f"{domain} was halted in its last crawl: {reason}")
        async with at_once:
            probe = Probe(domains, domain)
            for origin, urls in origins.items():
                pool = _pool_of(pools, host_of(origin), domain, options)
                if pool and not pool.active:
                    report.note(f"{host_of(origin)} was not asked: it has no usable proxy")
                    continue
                proxy = _most_dependable(pool) if pool else variables.for_url(origin)
                judgement, rules = await probe.robots_txt(origin, proxy)
                where = f"{origin} through {proxy.address}" if proxy else origin
                if state is State.HALTED and may_be_a_ban(judgement):
                    report.problem(f"{where} still refuses ({judgement.reason}): wait, or ask why")
                elif rules:
                    _report_rules(report, where, rules, urls, options)
                else:
                    _report_no_rules(report, where, judgement, options)
                if rules:
                    search.learn(origin, rules)
                # A running crawl's gate would not know of the request.
                if rules and state is not State.HALTED and not survey.workers:
                    page = next((url for url in urls if url not in sitemaps), f"{origin}/")
                    judgement = await search.ask(domain, probe, page, proxy) or judgement
                    if judgement.verdict in REFUSALS:
                        report.note(f"{where} refused a page ({judgement.reason})")
                if judgement.verdict in REFUSALS:
                    return

    plan = _plan(scope, domains, command.listed_urls)
    await asyncio.gather(*(check_domain(domain, origins) for domain, origins in plan.items()))


def _plan(scope: Scope, domains: Domains, listed: dict[str, list[str]]) -> dict[str, UrlsByOrigin]:
    plan: dict[str, UrlsByOrigin] = defaultdict(lambda: defaultdict(list))
    for url in chain(scope.plan.start_urls, *scope.plan.sitemaps.values(), *listed.values()):
        plan[domains.of_url(url)][origin_of(url)].append(url)
    return plan


def _report_rules(
    report: Checklist, where: str, rules: Rules, urls: list[str], options: DomainOptions
) -> None:
    pages = (url for url in urls if not url.endswith("/robots.txt"))
    if barred := [url for url in pages if not rules.allows(url, options.user_agent)]:
        report.problem(
            f"{where} disallows {plural(len(barred), 'start URL')}, such as {barred[0]}: "
            "start elsewhere, or ask the site's owner"
        )
    elif (delay := rules.crawl_delay(options.user_agent)) > options.request_delay:
        report.note(f"{where} sets a Crawl-delay of {duration(delay)}, above request_delay")
    elif window := rules.visit_time(options.user_agent):
        report.note(f"{where} sets a Visit-time: pages are asked for only {window}")
    else:
        report.ok(f"{where} allows the start URLs")


def _report_no_rules(
    report: Checklist, where: str, judgement: Judgement, options: DomainOptions
) -> None:
    verdict, reason = judgement.verdict, judgement.reason
    if verdict is Verdict.REDIRECT:
        report.note(f"{where} redirects it; a crawl follows that, and this check does not")
    elif verdict in ANSWERS and not judgement.doubtful:
        report.ok(f"{where} has none ({reason}), which allows everything")
    elif verdict in REFUSALS:
        report.problem(f"{where} refused ({reason}): wait, and check user_agent and request_delay")
    elif verdict is Verdict.PROXY_ERROR or judgement.doubtful:
        report.problem(f"{where} failed ({reason}): run `treadlight proxies test`")
    elif options.robots_unreachable == "allow":
        report.note(f"{where} failed ({reason}); robots_unreachable lets a crawl go on")
    else:
        report.problem(f"{where} failed ({reason}), so a crawl would wait: check the URL and site")
