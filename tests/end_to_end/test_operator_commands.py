import argparse
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from redis import Redis
from scrapy.settings import Settings

from tests.support.replies import Reply, in_turn, page, robots


@pytest.fixture
def treadlight(project, monkeypatch, capsys):
    """Runs a command in this process, and returns what it printed."""
    monkeypatch.chdir(project.folder)

    def run(name, *arguments, status=0):
        parser = argparse.ArgumentParser(usage=f"scrapy {name}", conflict_handler="resolve")
        command = import_module(f"crawler.commands.{name}").Command()
        command.settings = Settings()
        command.add_options(parser)
        with ThreadPoolExecutor(1) as thread:  # This one has the reactor's event loop.
            thread.submit(command.run, [], parser.parse_args([*map(str, arguments)])).result()
        if "database" in vars(command):
            command.database.dispose()
        out, err = capsys.readouterr()
        assert status in (None, command.exitcode), out + err
        return out + err

    return run


def test_pause_why_and_resume_beside_a_running_crawl(web, project, treadlight):
    busy = web.catalogue(600, {"/robots.txt": robots("Disallow: /private")})
    other = web.catalogue(1000)
    project.configure({busy: {"deny": ["^/cart"]}, other: {}}, {"request_delay": 0.05})
    crawl = project.start("crawl", "site", "-a", "watch=1")
    crawl.wait_until(lambda: len(busy.visits) > 5, "the crawl to get going")
    crawl.wait_until(lambda: "HTTP 200, checked" in treadlight("why", busy.url()), "a page")

    treadlight("pause", busy.host)
    crawl.wait_until(lambda: "paused by an operator" in crawl.output, "the pause")
    then = len(other.visits)
    crawl.wait_until(lambda: len(other.visits) > then + 2, "what had a permit to arrive")
    paused_at, enough = len(busy.visits), len(other.visits) + 20
    status = json.loads(treadlight("status", "--json", "--check"))
    states = {domain["domain"]: domain["state"] for domain in status["domains"]}
    assert states[busy.host] == "paused" and len(status["workers"]) == 1
    front = treadlight("why", busy.url())
    assert f"treadlight resume {busy.host}" in front and "every 60 min" in front
    assert "ok, HTTP 200" in front
    assert "robots.txt disallows it" in treadlight("why", busy.url("/private"))
    assert "deny: it matches ^/cart" in treadlight("why", busy.url("/cart"))
    assert "was not asked: paused" in treadlight("doctor")
    crawl.wait_until(lambda: len(other.visits) > enough, "the other domain to go on")
    assert len(busy.visits) == paused_at

    treadlight("resume", busy.host)
    crawl.wait_until(lambda: len(busy.visits) > paused_at, "requests after the resume")
    crawl.process.send_signal(signal.SIGTERM)
    crawl.finish()
    assert "no live worker" in treadlight("status", "--check", status=3)


def test_a_crawl_sends_its_alerts_and_keeps_its_exit_status(web, project, treadlight, tinyproxy):
    site, hook = web.catalogue(1), web.site(fallback=Reply())
    notify = [f"json://{each.host}:{each.port}/" for each in (hook, web.site(fallback=Reply(500)))]
    project.configure([site], alerts={"notify": notify})
    listing = project.write("list.txt", tinyproxy().url)
    treadlight("proxies", "import", listing, "--domain", site.host)
    assert "Alert few_proxies" in project.crawl().output
    assert "1 open alert" in treadlight("status", "--check", status=3)
    assert len(hook.visits) == 1


def test_status_fails_a_domain_whose_last_run_got_nothing(web, project, treadlight):
    banning = web.site({"/": in_turn(page(), Reply(403), page())})
    partly = web.catalogue(2, {"/1": Reply(403)})
    project.configure([banning, partly])

    def states(status):
        domains = json.loads(treadlight("status", "--json", "--check", status=status))["domains"]
        return {domain["domain"]: domain["state"] for domain in domains}

    project.crawl()
    assert "every page was forbidden" in project.crawl("-a", "refresh=1", status=3).output
    assert states(status=3) == {banning.host: "failing", partly.host: "fresh"}
    assert "the domain is failing" in treadlight("why", banning.url())
    project.crawl()  # Of `partly`, only the forbidden page is not in the cache.
    assert states(status=0) == {banning.host: "fresh", partly.host: "fresh"}


def test_asking_only_for_bad_pages_does_not_fail_a_domain(web, project, treadlight):
    site = web.catalogue(2, {"/1": Reply(500), "/members": Reply(403)})
    project.configure({site: {"recrawl": {"min": "1h", "max": "1d"}, "max_retries": 0}})
    project.crawl(status=3)
    project.crawl(status=3)  # Nothing is due but the page that was given up.
    project.crawl("-a", f"url={site.url('/members')}", status=3)
    [domain] = json.loads(treadlight("status", "--json", "--check"))["domains"]
    assert domain["state"] == "fresh" and "1 page failed" in domain["reason"]


def test_unknown_names(project, treadlight):
    project.write("treadlight.yaml", "domains: {shop.example: {}}")
    assert "did you mean shop.example?" in treadlight("pause", "shop.exampel", status=2)
    assert "cannot be fetched" in treadlight("why", "ftp://shop.example/", status=2)
    unknown = treadlight("why", "other.example/tea")
    assert "not in the config" in unknown and "never seen" in unknown
    assert "never crawled" in treadlight("status", "--check")


def test_doctor_asks_each_origin_once_and_never_around_its_pool(web, project, treadlight):
    fine, pooled, unpooled = web.catalogue(1), web.catalogue(1), web.catalogue(1)
    barred, proxy = web.site({"/robots.txt": robots("Disallow: /")}), web.broken_proxy("407")
    two_urls = {"start_urls": [fine.url(), fine.url("/1")]}
    project.configure({fine: two_urls, barred: {}, pooled: {}, unpooled: {"require_proxy": True}})
    treadlight("proxies", "import", project.write("list", proxy.origin), "--domain", pooled.host)
    output = treadlight("doctor", status=3)
    for said in ("disallows 1 start URL", "proxies test", "may not go direct", "3 problems"):
        assert said in output
    assert fine.paths == barred.paths == ["/robots.txt"]
    assert proxy.paths == [pooled.url("/robots.txt")] and pooled.paths == unpooled.paths == []


def test_doctor_checks_the_config_and_redis(project, treadlight, redis):
    project.write("treadlight.yaml", "alerts: {slow_proxi: 3}")
    assert "did you mean slow_proxy?" in treadlight("doctor", status=2)
    project.write("treadlight.yaml", "alerts: {notify: s3cret}")
    output = treadlight("doctor", status=2)
    assert "entry 1 is not an Apprise URL" in output and "s3cret" not in output

    project.configure([], redis_url=redis.url)
    assert "No problems" in treadlight("doctor")
    with Redis.from_url(redis.url) as client:
        client.config_set("appendonly", "no")
        client.config_set("maxmemory-policy", "allkeys-lru")
        client.hset("treadlight:meta", "database", "another")
    output = treadlight("doctor", status=3)
    assert all(said in output for said in ("appendonly yes", "noeviction", "another database"))
    redis.stop()
    assert "cannot reach Redis" in treadlight("doctor", status=1)
