"""Retry settings, stats, and what an errback gets."""

from tests.support.replies import (
    HANG_UP,
    Reply,
    challenge,
    gzipped,
    in_turn,
    page,
    rate_limited,
    robots,
)
from tests.support.stock import ScrapyProject

SPIDER = """
from scrapy.exceptions import DownloadFailedError, IgnoreRequest
from scrapy.spidermiddlewares.httperror import HttpError
from crawler.engine.exceptions import GivenUp

class Mine(Base):
    name = "mine"

    def parse(self, response):
        for link in response.css("a::attr(href)").getall():
            meta = {"handle_httpstatus_all": True} if "handled" in link else {}
            yield response.follow(link, self.answered, errback=self.failed, meta=meta)

    def answered(self, response):
        path, retries = response.url.rpartition("/")[2], response.meta.get("retry_times")
        yield {"path": path, "status": response.status, "retries": retries}

    def failed(self, failure):
        path = failure.request.url.rpartition("/")[2]
        if failure.check(GivenUp) and isinstance(failure.value, GivenUp):
            print("given up:", path)
        kinds = (HttpError, DownloadFailedError, IgnoreRequest)
        yield {
            "path": path,
            "status": failure.value.response.status if failure.type is HttpError else None,
            "checks": [kind.__name__ for kind in kinds if failure.check(kind)],
        }
"""
USUAL = ("retry/", "robotstxt/", "httperror/", "httpcompression/", "downloader/")


def shop(web, pages):
    return web.site({"/": page("Home", [p for p in pages if p != "/robots.txt"]), **pages})


def usual(stats):
    return {
        name: value
        for name, value in stats.items()
        if name.startswith(USUAL) and not name.endswith(("request_bytes", "r/response_bytes"))
    }


def given_up(output):
    return sorted(line.split()[-1] for line in output.splitlines() if line.startswith("given up:"))


def test_stats_and_errbacks_are_scrapys(web, project):
    def new_site():
        pages = {
            "/robots.txt": robots("Disallow: /no"),
            "/no": page(),
            "/down": Reply(500),
            "/flaky": in_turn(Reply(502), Reply(503), gzipped(page())),
            "/dead": HANG_UP,
            "/lost": Reply(404),
            "/handled": Reply(500),
        }
        return shop(web, pages)

    project.configure([], {"retry_backoff_base": 0})
    scrapy = ScrapyProject(project, SPIDER, "ROBOTSTXT_OBEY, RETRY_TIMES = True, 2")
    items, stats = scrapy.items(new_site(), addon=False), scrapy.stats
    assert scrapy.items(new_site(), status=3) == items, scrapy.output
    ours = usual(scrapy.stats)
    # robots.txt's refusal is counted under our subclass of IgnoreRequest.
    counts = "downloader/exception_type_count"
    disallowed = ours.pop(f"{counts}/crawler.engine.exceptions.Disallowed")
    assert ours | {f"{counts}/scrapy.exceptions.IgnoreRequest": disallowed} == usual(stats)
    assert (stats["retry/count"], stats["retry/max_reached"]) == (8, 3)
    assert scrapy.stats["log_count/ERROR"] == 3
    assert given_up(scrapy.output) == ["dead", "down"]


def test_retry_http_codes_may_be_more_or_fewer(web, project):
    project.cap_learned_delay()

    def new_site():
        statuses = {"403": 403, "404": 404, "500": 500, "handled500": 500, "handled429": 429}
        pages = {f"/{name}": in_turn(Reply(status), page()) for name, status in statuses.items()}
        return shop(web, pages | {"/gone": Reply(404)})

    scrapy = ScrapyProject(project, SPIDER, "RETRY_HTTP_CODES, RETRY_TIMES = [403, '404'], 1")
    items, stats = scrapy.items(new_site(), addon=False), scrapy.stats
    assert scrapy.items(new_site(), status=3) == items
    assert [item["status"] for item in items] == [200, 200, 500, 404, 429, 500]
    assert given_up(scrapy.output) == ["500"]
    assert scrapy.stats["retry/max_reached"] == stats["retry/max_reached"] == 1
    assert "is paused" in scrapy.output


def test_a_refusal_reaches_the_errback_and_a_challenge_no_callback(web, project):
    project.configure([], {"challenge_backoff": 0.001})
    project.cap_learned_delay()
    scrapy = ScrapyProject(project, SPIDER)
    refusals = {"limited": rate_limited(0), "handled": rate_limited(0), "handled403": challenge()}
    sites = [shop(web, {f"/{path}": reply}) for path, reply in refusals.items()]
    links = [site.url(f"/{path}") for site, path in zip(sites, refusals, strict=True)]
    items = scrapy.items(web.site({"/": page("Home", links)}), status=3)
    assert [(item["path"], item["status"], "checks" in item) for item in items] == [
        ("handled", 429, False),
        ("handled403", 403, True),
        ("limited", 429, True),
    ]
    assert given_up(scrapy.output) == ["handled403", "limited"]


def test_a_bad_retry_setting_is_named(web, project):
    scrapy = ScrapyProject(project, SPIDER, "RETRY_HTTP_CODES = ['5xx']")
    assert "RETRY_HTTP_CODES" in scrapy.start(web.site()).finish(status=2).output
