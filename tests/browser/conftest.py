import asyncio
import threading
from contextlib import closing
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest
import uvloop
from selectolax.lexbor import LexborHTMLParser

from crawler.browser.chromium import Chromium
from crawler.browser.interface import Rendered, Resource, Subrequest, Visit
from tests.support.programs import require

HELPERS = """<script>
const show = (id, text) =>
  document.body.append(Object.assign(document.createElement('p'), {id, textContent: text}));
const get = (url, options) => fetch(url, options).then((reply) => reply.text());
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
</script><body>"""


@dataclass
class Seen:
    """A rendered page, and what was fetched for it."""

    asked: list[Subrequest] = field(default_factory=list)
    rendered: Rendered = None

    @property
    def paths(self):
        return [urlsplit(request.url).path for request in self.asked]

    def request(self, path):
        return self.asked[self.paths.index(path)]

    def text(self, selector):
        return [node.text() for node in LexborHTMLParser(self.rendered.html).css(selector)]


class Renderer:
    """A Chromium on a loop of its own, for tests that are not coroutines."""

    def __init__(self, executable):
        self.chromium = Chromium(executable)
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __call__(self, *args, **kwargs):
        return self.begin(*args, **kwargs).result()

    def begin(self, page, replies=None, *, url="https://shop.test/p/1", headers=(), **visit):
        """Text follows HELPERS, and bytes are served as they are.

        A reply, by path, is text, a Resource, None, or a function or coroutine that gives one.
        """
        body = page if isinstance(page, bytes) else (HELPERS + page).encode()
        document = Resource(url=url, status=200, headers=list(headers), body=body)
        visit = Visit(document=document, **{"user_agent": "bot/1.0", "timeout": 120, **visit})
        return asyncio.run_coroutine_threadsafe(self._render(visit, replies or {}), self._loop)

    async def _render(self, visit, replies):
        seen = Seen()

        async def fetch(request):
            seen.asked.append(request)
            reply = replies.get(urlsplit(request.url).path, "")
            reply = reply(request) if callable(reply) else reply
            reply = await reply if asyncio.iscoroutine(reply) else reply
            if isinstance(reply, str):
                return Resource(url=request.url, status=200, headers=[], body=reply.encode())
            return reply

        seen.rendered = await self.chromium.render(visit, fetch)
        return seen

    def close(self):
        asyncio.run_coroutine_threadsafe(self.chromium.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture(scope="package")
def render():
    with closing(Renderer(require("chromium"))) as renderer:
        yield renderer


@pytest.fixture
def own_render(close_later):
    """`own_render(executable=None)` is a renderer that the test may break."""
    return lambda executable=None: close_later(Renderer(executable or require("chromium")))
