"""Asks each origin for its robots.txt, once, by the route that a crawl would take."""

import asyncio
from collections import defaultdict

from crawler.command_base import BaseCommand
from crawler.config.domains import Domains
from crawler.config.schema import DomainOptions
from crawler.db.pools.store import domain_names, load_pools
from crawler.db.sql.columns import utc_now
from crawler.diagnosis.doctor.checklist import Checklist
from crawler.diagnosis.doctor.pools import usable_proxies
from crawler.fetching.probe import Probe
from crawler.monitoring.overview import State, Survey
from crawler.monitoring.words import duration, plural
from crawler.politeness.verdict import ANSWERS, REFUSALS, Judgement, Verdict
from crawler.robots.rules import Rules
from crawler.spiders.site.scope import Scope
from crawler.urls import origin_of
from proxies.proxy import Proxy

UrlsByOrigin = dict[str, list[str]]


def check(report: Checklist, command: BaseCommand) -> None:
    if command.config.domains:
        asyncio.run(_check_all(report, command))


async def _check_all(report: Checklist, command: BaseCommand) -> None:
    config, database = command.config, command.database
    domains, pools = Domains(config, domain_names(database)), load_pools(database)
    conditions = Survey(database, config, utc_now()).conditions
    at_once = asyncio.Semaphore(config.max_concurrency)

    async def check_domain(domain: str, origins: UrlsByOrigin) -> None:
        options, (state, reason, _) = domains.options(domain), conditions[domain]
        proxies = usable_proxies(pools, domain, options)
        if state in (State.PAUSED, State.WAITING):
            report.note(f"{domain} was not asked: {reason}")
        elif proxies == []:
            report.note(f"{domain} was not asked: it has no usable proxy")
        else:
            async with at_once:
                await _ask(
                    report,
                    Probe(domains, domain),
                    origins,
                    options,
                    proxies[0] if proxies else None,
                )

    plan = _plan(Scope(domains, watching=True), domains)
    await asyncio.gather(*(check_domain(domain, origins) for domain, origins in plan.items()))


def _plan(scope: Scope, domains: Domains) -> dict[str, UrlsByOrigin]:
    plan: dict[str, UrlsByOrigin] = defaultdict(lambda: defaultdict(list))
    for url in (*scope.start_urls, *(url for urls in scope.sitemaps.values() for url in urls)):
        plan[domains.of_url(url)][origin_of(url)].append(url)
    return plan


async def _ask(
    report: Checklist,
    probe: Probe,
    origins: UrlsByOrigin,
    options: DomainOptions,
    proxy: Proxy | None,
) -> None:
    for origin, urls in origins.items():
        judgement, rules = await probe.robots_txt(origin, proxy)
        where = f"{origin} through {proxy.address}" if proxy else origin
        if rules:
            _report_rules(report, where, rules, urls, options)
        else:
            _report_no_rules(report, where, judgement, options)
        if judgement.verdict in REFUSALS:
            return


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
