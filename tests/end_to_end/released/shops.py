"""The shops that a release crawled, and that today's code finds when it takes over.

One site plays the proxy of them all, so that stored URLs need no address of this machine.
"""

import json

import yaml

from tests.support.project import QUICK
from tests.support.replies import content, page, redirect, robots, with_etag

POOLED = ("known.test", "maps.test", "slow.test", "added.test", "paused.test")
ADDED_URL = "http://added.test/by-api"
_LONGEST = "3650d"  # The config takes no more, so the recordings are good for ten years.
_SITEMAP = '<{0} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{1}</{0}>'


def product(name, price):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    markup = json.dumps({"@type": "Product", "name": name, "sku": name, "offers": offer})
    reply = page(name, head=f'<script type="application/ld+json">{markup}</script>')
    return with_etag(reply, f'"{name}-{price}"')


def sitemap(*entries, index=False):
    """Not served as text, so only a request that is marked as a sitemap's reads it."""
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    listed = "".join(f"<{inner}>{entry}</{inner}>" for entry in entries)
    return content(_SITEMAP.format(outer, listed), "application/octet-stream")


def pages(tea_price):
    return {
        **{f"http://{host}/robots.txt": robots() for host in POOLED},
        "http://known.test/": with_etag(page("Home", ["/tea", "/pot", "/old-cup"]), '"home"'),
        "http://known.test/tea": product("Tea", tea_price),
        "http://known.test/pot": product("Pot", "20.00"),
        "http://known.test/new-pot": product("Pot", "20.00"),
        "http://known.test/old-cup": redirect("/cup", 301),
        "http://known.test/cup": product("Cup", "4.00"),
        "http://maps.test/": page("Maps", ["/edited", "/untouched"]),
        "http://maps.test/edited": page("Edited"),
        "http://maps.test/untouched": page("Untouched"),
        "http://maps.test/listed": page("Listed"),
        "http://maps.test/second.xml": sitemap("<loc>http://maps.test/listed</loc>"),
        "http://slow.test/": page("Slow"),
        "http://paused.test/": page("Paused"),
        ADDED_URL: page("Added"),
    }


def first_domains():
    return {
        "known.test": {"start_urls": ["http://known.test/"], "recrawl": "1h"},
        "maps.test": {"start_urls": ["http://maps.test/"]},
    }


def last_domains():
    """Those of the run that is killed. dry.test has no pool, and so halts."""
    return first_domains() | {
        "maps.test": {"sitemap": ["http://maps.test/index.xml"]},
        "slow.test": {"start_urls": ["http://slow.test/"], "sitemap": True},
        "paused.test": {"start_urls": ["http://paused.test/"]},
        "dry.test": {"start_urls": ["http://dry.test/"]},
    }


def configure(project, domains, **stores):
    config = {
        "fetcher": QUICK | {"cache_ttl": _LONGEST},
        "domains": domains,
        "require_proxy": True,
        "attempts_retention": _LONGEST,
        "lease_timeout": 2,
    }
    project.write("treadlight.yaml", yaml.safe_dump(config | stores))
