"""scrapy-playwright on the same shop. It is told where the price is, and stores nothing."""

import json
import socket
import sys
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import Response
from scrapy_playwright.page import PageMethod


class Prices(Spider):
    name = "prices"
    origin: str
    pages: int
    is_clean: bool

    async def start(self) -> AsyncIterator[Request]:
        for number in range(self.pages):
            meta = {
                "playwright": True,
                "playwright_include_page": True,
                "playwright_context": str(number) if self.is_clean else "shared",
                "playwright_context_kwargs": {"ignore_https_errors": True},
                "playwright_page_methods": [PageMethod("wait_for_selector", ".x3")],
            }
            yield Request(f"{self.origin}/p/{number}", self.read, meta=meta)

    async def read(self, response: Response) -> dict[str, Any]:
        page = response.meta["playwright_page"]
        await (page.context if self.is_clean else page).close()
        return {"url": response.url, "price": response.css(".x3::text").get("").lstrip("€")}


def main(*, chromium: str, at_once: int, **spider: Any) -> None:
    host = urlsplit(spider["origin"]).hostname
    with socket.socket() as dead_end:  # for Chromium's calls to its maker
        dead_end.bind(("127.0.0.1", 0))
        offline = [
            f"--proxy-server=127.0.0.1:{dead_end.getsockname()[1]}",
            f"--proxy-bypass-list=<-loopback>;{host}",
            f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {host}",
            "--disable-quic",
        ]
        handler = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
        process = CrawlerProcess(
            {
                "DOWNLOAD_HANDLERS": {"https": handler},
                "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": chromium, "args": offline},
                "PLAYWRIGHT_ABORT_REQUEST": lambda request: request.resource_type == "image",
                "CONCURRENT_REQUESTS": at_once,
                "CONCURRENT_REQUESTS_PER_DOMAIN": at_once,
                "DOWNLOAD_DELAY": 0,
                "FEEDS": {"prices.jsonl": {"format": "jsonlines"}},
                "LOG_LEVEL": "WARNING",
                "REMOTE_CONTROL_ENABLED": False,
                "TELNETCONSOLE_ENABLED": False,
            }
        )
        process.crawl(Prices, **spider)
        process.start()


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
