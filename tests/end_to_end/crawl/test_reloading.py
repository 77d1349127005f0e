import json
import signal
from itertools import pairwise

from tests.support.replies import Reply, page
from tests.support.shop_pages import product


def watch(project, *arguments):
    return project.start("crawl", "site", "-a", "watch=1", *arguments)


def take_up(run, workers=1):
    """At SIGHUP, which spares the test the wait for a quiet file."""
    before = run.output.count("Took up the config")
    run.process.send_signal(signal.SIGHUP)
    run.wait_until(lambda: run.output.count("Took up the config") >= before + workers, "the edit")


def stop(run):
    run.process.send_signal(signal.SIGTERM)
    return run.finish()


def wait_for_more(run, site, path, visits):
    before = len(site.visits_to(path))
    run.wait_until(lambda: len(site.visits_to(path)) >= before + visits, f"visits to {path}")


def unwatched(project):
    return {url for (url,) in project.rows("SELECT url FROM pages WHERE NOT is_watched")}


def open_alerts(project):
    return project.rows("SELECT kind, domain FROM alerts WHERE resolved_at IS NULL")


def test_a_watch_follows_its_config_through_shops_added_removed_and_put_back(web, project):
    kept, slow, down, new = (web.catalogue(3) for _ in range(4))
    down.pages["/robots.txt"] = Reply(500)
    shops = {
        kept: {"recrawl": 0.3},
        slow: {"request_delay": 3600},
        down: {"max_retries": 0, "halt_cooldown": 0.3},
    }
    project.configure(shops, alerts={"min_requests": 1})
    run = watch(project, "-s", "DOWNLOAD_DELAY=0.02")
    run.wait_until(lambda: kept.visits_to("/3") and slow.visits, "the first visits")
    run.wait_until(lambda: f"{down.host} failed" in project.run("status").stdout, "an alert")

    edited = {kept: {"recrawl": 0.3, "deny": "/2", "headers": {"X-Edit": "1"}}, new: {}}
    project.configure(edited, fetcher={"user_agent": "edited/2"}, max_wait=5)
    run.wait_until(lambda: len(new.page_paths) == 4, "the new shop, with no signal")
    run.wait_until(lambda: not open_alerts(project), "the alert to resolve")
    run.wait_until(lambda: unwatched(project) == {kept.url("/2")}, "the denied page's mark")
    asked = len(down.visits), len(kept.visits_to("/2"))
    wait_for_more(run, kept, "/1", 3)
    assert (len(down.visits), len(kept.visits_to("/2"))) == asked
    headers = kept.visits[-1].headers
    assert (headers["User-Agent"], headers["X-Edit"]) == ("edited/2", "1")
    assert all(b.at - a.at >= 0.02 for a, b in pairwise(new.visits))
    status = json.loads(project.run("status", "--json", "--check").stdout)
    states = {each["domain"]: each["state"] for each in status["domains"]}
    assert states[down.host] == states[slow.host] == "removed"
    assert "max_wait needs a restart" in status["workers"][0]["config_problem"]

    project.configure({})
    take_up(run)
    run.wait_until(lambda: len(unwatched(project)) == 8, "every page's mark")
    project.configure({kept: {"recrawl": 0.3}, slow: {}})
    take_up(run)
    run.wait_until(lambda: len(slow.page_paths) == 4, "the shop that had a long delay")
    wait_for_more(run, kept, "/2", 2)
    stop(run)
    assert unwatched(project) == {new.url(path) for path in new.page_paths}
    assert len(new.page_paths) == len(slow.page_paths) == 4


def test_a_removed_start_url_stays_only_if_a_link_leads_to_it(web, project):
    site = web.catalogue(0, {"/": page("Home", ["/linked"])})
    site.pages |= {path: page(path) for path in ("/linked", "/lone", "/new")}
    project.configure([], fetcher={"recrawl": 0.3})
    project.write("urls.txt", "\n".join(map(site.url, ("/lone", "/linked", "/"))))
    run = watch(project, "-a", "urls=urls.txt")
    wait_for_more(run, site, "/lone", 2)
    project.write("urls.txt", f"{site.url('/')}\nhttp://a b")
    run.process.send_signal(signal.SIGHUP)
    run.wait_until(lambda: "Keeping the old config: urls.txt:2:" in run.output, "the mistake")
    project.write("urls.txt", "\n".join(map(site.url, ("/", "/new"))))
    take_up(run)
    wait_for_more(run, site, "/new", 2)
    asked = len(site.visits_to("/lone"))
    wait_for_more(run, site, "/linked", 3)
    stop(run)
    assert len(site.visits_to("/lone")) == asked and unwatched(project) == {site.url("/lone")}


