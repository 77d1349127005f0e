"""What a spider asks of one download: its proxy, its address, its size and its scheme."""

import base64

import pytest

from tests.support.loopback import own_address
from tests.support.replies import content, gzipped, page, raw, redirect
from tests.support.stock import ScrapyProject

PLAIN = "class Mine(Base):\n    name = 'mine'\n"
PASSWORD = "s3cret-word"
LOGIN = base64.b64encode(f"user:{PASSWORD}".encode()).decode()
ASKING = """
class Mine(Base):
    name = "mine"

    async def start(self):
        for url, meta in {!r}:
            url = self.origin + url if url.startswith("/") else url
            yield scrapy.Request(url, meta=meta, errback=self.failed)

    def parse(self, response):
        yield {{"size": len(response.body), "flags": response.flags}}

    def failed(self, failure):
        yield {{"failed": failure.type.__name__}}
"""


def assert_no_password(project, output):
    stored = b"".join(p.read_bytes() for p in project.state_dir.rglob("*") if p.is_file())
    for secret in (PASSWORD, LOGIN):
        assert secret not in output and secret.encode() not in stored


def test_proxy_variables_serve_each_domain_without_a_pool(web, project, tinyproxy):
    plain, secure = (tinyproxy("user", PASSWORD) for _ in range(2))
    pool = tinyproxy()
    exempt, with_pool, with_tls = web.catalogue(0), web.catalogue(0), web.catalogue(0, tls=True)
    site = web.site({"/": redirect(with_tls.url())})
    project.configure([site, with_tls], {"ca_file": str(web.ca_file)})
    project.import_proxies([pool.url], with_pool)
    urls = [(each.url(), {}) for each in (site, exempt, with_pool)]
    scrapy = ScrapyProject(project, ASKING.format(urls))
    project.environment |= {
        "http_proxy": plain.url.removeprefix("http://") + "/",
        "HTTPS_PROXY": secure.url,
        "no_proxy": exempt.host,
    }
    assert len(scrapy.items(site, "-L", "DEBUG")) == 3
    doctor = project.run("doctor")
    project.crawl("-a", "refresh=1")

    peers = [{visit.peer for visit in each.visits} for each in (site, with_tls, with_pool)]
    assert peers == [{plain.outgoing}, {secure.outgoing}, {pool.outgoing}]
    assert plain.outgoing not in {visit.peer for visit in exempt.visits}
    assert not any(visit.headers["Proxy-Authorization"] for visit in with_tls.visits)
    assert "http_proxy" in doctor.output
    assert_no_password(project, scrapy.output + doctor.output)


def test_a_malformed_proxy_variable_is_named_and_nothing_goes_direct(web, project):
    project.environment["http_proxy"] = f"http://user:{PASSWORD}@127.0.0.1:port"
    output = ScrapyProject(project, PLAIN).start(site := web.site()).finish(status=2).output
    assert "http_proxy" in output and PASSWORD not in output
    assert site.visits == []


@pytest.mark.parametrize("tls", [False, True])
def test_a_late_middleware_may_set_the_proxy_and_its_login(web, project, tinyproxy, tls):
    proxy = tinyproxy("user", PASSWORD)
    middleware = f"""
class Proxied:
    def process_request(self, request):
        request.meta["proxy"] = "{proxy.address}"
        request.headers["Proxy-Authorization"] = "Basic {LOGIN}"
"""
    settings = """
        DOWNLOADER_MIDDLEWARES = {"bot.spiders.Proxied": 740}
        DOWNLOAD_VERIFY_CERTIFICATES = False
    """
    site = web.site({"/": redirect("/new"), "/new": page("New")}, tls=tls)
    scrapy = ScrapyProject(project, PLAIN + middleware, settings)
    assert scrapy.items(site) == [{"title": "New"}]
    assert {visit.peer for visit in site.visits} == {proxy.outgoing}
    assert_no_password(project, scrapy.output)


def test_robots_txt_goes_the_way_of_the_request_that_needs_it(web, project, tinyproxy):
    proxy, address = tinyproxy("user", PASSWORD), own_address()
    proxied, bound = web.catalogue(0), web.catalogue(0)
    asked = [(proxied.url(), {"proxy": proxy.url}), (bound.url(), {"bindaddress": (address, 0)})]
    scrapy = ScrapyProject(project, ASKING.format(asked))
    assert len(scrapy.items(proxied)) == 2
    assert [visit.peer for visit in proxied.visits] == [proxy.outgoing] * 2
    assert [visit.peer for visit in bound.visits] == [address] * 2
    assert_no_password(project, scrapy.output)


