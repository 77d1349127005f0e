"""Which domain a host belongs to, and that domain's options."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from tldextract import TLDExtract

from crawler.config.schema import Config, DomainOptions
from crawler.urls import host_and_parents, host_of, is_address

_REMEMBERED_HOSTS = 100_000


@cache
def public_suffixes() -> TLDExtract:
    """The bundled Public Suffix List. By default tldextract downloads one, past any proxy."""
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def registrable_domain(host: str) -> str:
    if is_address(host):
        return host
    # Like the list itself, take an unknown last label for a suffix.
    return public_suffixes()(host).top_domain_under_public_suffix or ".".join(host.split(".")[-2:])


def why_pool_may_be_misnamed(config: Config, pooled: str) -> str | None:
    """Your own spiders may need such a pool. But after a typo, the domain meant goes direct."""
    if not config.domains or any(pooled in host_and_parents(name) for name in config.domains):
        return None
    nearest = get_close_matches(pooled, config.domains, n=1, cutoff=0.8)
    advice = f"; did you mean {nearest[0]}?" if nearest else ""
    return f"{pooled} is not in the config, and its pool serves no other domain{advice}"


class Domains:
    def __init__(self, config: Config, in_database: Iterable[str] = ()) -> None:
        self._configured = config.domains
        self._defaults = config.defaults
        self.names = set(config.domains)
        self._by_host: dict[str, str] = {}
        self.learn(in_database)

    def learn(self, names: Iterable[str]) -> None:
        self.names.update(names)
        self._by_host.clear()

    def of_url(self, url: str) -> str:
        return self.of_host(host_of(url))

    def of_host(self, host: str) -> str:
        """The longest matching domain in the config or the database, else the registrable one."""
        if (domain := self._by_host.get(host)) is None:
            if len(self._by_host) >= _REMEMBERED_HOSTS:
                self._by_host.clear()
            known = (name for name in host_and_parents(host) if name in self.names)
            domain = self._by_host[host] = next(known, None) or registrable_domain(host)
        return domain

    def configured_as(self, host: str) -> str | None:
        """The longest domain in the config that covers `host`."""
        return next((name for name in host_and_parents(host) if name in self._configured), None)

    def options(self, domain: str) -> DomainOptions:
        if own := self._configured.get(domain):
            return own
        return self._configured.get(self.configured_as(domain) or "", self._defaults)
