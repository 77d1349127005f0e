"""Whether each domain has the proxies that it needs."""

from collections.abc import Mapping

from crawler.command_base import BaseCommand
from crawler.config.domains import Domains, why_pool_may_be_misnamed
from crawler.config.schema import DomainOptions
from crawler.db.pools.store import load_pools
from crawler.diagnosis.doctor.checklist import Checklist
from crawler.monitoring.words import plural
from crawler.urls import host_and_parents
from proxies.proxy import Proxy
from proxies.standing import Standing

Pools = Mapping[str, list[Standing]]

_MOST_NAMED = 10


def check(report: Checklist, command: BaseCommand) -> None:
    config, pools = command.config, load_pools(command.database)
    domains = Domains(config)
    usable = {d: usable_proxies(pools, d, domains.options(d)) for d in {*config.domains, *pools}}
    pooled = {domain: proxies for domain, proxies in usable.items() if proxies is not None}
    if not pooled:
        report.ok("none: every domain is fetched directly")
    elif direct := sorted(usable.keys() - pooled.keys()):
        more = f" and {len(direct) - _MOST_NAMED:,} more" if direct[_MOST_NAMED:] else ""
        report.note(f"fetched directly, with no pool: {', '.join(direct[:_MOST_NAMED])}{more}")
    for domain, proxies in sorted(pooled.items()):
        if doubt := why_pool_may_be_misnamed(config, domain):
            report.note(doubt)
        has = f"{domain} has {plural(len(proxies), 'usable proxy', 'usable proxies')}"
        advice = f"add some with `treadlight proxies import FILE --domain {domain}`"
        if not proxies:
            report.problem(f"{has}, and may not go direct: {advice}")
        elif len(proxies) < config.alerts.min_active_proxies:
            report.note(f"{has}: {advice}")
        else:
            report.ok(has)


def usable_proxies(pools: Pools, domain: str, options: DomainOptions) -> list[Proxy] | None:
    """The most dependable first. None for a domain that is fetched directly."""
    owner = next((name for name in host_and_parents(domain) if name in pools), None)
    if owner is None:
        return [] if options.require_proxy else None
    ranked = sorted(pools[owner], key=lambda each: (each.failures_in_a_row, each.priority))
    active = (standing.proxy for standing in ranked if standing.trial_at is None)
    return [proxy for proxy in active if options.country in (None, proxy.country_code)]
