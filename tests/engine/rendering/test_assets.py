import asyncio

from crawler.browser.interface import Kind, Resource, Subrequest
from crawler.config.schema import DomainOptions
from crawler.engine.rendering.assets import Assets

APP = Subrequest(kind=Kind.SCRIPT, url="https://shop.example/app.js")


class Server:
    """Also the cache and the clock."""

    def __init__(self, cache_control):
        self.headers = [("cache-control", cache_control), ("etag", '"1"')]
        self.asked, self.entries, self.now = [], {}, 1000

    def assets(self, refreshing=False):
        return Assets(self, lambda: self.now, refreshing=refreshing)

    async def get(self, options, key):
        return self.entries.get(key)

    def submit(self, options, change):
        self.entries[change.key] = change.entry

    async def download(self, asked):
        status = 304 if ("If-None-Match", '"1"') in asked.headers else 200
        self.asked.append(status)
        await asyncio.sleep(0)
        body = b"" if status == 304 else b"code"
        return Resource(url=asked.url, status=status, headers=self.headers, body=body)

    async def serve(self, assets, pages=1):
        gets = (assets.get(APP, DomainOptions(), self.download) for _ in range(pages))
        assert {(each.status, each.body) for each in await asyncio.gather(*gets)} == {
            (200, b"code")
        }


async def test_a_script_is_fetched_once_for_all_and_revalidated_when_its_time_is_up():
    server = Server("max-age=60")
    await server.serve(assets := server.assets(), pages=3)
    server.now += 59
    await server.serve(assets)
    await server.serve(server.assets())
    assert server.asked == [200]
    server.now += 2
    await server.serve(assets, pages=3)
    await server.serve(assets)
    assert server.asked == [200, 304]
    server.now += 1
    await server.serve(server.assets(refreshing=True))
    assert server.asked == [200, 304, 304]


async def test_a_script_for_one_visitor_is_neither_shared_nor_kept():
    server = Server("no-store")
    await server.serve(server.assets(), pages=3)
    assert (server.asked, server.entries) == ([200] * 3, {})
