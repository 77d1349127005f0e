"""A rolling restart: for a while, workers have different configs and watchlists."""

import json
import signal

from sqlalchemy import select

from crawler.db.connection import open_database
from crawler.db.models import ListingRow, PageRow
from crawler.db.sql.transactions import read_rows
from tests.end_to_end.cluster.watching import senders
from tests.support.replies import page
from tests.support.shop_pages import product


def start_watch(cluster, name, sites, listed=None):
    project = cluster.project
    if listed:
        project.write(f"{name}.csv", f"product,url\nLamp,{listed}\n")
    cluster.configure(sites, {"recrawl": "0.5s"}, watchlist=listed and f"{name}.csv")
    project.write(f"{name}.yaml", (project.folder / "treadlight.yaml").read_text())
    project.environment["TREADLIGHT_CONFIG"] = f"{name}.yaml"
    worker = cluster.start("crawl", "site", "-a", "watch=1")
    del project.environment["TREADLIGHT_CONFIG"]
    return worker


def test_each_watch_keeps_its_own_until_the_old_one_goes(cluster, web):
    leaving, coming = web.catalogue(3), web.catalogue(3)
    both = web.site({"/": page(), "/old": page(), "/new": page()})
    listed = web.site({"/lamp": product()})
    engine = open_database(cluster.database_url)

    def starting_at(path):
        return {"start_urls": [both.url(), both.url(path)]}

    def unwatched():
        queries = (select(row.url).where(~row.is_watched) for row in (PageRow, ListingRow))
        return {url for query in queries for (url,) in read_rows(engine, query)}

    def status():
        return json.loads(cluster.project.run("status", "--json").stdout)

    old_sites = {leaving: {}, both: starting_at("/old")}
    old = start_watch(cluster, "old", old_sites, listed.url("/lamp"))
    old.wait_until(lambda: len(leaving.visits_to("/3")) > 1, "the old worker's revisits")
    new = start_watch(cluster, "new", {coming: {}, both: starting_at("/new")})
    new.wait_until(lambda: len(coming.visits_to("/3")) > 2, "the new worker's revisits")
    kept = [(leaving, "/3"), (listed, "/lamp"), (both, "/old"), (both, "/new")]
    before = [len(site.visits_to(path)) for site, path in kept]
    new.wait_until(
        lambda: all(len(s.visits_to(p)) > n + 1 for (s, p), n in zip(kept, before, strict=True)),
        "more visits to all",
    )
    assert not unwatched()
    assert set(senders(leaving.visits + listed.visits + both.visits_to("/old"))) == {old.name}
    assert set(senders(coming.visits + both.visits_to("/new"))) == {new.name}
    assert "configs differ" in cluster.project.run("status").stdout

    old.process.send_signal(signal.SIGTERM)
    old.finish()
    gone = {both.url("/old"), listed.url("/lamp"), leaving.url("/3")}
    new.wait_until(lambda: gone <= unwatched(), "the old config's pages to be removed")
    shown = status()
    assert not shown["configs_differ"]
    assert {each["domain"]: each["state"] for each in shown["domains"]}[leaving.host] == "removed"
    assert unwatched().isdisjoint({both.url(), both.url("/new"), coming.url("/3")})
    engine.dispose()
