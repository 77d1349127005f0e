import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from crawler.browser.interface import Resource, Subrequest
from crawler.cache import policy
from crawler.cache.entry import CacheEntry, cache_key
from crawler.cache.storage import Put, Touch
from crawler.cache.threaded import Caches
from crawler.config.schema import DomainOptions
from crawler.fetching.page_loads import Miss

Download = Callable[[Subrequest], Awaitable[Resource | Miss]]

_IN_MEMORY = 32 * 2**20
"""Bytes. A page may want a script before the cache's thread has written it."""


class Assets:
    """Scripts and style sheets: cached by their own headers, and fetched once for all who wait."""

    def __init__(self, caches: Caches, now: Callable[[], float], *, refreshing: bool) -> None:
        self._caches = caches
        self._now = now
        self._trusted_since = now() if refreshing else 0
        self._under_way: dict[str, asyncio.Task[Resource | Miss]] = {}
        self._recent: OrderedDict[str, CacheEntry] = OrderedDict()
        self._recent_size = 0

    async def get(
        self, asked: Subrequest, options: DomainOptions, download: Download
    ) -> Resource | Miss:
        """`options` and `download` are those of the page that asks."""
        key = cache_key(asked.url, visitor=f"asset {options.visitor}")
        if shared := self._under_way.get(key):
            result = await asyncio.shield(shared)
            is_for_all = isinstance(result, Miss) or policy.may_be_shared(result.headers)
            return result if is_for_all else await download(asked)
        task = self._under_way[key] = asyncio.create_task(self._get(key, asked, options, download))
        task.add_done_callback(lambda _: self._under_way.pop(key))
        return await asyncio.shield(task)

    async def _get(
        self, key: str, asked: Subrequest, options: DomainOptions, download: Download
    ) -> Resource | Miss:
        entry = self._recent.get(key) or await self._caches.get(options, key)
        if entry and self._is_fresh(entry):
            self._remember(key, entry)
            return _resource(entry)
        conditions = policy.validators(entry) if entry else {}
        result = await download(replace(asked, headers=[*asked.headers, *conditions.items()]))
        if isinstance(result, Miss):
            return result
        if entry and result.status == 304:
            entry = policy.revalidated(entry, result.headers, self._now(), proxy_id=None)
            self._caches.submit(options, Touch(key, entry))
            self._remember(key, entry)
            return _resource(entry)
        # A redirect has a lifetime of its own, and may lead to another file tomorrow.
        if (
            result.status == 200
            and result.url == asked.url
            and policy.may_be_shared(result.headers)
        ):
            entry = policy.new_entry(asked.url, 200, result.headers, result.body, self._now())
            self._caches.submit(options, Put(key, entry))
            self._remember(key, entry)
        return result

    def _is_fresh(self, entry: CacheEntry) -> bool:
        is_trusted = entry.checked_time >= self._trusted_since
        return is_trusted and policy.is_fresh(entry, policy.own_lifetime(entry), self._now())

    def _remember(self, key: str, entry: CacheEntry) -> None:
        replaced = self._recent.pop(key, None)
        self._recent[key] = entry
        self._recent_size += _size(entry) - (_size(replaced) if replaced else 0)
        while self._recent_size > _IN_MEMORY:
            self._recent_size -= _size(self._recent.popitem(last=False)[1])


def _size(entry: CacheEntry) -> int:
    return len(entry.body) + 2048  # For its headers.


def _resource(entry: CacheEntry) -> Resource:
    return Resource(url=entry.url, status=entry.status, headers=entry.header_lines, body=entry.body)