def test_large_cut_long_and_local_downloads_are_scrapys(web, project):
    large, long = content(b"x" * 11 * 2**20, "text/csv"), "/signed?" + "a" * 3000
    pages = {
        "/large": large,
        "/packed": gzipped(large),
        "/limited": page(),
        "/cut": raw(b"HTTP/1.1 200 OK", b"Content-Length: 99", body=b"half"),
        "/short": redirect(long),
        long: content("long"),
        "/slow": page(head='<meta http-equiv="refresh" content="30;url=/next">'),
        "/next": content("the next", headers={"Refresh": "0;url=/large"}),
    }
    asked = [
        *((path, {}) for path in ("/large", "/packed", "/short", "/slow")),
        ("/limited", {"download_maxsize": 10}),
        ("/cut", {"download_fail_on_dataloss": False}),
        *((url, {}) for url in ("data:,abc", project.write("a.txt", "a").as_uri(), "app://a")),
    ]
    [items] = ScrapyProject(project, ASKING.format(asked)).same_as_stock(lambda: web.site(pages))
    sizes = sorted(item["size"] for item in items if "size" in item)
    assert sizes == [1, 3, 4, 4, 8, len(large.body), len(large.body)]
    assert len(project.export("items")) == len(asked)


def test_what_is_not_fetched_is_a_failure(web, project):
    spider = """
class Mine(Base):
    name = "mine"

    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.title, meta=response.meta)
"""
    project.configure([], {"max_body_size": 1000})
    site = web.site({"/large": page(text="x" * 1000)})
    urls = [site.url("/large"), f"ftp://{site.host}:1/a", project.write("a.txt", "a").as_uri()]
    site.pages["/"] = page("Home", urls)
    no_depth = 'SPIDER_MIDDLEWARES = {"scrapy.spidermiddlewares.depth.DepthMiddleware": None}'
    scrapy = ScrapyProject(project, spider, no_depth)
    assert scrapy.items(site, status=3) == []
    assert all(f"ERROR: Gave up on {url}" in scrapy.output for url in urls)
    assert scrapy.stats["log_count/ERROR"] == len(urls)


def test_what_scrapy_puts_on_a_request_is_there_and_is_not_inherited(web, project):
    spider = """
class Seeing:
    def process_request(self, request):
        request.meta["seen"] = [request.headers["User-Agent"][:7].decode()]
        request.meta["seen"].append(request.meta["download_timeout"])

class Mine(Base):
    name = "mine"

    def parse(self, response):
        meta = response.meta
        yield {"got": [*meta["seen"], meta["download_timeout"], meta["download_slot"]]}
        for url in response.css("a::attr(href)").getall():
            own = {"download_timeout": 9} if url.endswith("/own") else {}
            yield response.follow(url, meta=meta | own)
"""
    other = web.site(fallback=page())
    links = [other.url("/child"), other.url("/own"), "/hop"]
    site = web.site({"/": page("Home", links), "/hop": redirect(other.url("/end"))})
    project.configure({site: {"timeout": 5}, other: {"timeout": 7}})
    scrapy = ScrapyProject(project, spider, 'DOWNLOADER_MIDDLEWARES = {"bot.spiders.Seeing": 543}')
    wanted = [(5, site), (7, other), (7, other), (9, other)]
    got = [item["got"] for item in scrapy.items(site)]
    assert got == [["testbot", timeout, timeout, each.host] for timeout, each in wanted]


@pytest.mark.parametrize(
    ("settings", "cell"),
    [("", "'+49 30"), ('FEED_EXPORTERS = {"csv": "scrapy.exporters.CsvItemExporter"}', "+49 30")],
)
def test_a_csv_feed_escapes_formulas_unless_it_is_the_projects(web, project, settings, cell):
    scrapy = ScrapyProject(project, PLAIN, settings)
    scrapy.start(web.site({"/": page("+49 30")}), "-O", "a.csv").finish()
    assert (project.folder / "a.csv").read_text().splitlines() == ["title", cell]
