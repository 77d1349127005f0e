"""A reply is acted on before its domain is asked again."""

from itertools import count

import pytest

from tests.support.replies import Reply, in_turn, page, rate_limited

IMPATIENT = """
import asyncio
from scrapy import Request, Spider, signals

class Impatient(Spider):
    name = "impatient"

    async def start(self):
        self.crawler.signals.connect(self.downloaded, signals.response_downloaded)
        yield Request(self.origin + "/")

    def downloaded(self, response):
        if response.status == 429:
            self.cancel_after(int(self.turns))

    def cancel_after(self, turns):
        if turns:
            asyncio.get_running_loop().call_soon(self.cancel_after, turns - 1)
        else:
            self.download.cancel()

    async def parse(self, response):
        if response.url.endswith("/"):
            aside = self.crawler.engine.download_async(Request(self.origin + "/1"))
            self.download = asyncio.ensure_future(aside)
            await asyncio.wait([self.download])
            yield Request(self.origin + "/2")
"""


@pytest.mark.parametrize("turns", [1, 3], ids=["at once", "a little later"])
def test_a_refusal_counts_though_its_download_is_cancelled(web, project, turns):
    site = web.catalogue(2, {"/1": in_turn(rate_limited(1), page())})
    project.configure([site])
    project.write("impatient.py", IMPATIENT)

    project.run("runspider", "impatient.py", "-a", f"origin={site.origin}", "-a", f"turns={turns}")

    assert site.page_paths == ["/", "/1", "/2"]
    assert site.gaps[-1] >= 1
    assert [row["verdict"] for row in project.export("attempts")].count("rate_limited") == 1


def test_each_request_carries_the_cookie_of_the_reply_before_it(web, project):
    turns, links = count(), [f"/{number}" for number in range(12)]

    def answer(visit):
        return page(links=links, headers={"Set-Cookie": f"turn={next(turns)}"})

    site = web.site({"/robots.txt": Reply(404)}, fallback=answer)
    project.configure({site: {"keep_cookies": True}})

    project.crawl()

    assert [visit.headers["Cookie"] for visit in site.visits[2:]] == [
        f"turn={number}" for number in range(12)
    ]
