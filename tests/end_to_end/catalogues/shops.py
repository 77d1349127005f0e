"""Several shops in one crawl, and what each was asked and has given."""

from decimal import Decimal

from tests.support.platform_shops import kettles


def open_shop(web, kind, size, pages=(), *, sized_every=0, **switches):
    shop = kind(kettles(size, sized_every=sized_every), **switches)
    shop.site = shop.serve(web, pages)
    return shop


def configure(project, settings, fetcher=None, **top_level):
    """`settings` pairs each shop with those of its domain."""
    sites = {shop.site: own for shop, own in settings}
    project.configure(sites, {"catalogue": True} | (fetcher or {}), **top_level)


def forget_visits(*shops):
    for shop in shops:
        shop.site.visits.clear()


def product_visits(shop):
    return [path for path in shop.site.paths if "kettle-" in path and not shop.is_catalogue(path)]


def catalogue_visits(shop):
    return [visit for visit in shop.site.visits if shop.is_catalogue(visit.path)]


def of(shop, rows):
    return [row for row in rows if row["domain"] == shop.site.host]


def prices(shop, products):
    """As `shop.prices()` gives them."""
    return {row["sku"]: Decimal(row["price"]) * 100 for row in of(shop, products)}


def sources(shop, products):
    return {row["price_source"] for row in of(shop, products)}


def moved(shop, changes):
    """Lists of products change their text with the prices."""
    own = (row for row in of(shop, changes) if row["field"] != "text")
    return sorted((row["url"].removeprefix(shop.origin), row["old"], row["new"]) for row in own)


def said(shop, run):
    """The summary's line."""
    return [line for line in run.output.splitlines() if f"{shop.site.host}: its " in line][-1]
