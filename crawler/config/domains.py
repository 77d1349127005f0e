"""Which domain a host belongs to, and that domain's options."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import cache, lru_cache

from tldextract import TLDExtract

from crawler.config.schema import DEFAULT_RECRAWL, Config, DomainOptions
from crawler.urls import host_and_parents, host_of, is_address

_REMEMBERED_HOSTS = 100_000
_DAY = 86400
NO_HOST = "(local)"
"""Stands for the domain of `data:` and `file:` URLs."""


@cache
def public_suffixes() -> TLDExtract:
    """The bundled Public Suffix List. By default tldextract downloads one, past any proxy."""
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def registrable_domain(host: str) -> str:
    if is_address(host):
        return host
    # Like the list itself, take an unknown last label for a suffix.
    return public_suffixes()(host).top_domain_under_public_suffix or ".".join(host.split(".")[-2:])


def why_pool_may_be_misnamed(named: Collection[str], pooled: str) -> str | None:
    """Your own spiders may need such a pool. But after a typo, the domain meant goes direct.

    `named` are the domains of the config and its watchlist.
    """
    is_subdomain = any(name in named for name in host_and_parents(pooled))
    if is_subdomain or not named or any(pooled in host_and_parents(name) for name in named):
        return None
    nearest = get_close_matches(pooled, named, n=1, cutoff=0.8)
    advice = f"; did you mean {nearest[0]}?" if nearest else ""
    return f"{pooled} is not in the config, and its pool serves no other domain{advice}"


class Domains:
    """The domains of the config and the database. Ask it for options each time, and keep none."""

    def __init__(self, config: Config, in_database: Iterable[str] = ()) -> None:
        self.names = set(in_database)
        self.take_up(config)

    def take_up(self, config: Config) -> None:
        """Whether `config` is the same object tells a part that it has been edited."""
        self.names = {*self.names, *config.domains}
        self.config, self._defaults = config, config.defaults
        # New ones, since a thread may be about to put an old answer into these.
        self.of_host = lru_cache(_REMEMBERED_HOSTS)(self._of_host)
        self.configured_as = lru_cache(_REMEMBERED_HOSTS)(self._configured_as)

    def learn(self, names: Iterable[str]) -> None:
        self.names = {*self.names, *names}  # A thread may be going through the old set.
        self.of_host.cache_clear()

    def of_url(self, url: str) -> str:
        return self.of_host(host_of(url) or NO_HOST)

    def options(self, domain: str) -> DomainOptions:
        return self.config.domains.get(self.configured_as(domain) or "", self._defaults)

    def least_interval(self, domain: str) -> float:
        """Between its visits under `watch`."""
        return (self.options(domain).recrawl or DEFAULT_RECRAWL).min

    def stale_after(self, domain: str, *, watching: bool = False) -> float:
        """How long a listed price counts as current: until its next visit is overdue."""
        options, alerts = self.options(domain), self.config.alerts
        interval = alerts.run_every or _DAY
        if watching or (options.recrawl and not alerts.run_every):
            interval = self.least_interval(domain)
        closed = _DAY if options.hours else 0
        return options.stale_after or interval + closed + alerts.overdue_after

    def _of_host(self, host: str) -> str:
        """The longest matching domain in the config, else the registrable one.

        The database may name a wider one, such as a hosting platform's, but never a narrower one:
        a subdomain's pool would then double the load on its site.
        """
        if configured := self.configured_as(host):
            return configured
        own = registrable_domain(host)
        return next((name for name in host_and_parents(own) if name in self.names), own)

    def _configured_as(self, host: str) -> str | None:
        """The longest domain in the config that covers `host`."""
        return next((name for name in host_and_parents(host) if name in self.config.domains), None)
