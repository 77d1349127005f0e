"""`-a watch=1` with a user's spider."""

import json
import signal
from datetime import UTC, datetime, timedelta
from itertools import combinations, pairwise

from tests.support.replies import HANG, in_turn, page, with_etag
from tests.support.stock import ScrapyProject

FOLLOWING = """
    class Mine(Base):
        name = "mine"
        def parse(self, response):
            yield from response.follow_all(css="a", callback=self.title)
"""


def watch(bot, site, until, *arguments, workers=1):
    runs = [bot.start(site, "-a", "watch=1", *arguments) for _ in range(workers)]
    runs[0].wait_until(until, "the passes")
    for run in runs:
        run.process.send_signal(signal.SIGTERM)
    return "".join(run.finish().output for run in runs)


def passes(site, path="/"):
    return len(site.visits_to(path))


def keep_their_interval(visits, interval):
    """A visit may come late in its pass, but the next pass begins only after it."""
    pairs = combinations(enumerate(visits), 2)
    return all(b.at - a.at >= (j - i - 1) * interval for (i, a), (j, b) in pairs)


def test_the_pass_runs_at_each_interval_conditionally_and_by_other_proxies(project, web, tinyproxy):
    api = web.site({"/": page("Stock")})
    site = web.site({"/": with_etag(page("Home", [api.url()]), '"1"')})
    project.configure({site: {"recrawl": 0.5}})
    project.import_proxies([tinyproxy().url for _ in range(2)], site)

    watch(ScrapyProject(project, FOLLOWING), site, lambda: passes(api) >= 5)

    visits = site.visits_to("/")
    assert [visit.status for visit in visits[:3]] == [200, 304, 304]
    assert keep_their_interval(visits, 0.5)
    proxies = [row["proxy"] for row in project.export("attempts") if row["url"] == site.url()]
    assert all(one != other for one, other in pairwise(proxies))
    assert len(project.export("items")) >= 2


def test_workers_share_each_pass(project, web, redis):
    site = web.catalogue(5)
    project.configure({site: {"recrawl": 1}}, redis_url=redis.url)

    watch(ScrapyProject(project, FOLLOWING), site, lambda: passes(site) >= 5, workers=2)

    assert keep_their_interval(site.visits_to("/"), 1)
    assert all(passes(site) - passes(site, f"/{number}") in (0, 1) for number in range(1, 6))


def test_a_spider_that_closes_itself_ends_the_pass_and_not_the_watch(project, web):
    site = web.catalogue(9)
    project.configure({site: {"recrawl": 1, "request_delay": 0.1}})
    bot = ScrapyProject(project, FOLLOWING)

    watch(bot, site, lambda: passes(site) >= 3, "-s", "CLOSESPIDER_ITEMCOUNT=2")

    assert passes(site, "/2") >= 2 and not passes(site, "/5")


def test_each_pass_has_its_own_idle_signal_filter_and_start_items(project, web):
    spider = """
        from scrapy.dupefilters import RFPDupeFilter
        class Own(RFPDupeFilter):
            def request_seen(self, request):
                return super().request_seen(request)
        class Mine(Base):
            name = "mine"
            custom_settings = {"DUPEFILTER_CLASS": Own}
            async def start(self):
                self.crawler.signals.connect(self.idle, scrapy.signals.spider_idle)
                yield {"title": "Start"}
                yield scrapy.Request(self.origin + "/")
            def idle(self):
                self.crawler.engine.crawl(scrapy.Request(self.origin + "/1"))
    """
    site = web.catalogue(1)
    project.configure({site: {"recrawl": 0.5}})

    watch(ScrapyProject(project, spider), site, lambda: passes(site, "/1") >= 3)

    assert site.page_paths[:6] == ["/", "/1"] * 3
    assert sum(row["fields"] == {"title": "Start"} for row in project.export("items")) >= 3


def test_a_spider_that_remembers_too_much_is_told(project, web):
    spider = """
        class Mine(Base):
            name = "mine"
            has_seen = False
            def parse(self, response):
                if not self.has_seen:
                    self.has_seen = True
                    yield from self.title(response)
    """
    site = web.catalogue(0)
    project.configure({site: {"recrawl": 0.3}})

    output = watch(ScrapyProject(project, spider), site, lambda: passes(site) >= 4)

    assert output.count("A pass gave no items") == 1


def test_a_pass_that_cannot_begin_on_time_is_overdue(project, web):
    site = web.site({"/": in_turn(page(), page(), HANG)})
    # Only two checks keep to `check_every` on a busy machine: later ones rest by how long it took.
    project.configure({site: {"recrawl": 0.5}}, alerts={"overdue_after": 1, "check_every": 3})
    run = ScrapyProject(project, FOLLOWING).start(site, "-a", "watch=1")

    run.wait_until(lambda: "Alert overdue" in run.output, "the alert")

    status = json.loads(project.run("status", "--json", "--check", status=3).stdout)
    [domain] = status["domains"]
    assert domain["overdue"] == 1 and domain["last_checked_at"]


def test_an_edit_brings_the_next_pass_forward_and_opens_the_hours(project, web):
    site = web.catalogue(1)
    project.configure({site: {}})
    run = ScrapyProject(project, FOLLOWING).start(site, "-a", "watch=1")
    run.wait_until(lambda: passes(site, "/1"), "the first pass")
    soon = datetime.now(UTC) + timedelta(hours=2)
    hours = f"{soon:%H}:00-{soon:%H}:30 UTC"
    for options, until in (
        ({"hours": hours}, lambda: "outside" in run.output),
        ({"user_agent": "edited/2"}, lambda: passes(site) > 1),
    ):
        project.configure({site: {"recrawl": 0.2, **options}})
        run.process.send_signal(signal.SIGHUP)
        run.wait_until(until, "the edit")
    run.process.send_signal(signal.SIGTERM)
    run.finish()
    assert site.visits_to("/")[1].headers["User-Agent"] == "edited/2"
