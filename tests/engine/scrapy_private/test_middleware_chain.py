"""Chain against Scrapy's own manager, for every mix of what two middlewares can do."""

import gzip
from itertools import product
from types import SimpleNamespace

import pytest
from scrapy import Request, Spider
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_f_from_coro_f

from crawler.engine.scrapy_private.middleware_chain import MiddlewareChain

URL = "http://shop.test/"
DEEDS = ("passes", "answers", "redirects", "raises", "returns junk")
STEPS = ("request", "exception", "response")


class Scripted:
    def __init__(self, name, step, deed, calls):
        self.name, self.step, self.deed, self.calls = name, step, deed, calls

    def act(self, step, passed=None):
        self.calls.append((self.name, step))
        deed = self.deed if step == self.step else "passes"
        if deed == "raises":
            raise LookupError(self.name)
        answers = {"answers": Response(URL + self.name), "redirects": Request(URL + self.name)}
        return passed if deed == "passes" else answers.get(deed, 7)

    def process_request(self, request):
        return self.act("request")

    def process_exception(self, request, exception):
        return self.act("exception")

    def process_response(self, request, response):
        return self.act("response", response)


class Awaiting(Scripted):
    async def process_request(self, request):
        return self.act("request")

    async def process_exception(self, request, exception):
        return self.act("exception")

    async def process_response(self, request, response):
        return self.act("response", response)


class Dated(Scripted):
    def process_request(self, request, spider):
        return self.act("request")


async def wait(request, answer):
    return await answer


async def outcome(download, kinds, scripts, fails):
    calls, crawler = [], SimpleNamespace(spider=Spider("any"))
    middlewares = [
        kind(name, *script, calls) for name, kind, script in zip("ab", kinds, scripts, strict=True)
    ]

    async def send(request):
        calls.append("sent")
        if fails:
            raise LookupError("network")
        return Response(URL)

    manager = DownloaderMiddlewareManager(*middlewares, crawler=crawler)
    try:
        result = await download(manager)(send, Request(URL))
    except (LookupError, TypeError) as error:
        return calls, error.args if isinstance(error, LookupError) else "refused"
    return calls, type(result), result.url


@pytest.mark.filterwarnings("ignore::scrapy.exceptions.ScrapyDeprecationWarning")
@pytest.mark.parametrize("kinds", [(Scripted, Awaiting), (Awaiting, Scripted), (Dated, Scripted)])
@pytest.mark.parametrize("fails", [False, True])
@deferred_f_from_coro_f
async def test_the_same_calls_are_made_with_the_same_result(kinds, fails):
    for scripts in product(product(STEPS, DEEDS), repeat=2):
        case = (kinds, scripts, fails)
        ours = await outcome(lambda manager: MiddlewareChain(manager, wait).download, *case)
        assert ours == await outcome(lambda manager: manager.download_async, *case), case


RULES = b"User-agent: *\nDisallow: /\n"


def veto(response):
    raise IgnoreRequest


@pytest.mark.parametrize(
    ("arrives", "deed"),
    [
        (RULES, lambda response: response.replace(body=b" ".join(response.body.split()))),
        (RULES, lambda response: response.replace(status=404)),
        (RULES, lambda response: response.css("title")),
        (RULES, veto),
        (gzip.compress(RULES, mtime=0), lambda r: r.replace(body=gzip.decompress(r.body))),
    ],
    ids=["rewrites", "restates", "fails", "vetoes", "decodes"],
)
@deferred_f_from_coro_f
async def test_a_reply_of_our_own_can_only_be_decoded(arrives, deed):
    class Meddling:
        def process_response(self, request, response):
            return deed(response)

    async def send(request):
        return Response(URL, body=arrives)

    manager = DownloaderMiddlewareManager(Meddling(), crawler=SimpleNamespace())
    reply = await MiddlewareChain(manager, wait).download(send, Request(URL), may_divert=False)
    assert (reply.status, reply.body) == (200, RULES)
