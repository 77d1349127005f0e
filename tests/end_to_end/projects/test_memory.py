"""Requests that cannot be stored as data."""

import threading

import pytest

from tests.end_to_end.cluster.watching import once
from tests.support.replies import HANG, Reply, in_turn, page, redirect
from tests.support.stock import ScrapyProject

SHARING = """
    class Mine(Base):
        name = "mine"
        def parse(self, response):
            links = response.css("a::attr(href)").getall()
            item = {"parts": []}
            for link in links:
                yield response.follow(link, self.part, cb_kwargs={"item": item, "of": len(links)})
        def part(self, response, item, of):
            item["parts"].append(response.css("title::text").get())
            if len(item["parts"]) == of:
                yield {"parts": sorted(item["parts"])}
"""
WHOLE = {"parts": [f"Item {number}" for number in range(1, 7)]}


def test_a_lambda_and_a_loader_work_through_a_retry_and_a_redirect(project, web):
    spider = """
        from scrapy.loader import ItemLoader
        class Mine(Base):
            name = "mine"
            async def start(self):
                yield scrapy.Request(self.origin, lambda response: self.first(response))
            def first(self, response):
                loader = ItemLoader(item={}, response=response)
                loader.add_css("name", "title::text")
                yield response.follow("/old", self.second, meta={"loader": loader})
            def second(self, response):
                response.meta["loader"].add_value("name", response.css("title::text").get())
                yield response.meta["loader"].load_item()
    """
    pages = {"/": page("Kettle"), "/old": redirect("/new")}
    new_site = lambda: web.site(pages | {"/new": in_turn(Reply(500), page("Steel"))})  # noqa: E731
    assert ScrapyProject(project, spider).same_as_stock(new_site) == [
        [{"name": ["Kettle", "Steel"]}]
    ]


@pytest.mark.parametrize("frontier", ["local", "redis"])
def test_after_a_crash_the_pass_starts_again(project, web, request, frontier):
    if frontier == "redis":
        project.configure([], redis_url=request.getfixturevalue("redis").url, lease_timeout=2)
    site = web.catalogue(6, {"/4": in_turn(HANG, page("Item 4"))})
    bot = ScrapyProject(project, SHARING)
    run = bot.start(site)
    run.wait_until(lambda: "/4" in site.paths, "the fourth part")
    run.kill()

    assert bot.items(site) == [WHOLE]


def test_another_worker_leaves_them_to_the_one_that_has_them(project, web, redis):
    project.configure([], fetcher={"request_delay": 0.1}, redis_url=redis.url)
    site, bot = web.catalogue(40), ScrapyProject(project, SHARING)
    for run in [bot.start(site), bot.start(site)]:
        run.finish()

    assert [len(row["fields"]["parts"]) for row in project.export("items")] == [40]
    assert len(site.page_paths) == 41
    assert min(site.gaps) >= 0.1


@pytest.mark.parametrize("killed", [0, 1])
def test_a_worker_that_outlives_another_completes_the_item(project, web, redis, killed):
    project.configure([], fetcher={"request_delay": 0.3}, redis_url=redis.url, lease_timeout=2)
    site, bot = web.catalogue(6), ScrapyProject(project, SHARING)
    is_dead = threading.Event()
    site.pages["/6"] = once(is_dead, site.pages["/6"])
    runs = [bot.start(site), bot.start(site)]
    runs[0].wait_until(lambda: "/4" in site.paths, "the fourth part")

    runs.pop(killed).kill()
    is_dead.set()
    runs[0].finish()

    assert [row["fields"] for row in project.export("items")] == [WHOLE]
