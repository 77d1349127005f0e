"""Start-up and `doctor` name the settings and components that have no effect."""

from tests.support.stock import ScrapyProject

SPIDER = """
class RandomUserAgent:
    def process_request(self, request):
        request.headers["User-Agent"] = "a browser"

class Mine(Base):
    name = "mine"
    custom_settings = {"DOWNLOAD_SLOTS": {"a": {"delay": 1}}}
"""
SETTINGS = {
    "SCHEDULER": "elsewhere.Scheduler",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "ROBOTSTXT_OBEY": False,
    "DOWNLOAD_DELAY_JITTER": 0,
    "DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3",
    "HTTPCACHE_DIR": "pages",
    "USER_AGENT": "another",
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
}


def lines_in(output):
    return "\n".join(line for line in output.splitlines() if "No effect" in line)


def test_each_is_named_once(web, project):
    settings = SETTINGS | {"DOWNLOADER_MIDDLEWARES": {"bot.spiders.RandomUserAgent": 400}}
    scrapy = ScrapyProject(project, SPIDER, "".join(f"{k} = {v!r}\n" for k, v in settings.items()))
    assert scrapy.items(web.catalogue(0)) == [{"title": "Home"}]
    doctor = project.run("doctor", "--offline").output
    for lines in map(lines_in, (scrapy.output, doctor)):
        words = lines.replace(",", "").replace("=", " ").split()
        names = (*SETTINGS, "DOWNLOAD_SLOTS", "RandomUserAgent")
        assert [name for name in names if words.count(name) != 1] == []
    assert "a request's User-Agent" not in scrapy.output


def test_a_new_project_hears_nothing(web, project):
    template = "ROBOTSTXT_OBEY, CONCURRENT_REQUESTS_PER_DOMAIN, DOWNLOAD_DELAY = True, 1, 0.01"
    scrapy = ScrapyProject(project, "class Mine(Base):\n    name = 'mine'\n", template)
    scrapy.items(web.catalogue(0))
    assert "WARNING" not in scrapy.output
    assert lines_in(project.run("doctor", "--offline").output) == ""


def test_a_spiders_own_user_agent_is_named_once(web, project):
    spider = """
class Mine(Base):
    name = "mine"

    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.title, headers={"User-Agent": "a"})
"""
    scrapy = ScrapyProject(project, spider)
    assert len(scrapy.items(web.catalogue(2))) == 2
    assert scrapy.output.count("No effect: a request's User-Agent") == 1
