"""The site spider's `-a` arguments, and what is wrong with them."""

from difflib import get_close_matches
from typing import Any, NamedTuple, Self

from crawler import urls
from crawler.config.domains import Domains
from crawler.db.listings.sync import watchlist_of
from crawler.errors import BadInput

_SWITCHES = ("follow", "fresh", "refresh", "watch")
_ARGUMENTS = ("url", "urls", "domain", *_SWITCHES)
_SWITCH_VALUES = ("0", "1", "true", "false", "yes", "no", "on", "off")


class Arguments(NamedTuple):
    """The `-a` arguments that narrow a crawl: `url`, `urls` or `only` one domain."""

    url: str | None
    urls_file: str | None
    only: str | None
    follows: bool = True
    """False follows no link and reads no sitemap, whatever the config says."""

    @classmethod
    def checked(
        cls,
        domains: Domains,
        url: str | None,
        urls_file: str | None,
        only: str | None,
        *,
        follows: bool = True,
    ) -> Self:
        name = None if only is None else _known(only, domains)
        if name and (url is not None or urls_file is not None):
            raise BadInput("-a domain= picks from the config; leave it out with -a url= or urls=")
        return cls(None if url is None else _checked(url), urls_file, name, follows)

    @property
    def gives_urls(self) -> bool:
        return self.url is not None or self.urls_file is not None


def check_names(arguments: dict[str, Any]) -> None:
    """Refuses an unknown argument, and a switch that is neither on nor off."""
    for name, value in arguments.items():
        if name not in _ARGUMENTS and not name.startswith("_"):  # scrapyd adds its own.
            nearest = get_close_matches(name, _ARGUMENTS, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(_ARGUMENTS)}"
            raise BadInput(f"unknown argument -a {name}; {hint}")
        if name in _SWITCHES and str(value).lower() not in _SWITCH_VALUES:
            raise BadInput(f"-a {name}={value}: write 1 or 0")


def _checked(url: str) -> str:
    url = urls.with_scheme(url)
    if reason := urls.why_unfetchable(url):
        raise BadInput(f"-a url={urls.masked(url)} cannot be fetched: {reason}")
    return url


def _known(written: str, domains: Domains) -> str:
    config = domains.config
    try:
        name = urls.domain_name(written)
    except ValueError as error:
        raise BadInput(f"-a domain: {error}") from None
    if name not in config.domains and name not in (listed := _listed_domains(domains)):
        nearest = get_close_matches(name, [*config.domains, *listed], n=1)
        hint = f"; did you mean {nearest[0]}?" if nearest else ""
        raise BadInput(f"-a domain={written} is not in the config or the watchlist{hint}")
    return name


def _listed_domains(domains: Domains) -> set[str]:
    return {domains.of_url(row.url) for row in watchlist_of(domains.config).rows}
