import os
import signal

import scrapy


class Walker(scrapy.Spider):
    """Follows every link. A page titled Poison kills its process, as a crash in a parser would."""

    name = "walker"

    def __init__(self, shop, **kwargs):
        super().__init__(**kwargs)
        self.start_urls = [shop]

    def parse(self, response):
        if response.css("title::text").get() == "Poison":
            os.kill(os.getpid(), signal.SIGKILL)
        yield {"url": response.url}
        yield from response.follow_all(css="a")
