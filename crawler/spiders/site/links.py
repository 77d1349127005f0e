import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse

from crawler.extraction.links import has_binary_extension, resolve
from crawler.extraction.reading import Reading
from crawler.extraction.session_ids import without_session
from crawler.spiders.site.scope import Scope
from crawler.urls import (
    host_of,
    matches,
    origin_of,
    parameters_of,
    url_key,
    why_endless,
    why_unfetchable,
    without_credentials,
)

logger = logging.getLogger(__name__)

_REMEMBERED_LINKS = 200_000
_MOST_WARNINGS = 20


class LinkPicker:
    """Chooses the links to follow, and drops known ones before any work is spent on them."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._warnings = 0
        self._session_names: defaultdict[str, set[str]] = defaultdict(set)
        self.folded: Mapping[str, str] = {}
        """From a duplicate's `url_key` to the URL that is asked for in its place."""
        self.forget()

    def forget(self) -> None:
        """Only saves work: the frontier is what drops duplicates."""
        self._known: dict[str, set[str]] = {}
        self._remembered = 0

    def hrefs_to_follow(self, page_url: str, page: Reading, depth: int) -> list[str]:
        """`depth` is that of the links, one more than their page's."""
        own = self._scope.options(page_url)
        if own is None or own.follow == () or page.nofollow or not self._scope.follows:
            return []
        if own.max_depth is not None and depth > own.max_depth:
            return []
        # So that a product is stored under its canonical URL, even if no link leads there.
        return [*page.hrefs, page.canonical] if page.canonical and page.products else page.hrefs

    def new_links(self, page_url: str, page: Reading, hrefs: Sequence[str]) -> Iterator[str]:
        """`hrefs` are some of the page's."""
        base, sessions = _base_of(page_url, page), self._session_names[host_of(page_url)]
        if page.session_names:
            sessions |= set(page.session_names) - parameters_of(page_url)
        for href in self._unknown(base, hrefs):
            if url := resolve(href, base, page.encoding):
                url = _without_repeats(without_session(url, sessions))
                if not self.is_wanted(url):
                    continue
                if self._scope.acts(url, page_url):
                    logger.info("Skipped the link %s: it acts", without_credentials(url)[:200])
                else:
                    yield self.folded.get(url_key(url), url) if self.folded else url

    def canonical_of(self, page_url: str, page: Reading) -> str | None:
        """The URL that the page names as canonical, perhaps its own, if it is on its site."""
        url = page.canonical and resolve(page.canonical, _base_of(page_url, page), page.encoding)
        if not url or why_unfetchable(url) or not self._scope.is_same_site(url, page_url):
            return None
        return without_session(url, self._session_names[host_of(page_url)])

    def _unknown(self, base: str, hrefs: Sequence[str]) -> list[str]:
        if self._remembered > _REMEMBERED_LINKS:
            self.forget()
        # What an href leads to depends on the origin alone, on the folder, or on the whole URL.
        of_origin = self._known.setdefault(origin_of(base), set())
        folder = base.partition("?")[0].rpartition("/")[0] + "/"
        unknown = []
        new = (href.partition("#")[0] for href in filterfalse(of_origin.__contains__, hrefs))
        for target in filter(None, dict.fromkeys(new)):
            # A query that is not ASCII goes by the page's encoding.
            if target[0] == "?" or ("?" in target and not target.isascii()):
                unknown.append(target)
                continue
            is_rooted = target.startswith(("/", "http://", "https://"))
            known = of_origin if is_rooted else self._known.setdefault(folder, set())
            if target not in known:
                known.add(target)
                unknown.append(target)
        self._remembered += len(unknown)
        return unknown

    def is_wanted(self, url: str, *, listed: bool = False) -> bool:
        """`follow: false` is about links: it leaves the URLs that a sitemap has `listed`."""
        options = self._scope.options(url)
        if options is None or matches(options.deny, url) or has_binary_extension(url):
            return False
        is_restricted = bool(options.follow) or (options.follow == () and not listed)
        if is_restricted and not matches(options.follow or (), url):
            return False
        if reason := why_unfetchable(url) or why_endless(url):
            self._warnings += 1
            level = logging.WARNING if self._warnings <= _MOST_WARNINGS else logging.INFO
            logger.log(level, "Skipped the link %s: %s", without_credentials(url)[:200], reason)
        return reason is None


def _base_of(page_url: str, page: Reading) -> str:
    return (page.base_href and resolve(page.base_href, page_url, page.encoding)) or page_url


def _without_repeats(url: str) -> str:
    """Some filters link to themselves with their own parameter added once more, without end."""
    if "&" not in url:
        return url
    address, mark, query = url.partition("?")
    return address + mark + "&".join(dict.fromkeys(query.split("&")))
