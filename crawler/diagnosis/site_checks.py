"""What `doctor` checks of the sites: their pools, robots.txt and catalogues."""

import asyncio
import time
from collections import defaultdict
from itertools import chain

from crawler.command_base import BaseCommand
from crawler.config.domains import Domains, why_pool_may_be_misnamed
from crawler.config.schema import DomainOptions
from crawler.db.pools.reader import StoredPools, read_all_pools
from crawler.db.sql.columns import utc_now
from crawler.diagnosis.catalogues import CatalogueSearch
from crawler.diagnosis.checklist import Checklist
from crawler.fetching.own_proxy import ProxyVariables
from crawler.fetching.probe import Probe
from crawler.monitoring.overview import NOT_REACHED, State, Survey
from crawler.monitoring.words import duration, plural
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


def check_sites(report: Checklist, command: BaseCommand, *, offline: bool) -> None:
    search = CatalogueSearch(command)
    report.run("cache", lambda _: search.read_cache())
    # Without the pools, a request might go direct that must not.
    if report.run("pools", _check_pools, command) and not offline:
        report.run("robots.txt", _check_robots, command, search)
    report.run("catalogue", _report_catalogues, search)


def _report_catalogues(report: Checklist, search: CatalogueSearch) -> None:
    for hint in search.hints():
        report.note(hint)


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
        report.note(f"{where} asks for {duration(delay)} between requests, above request_delay")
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
