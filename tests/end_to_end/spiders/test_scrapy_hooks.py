"""What a project's own handlers, middlewares and listeners can rely on."""

import json

from tests.support.replies import gzipped, page, robots

SPIDER = """
import sys
from scrapy import Request, Spider, signals

class Hooked(Spider):
    name = "hooked"
    custom_settings = {settings!r}

    async def start(self):
        self.crawler.signals.connect(self.heard, signals.headers_received)
        self.latencies = []
        yield Request(self.origin + "/")

    def heard(self, request):
        self.latencies.append(request.meta.get("download_latency"))

    async def parse(self, response):
        {parse}
"""


def run(project, site, parse, **settings):
    project.configure([site])
    project.write("hooked.py", SPIDER.format(settings=settings, parse=parse))
    project.run("runspider", "hooked.py", "-a", f"origin={site.origin}", "-o", "out.jsonl")
    return [json.loads(line) for line in (project.folder / "out.jsonl").read_text().splitlines()]


def test_robots_txt_is_read_as_the_last_middleware_leaves_it(web, project):
    site = web.site({"/robots.txt": gzipped(robots("Disallow: /private"))}, fallback=page())
    run(
        project,
        site,
        "yield response.follow('/private')",
        DOWNLOAD_HANDLERS={"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"},
        DOWNLOADER_MIDDLEWARES={
            "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 810
        },
    )
    assert site.page_paths == ["/"]


def test_download_latency_is_known_when_the_headers_arrive(web, project):
    [item] = run(project, web.catalogue(1), "yield {'latencies': self.latencies}")
    assert [latency > 0 for latency in item["latencies"]] == [True, True]


def test_only_its_response_holds_the_body_of_an_unscheduled_download(web, project):
    parse = (
        "aside = Request(self.origin + '/1', meta={'dont_cache': True}); "
        "body = (await self.crawler.engine.download_async(aside)).body; "
        "import asyncio; "
        "[await asyncio.sleep(0.02) for _ in range(500) if sys.getrefcount(body) > 2]; "
        "yield {'holders': sys.getrefcount(body) - 1}"
    )
    assert run(project, web.catalogue(1), parse) == [{"holders": 1}]