def test_workers_seed_a_new_shop_once_though_one_hears_of_it_late(web, project, redis):
    old, new = web.catalogue(1), web.catalogue(30)
    project.configure({old: {"recrawl": 0.3}}, redis_url=redis.url)
    project.write("late.yaml", (project.folder / "treadlight.yaml").read_text())
    late = watch(project, "-s", "TREADLIGHT_CONFIG=late.yaml")
    wait_for_more(late, old, "/1", 1)
    team = watch(project, "--workers", "2")
    team.wait_until(lambda: len(project.rows("SELECT name FROM workers")) == 3, "all workers")
    project.configure({old: {"recrawl": 0.3}, new: {"request_delay": 0.02}}, redis_url=redis.url)
    take_up(team, workers=2)
    wait_for_more(team, old, "/1", 3)
    project.write("late.yaml", (project.folder / "treadlight.yaml").read_text())
    take_up(late)
    team.wait_until(lambda: len(set(new.page_paths)) == 31, "the whole of the new shop")
    stop(team), stop(late)
    assert len(new.page_paths) == 31


def test_only_the_main_crawl_marks_what_left_its_config_between_runs(web, project):
    gone, kept = (web.catalogue(0, {"/": product("10.00")}) for _ in range(2))
    kept.pages["/side"] = product("11.00")
    project.configure({gone: {}, kept: {"follow": False}})
    project.crawl()
    project.run("pause", gone.host)
    project.configure({kept: {"follow": False}}, alerts={"long_pause": 0.001})
    project.crawl("-a", f"url={kept.url('/side')}")
    assert not unwatched(project) and open_alerts(project) == [("long_pause", gone.host)]
    project.crawl()
    watched = {row["url"]: row["is_watched"] for row in project.export("products")}
    assert watched == {gone.url(): False, kept.url(): True, kept.url("/side"): True}
    assert not open_alerts(project)


def test_a_watch_takes_up_its_watchlist(web, project):
    old, new = (web.catalogue(0, {"/p": product("10.00")}) for _ in range(2))
    old.pages["/gone"] = Reply(404)
    project.write("list.csv", f"url\n{old.url('/p')}\n{old.url('/gone')}\n")
    project.configure([], fetcher={"recrawl": 0.3}, watchlist="list.csv")
    run = watch(project)
    wait_for_more(run, old, "/p", 1)
    run.wait_until(lambda: "missing_prices" in project.run("status").stdout, "an alert")
    project.write("list.csv", f"url\n{new.url('/p')}\n")
    wait_for_more(run, new, "/p", 2)
    run.wait_until(lambda: not open_alerts(project), "the alert to resolve")
    asked = len(old.visits)
    wait_for_more(run, new, "/p", 2)
    stop(run)
    assert len(old.visits) == asked
    assert "removed" in project.run("status", "--check").stdout


def test_a_pool_follows_its_budget_and_a_cache_its_folder(web, project, tinyproxy):
    site = web.catalogue(8)
    project.configure({site: {"max_pages": 2}})
    project.import_proxies([tinyproxy().url], site)
    run = watch(project)
    run.wait_until(lambda: len(project.rows("SELECT id FROM attempts")) == 3, "max_pages")
    project.configure({site: {"max_requests_per_proxy_per_hour": 5, "cache_dir": "other"}})
    take_up(run)
    run.wait_until(lambda: "its 5 requests this hour" in run.output, "the budget")
    assert len(site.visits) == 5
    project.configure({site: {"strategy": "random"}})
    take_up(run)
    run.wait_until(lambda: len(site.page_paths) == 9, "the rest")
    stop(run)
    assert len(list((project.folder / "other").glob("*.html"))) == 2
