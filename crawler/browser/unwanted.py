"""The URLs that are never fetched for a page: trackers, media and all of a challenge."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache
from urllib.parse import urlsplit

from crawler.package_data import read_toml
from crawler.urls import host_and_parents, host_of


class Unwanted(StrEnum):
    """Why a URL is not fetched. Each is a table of data/unwanted.toml."""

    CHALLENGE = auto()
    TRACKER = auto()
    MEDIA = auto()


def why_unwanted(url: str, page_url: str) -> Unwanted | None:
    """A tracker's host is fetched for its own pages, since a vendor may have prices too."""
    hosts = set(host_and_parents(host_of(url)))
    foreign = hosts.difference(host_and_parents(host_of(page_url)))
    path = urlsplit(url).path.lower()
    for cause, listed in _lists().items():
        if (
            listed.paths.search(path)
            or any(f"{host}{path}/".startswith(listed.urls) for host in hosts)
            or listed.hosts & (hosts if cause is Unwanted.CHALLENGE else foreign)
        ):
            return cause
    return None


@dataclass(frozen=True, slots=True, kw_only=True)
class _Listed:
    hosts: frozenset[str]
    urls: tuple[str, ...]
    paths: re.Pattern[str]


@cache
def _lists() -> dict[Unwanted, _Listed]:
    return {
        Unwanted(name): _Listed(
            hosts=frozenset(table.get("hosts", "").split()),
            urls=tuple(table.get("urls", "").split()),
            paths=re.compile("|".join(table["paths"])),
        )
        for name, table in read_toml("crawler.browser", "data/unwanted.toml").items()
    }
