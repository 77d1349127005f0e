from __future__ import annotations

import argparse
import asyncio
from typing import TYPE_CHECKING

from crawler.commands._proxies.action import Action, add_domains, add_proxies, report
from crawler.errors import BadInput, ExitStatus
from crawler.urls import host_and_parents, host_of, origin_of, why_unfetchable, without_credentials
from proxies.standing import DEFAULT_POOL

if TYPE_CHECKING:
    from crawler.config.domains import Domains
    from crawler.fetching.probe import ProxyCheck
    from proxies.proxy import Proxy


class Test(Action):
    name = "test"
    summary = "Send a request through each proxy, and say why any fails"
    examples = ("test --domain shop.example", "test 3 4 --url https://shop.example/tea")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_proxies(parser)
        add_domains(parser, "test its pool (default: every pool)")
        parser.add_argument("--url", help="what to ask for (default: the domain's robots.txt)")

    def execute(self, opts: argparse.Namespace) -> ExitStatus:
        if opts.url and (reason := why_unfetchable(opts.url)):
            raise BadInput(f"--url cannot be fetched: {reason}")
        self.command.require_known_pools()
        domains = self.command.domains
        plan = self._plan(opts, domains)
        if not any(plan.values()):
            raise BadInput("there is no pool to test; assign proxies to a domain, or give --url")
        all_work = asyncio.run(_test_all(plan, domains, opts))
        return ExitStatus.DONE if all_work else ExitStatus.WORK_LEFT

    def _plan(self, opts: argparse.Namespace, domains: Domains) -> dict[str, list[Proxy]]:
        """The proxies to try, by URL."""
        from crawler.db.pools.names import pool_names
        from crawler.db.pools.reports import list_proxies
        from crawler.db.pools.store import load_proxies

        database, named = self.command.database, self.named_proxies(opts)
        pools: dict[str | None, list[int]] = {}
        if named and opts.domain:
            pools = dict.fromkeys(sorted(pool_names(opts.domain)), named)
        else:
            for entry in list_proxies(database, opts.domain):
                if entry.is_default and entry.domain != DEFAULT_POOL and not opts.domain:
                    continue  # Once for the pool, not once for each domain that uses it.
                if entry.id in named if named else entry.state != "disabled":
                    pools.setdefault(entry.domain, []).append(entry.id)
        proxies = load_proxies(database)
        if opts.url:
            ids = sorted({key for pool in pools.values() for key in pool})
            return {opts.url: [proxies[key] for key in ids]}
        if named and None in pools:
            raise BadInput(f"proxy {pools[None][0]} is in no pool; give --domain or --url")
        if lent := pools.pop(DEFAULT_POOL, None):
            pools.setdefault(self._first_borrower(domains), lent)
        return {
            self._robots_url(domain, domains): [proxies[key] for key in ids]
            for domain, ids in pools.items()
            if domain
        }

    def _first_borrower(self, domains: Domains) -> str:
        from crawler.db.pools.reader import read_index
        from crawler.db.sql.transactions import snapshot

        with snapshot(self.command.database) as connection:
            pools = read_index(connection)
        for name in (*domains.config.domains, *self.command.listed_urls, *sorted(domains.names)):
            if pools.owner(name) == DEFAULT_POOL:
                return name
        raise BadInput("no domain uses the default pool yet; give --domain or --url to test it")

    def _robots_url(self, domain: str, domains: Domains) -> str:
        listed = self.command.listed_urls.get(domains.of_host(domain), ())
        urls = (*domains.options(domain).first_urls, *listed)
        own = (url for url in urls if domain in host_and_parents(host_of(url)))
        fallback = f"https://[{domain}]" if ":" in domain else f"https://{domain}"
        return f"{origin_of(next(own, fallback))}/robots.txt"


async def _test_all(
    plan: dict[str, list[Proxy]], domains: Domains, opts: argparse.Namespace
) -> bool:
    from crawler.fetching.probe import Probe

    all_work = True
    for given, proxies in plan.items():
        url = without_credentials(given)
        domain = domains.of_url(url)
        async for check in Probe(domains, domain).check(url, proxies):
            _report(opts, domain, url, check)
            all_work = all_work and bool(check.ok)
    return all_work


def _report(opts: argparse.Namespace, domain: str, url: str, check: ProxyCheck) -> None:
    proxy = check.proxy
    outcome = {
        True: f"ok, HTTP {check.status} in {check.ms} ms",
        False: f"failed: {check.error}",
        None: f"not tried: {check.error}",
    }[check.ok]
    values = {"id": proxy.id, "proxy": proxy.address, "domain": domain, "url": url}
    result = {"ok": check.ok, "status": check.status, "ms": check.ms, "error": check.error}
    report(opts, f"{domain}  {proxy.id}  {proxy}  {outcome}", values | result)
