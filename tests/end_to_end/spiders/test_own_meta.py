OWN_META = {
    "modified_at": "2026-01-01",
    "rules_only": True,
    "any_type": True,
    "revisit_of": 1,
    "steps_answered_at": "never",
    "fed_url": 7,
}
SPIDER = f"""
from scrapy import Request, Spider

class Own(Spider):
    name = "own"

    async def start(self):
        yield Request(self.url, meta={OWN_META})

    def parse(self, response):
        yield {{"title": response.css("title::text").get()}} | {{
            key: response.meta[key] for key in {list(OWN_META)}
        }}
"""


def test_a_spiders_meta_keys_mean_nothing_to_the_crawl(web, project):
    project.configure([site := web.catalogue(0)], {"cache_ttl": "1h"})
    project.write("own.py", SPIDER)
    for _fetched_then_cached in range(2):
        project.run("runspider", "own.py", "-a", f"url={site.url()}")
    assert [row["fields"] for row in project.export("items")] == [{"title": "Home"} | OWN_META] * 2
    assert site.page_paths == ["/"]
