import argparse
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from scrapy.settings import Settings

from crawler.commands.proxies import Command
from tests.support.project import QUICK
from tests.support.replies import challenge, content, in_turn, page, rate_limited, robots


@pytest.fixture
def proxies(project, monkeypatch, capsys):
    """Runs the command in this process. Returns its JSON rows, or its complaint."""
    monkeypatch.chdir(project.folder)

    def run(*arguments, status=0):
        parser = argparse.ArgumentParser(usage="scrapy proxies", conflict_handler="resolve")
        command = Command()
        command.settings = Settings()
        command.add_options(parser)
        opts = parser.parse_args([*map(str, arguments), "--json"])
        with ThreadPoolExecutor(1) as thread:  # This one has the reactor's event loop.
            thread.submit(command.run, [], opts).result()
        if "database" in vars(command):
            command.database.dispose()
        out, err = capsys.readouterr()
        assert command.exitcode == status, out + err
        return err if status == 2 else [json.loads(line) for line in out.splitlines()]

    return run


@pytest.fixture
def pooled(project, proxies):
    def give_pool(site, *urls, **fetcher):
        project.configure([site], fetcher)
        proxies("import", project.write("list.txt", "\n".join(urls)), "--domain", site.host)

    return give_pool


def test_from_a_global_pool_and_back_to_direct(project, proxies):
    project.write("treadlight.yaml", "domains: {a.test: {}, b.test: {}}")
    proxies("import", project.write("list.txt", "gw.test:1\ngw.test:2"), "--country", "de")
    proxies("disable", "gw.test:2")
    assert proxies("assign", "--all")[0]["assigned"] == 2
    assert "no proxies" in proxies(
        "import", project.write("none.txt", ""), "--domain=a.test", "--replace", status=2
    )
    assert "--all" in proxies("remove", "--domain=a.test", status=2)
    proxies("remove", "--domain=b.test", "--go-direct")
    assert [(r["domain"], r["state"], r["country_code"]) for r in proxies("list")] == [
        ("a.test", "active", "DE"),
        (None, "disabled", "DE"),
    ]


def test_the_list_is_aligned_and_has_no_empty_column(project, proxies):
    proxies("import", project.write("list.txt", "gw.test:1\ngw.test:8080"), "--domain=a.test")
    assert project.run("proxies", "list").stdout.splitlines() == [
        "domain  id  proxy                priority  state   requests  ok  failed  traffic",
        "a.test  1   http://gw.test:1     5         active  0         0   0       0 B",
        "a.test  2   http://gw.test:8080  5         active  0         0   0       0 B",
    ]


def test_a_period_counts_what_the_proxy_saw(web, project, proxies, tinyproxy):
    flaky = in_turn(rate_limited(0), content(b"", status=500), page())
    site, proxy = web.site({"/": flaky}), tinyproxy("me", "hunter2")
    project.configure([site])
    listing = project.write("list.txt", proxy.url)
    proxies("import", listing, "--default", "--price-per-gb", 10**6)
    proxies("import", project.write("idle.txt", "gw.test:1"))
    project.crawl()

    [ever] = proxies("list", "--domain", site.host)
    assert ever["request_count"] == len(site.visits) == ever["success_count"] + 2
    assert ever["success_rate"] == pytest.approx(100 - 200 / len(site.visits), abs=0.01)
    lately, idle = proxies("list", "--since=1d")
    same = ("id", "domain", "login", "request_count", "bytes", "cost")
    assert [lately[name] for name in same] == [ever[name] for name in same]
    assert (idle["id"], idle["bytes"]) == (2, 0)
    shown = project.run("proxies", "list", "--since=1h", "--default").stdout
    assert "\ntotal " in shown and f"costing {ever['cost'] * 720:,.2f}\n" in shown
    assert "hunter2" not in shown and "gw.test" not in shown
    assert "no time or age" in proxies("list", "--since=lately", status=2)


def test_size_takes_the_limit_from_the_config(project, proxies):
    project.write("treadlight.yaml", "domains: {a.test: {max_requests_per_proxy_per_hour: 20}}")
    assert proxies("size", "--domain=a.test", "--requests-per-hour=100")[0]["proxies"] == 6
    assert "no requests" in proxies("size", "--domain=a.test", status=2)


@pytest.mark.parametrize("tls", [False, True])
def test_each_proxy_is_tried_and_failures_explained(
    web, pooled, proxies, tinyproxy, microsocks, tls
):
    site, http, socks = web.site(tls=tls), tinyproxy("me", "right"), microsocks("me", "p@:ss")
    wrong = http.url.replace("right", "hunter2")
    pooled(site, wrong, http.url, socks.url, ca_file=str(web.ca_file))
    rows = proxies("test", status=3)
    assert [row["ok"] for row in rows] == [False, True, True]
    assert "the proxy refused" in rows[0]["error"]
    assert "hunter2" not in str(rows)
    assert [(v.path, v.peer, v.headers["User-Agent"]) for v in site.visits] == [
        ("/robots.txt", proxy.outgoing, QUICK["user_agent"]) for proxy in (http, socks)
    ]


def test_a_url_is_asked_for_politely(web, pooled, proxies, microsocks):
    rules = robots("Crawl-delay: 0.2", "Disallow: /private")
    site = web.site({"/robots.txt": rules, "/": page(), "/busy": rate_limited(60)})
    pooled(site, microsocks().url, microsocks().url)
    proxies("test", "--url", site.url())
    assert site.paths == ["/robots.txt", "/", "/"]
    assert min(site.gaps) >= 0.2
    assert "disallows" in proxies("test", "--url", site.url("/private"), status=2)
    rows = proxies("test", "--url", site.url("/busy"), status=3)
    assert [row["ok"] for row in rows] == [False, None]
    assert site.page_paths == ["/", "/", "/busy"]


def test_a_page_is_judged_by_its_domains_markers_and_robots_txt_is_not(
    web, project, pooled, proxies, microsocks
):
    pages = {"/wall": page(text="word " * 200_000 + "Too fast"), "/quiz": challenge(200)}
    site = web.site({"/robots.txt": robots("# Too fast"), **pages})
    pooled(site, microsocks().url)
    project.configure({site: {"blocked_if": "Too fast", "not_blocked_if": "#challenge-form"}})
    [walled] = proxies("test", "--url", site.url("/wall"), status=3)
    assert "blocked_if" in walled["error"] and site.page_paths == ["/wall"]
    assert proxies("test", "--url", site.url("/quiz"))[0]["ok"]
    assert proxies("test", "--url", site.url("/robots.txt"))[0]["ok"]


def test_a_crawl_without_the_key_fetches_nothing(web, project, pooled, monkeypatch):
    site = web.catalogue(1)
    monkeypatch.setenv("TREADLIGHT_SECRET_KEY", "right")
    pooled(site, web.broken_proxy("407").origin.replace("://", "://me:hunter2@"))
    [line] = project.crawl(status=2).output.splitlines()
    assert "TREADLIGHT_SECRET_KEY" in line
    assert site.visits == []
