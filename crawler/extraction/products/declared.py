"""Picks the page's own product from those that its markup declares."""

from urllib.parse import urlsplit

from crawler.extraction.products.microdata import MICRODATA, RDFA, marked_things
from crawler.extraction.products.page import ProductPage, words
from crawler.extraction.products.schema_org import is_product, offer_of, products_of
from crawler.extraction.products.things import Thing, first, things_in, types_of
from crawler.extraction.products.values import text_of

_NEIGHBOURS = frozenset({"isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "item",
                         "itemlistelement", "itemreviewed", "hasvariant"})  # fmt: skip
_LISTINGS = frozenset({"collectionpage", "searchresultspage"})
_ARTICLES = frozenset({"article", "newsarticle", "blogposting"})


def own_things(things: list[Thing], page: ProductPage, *, trust_lone: bool) -> list[Thing]:
    """Several when themes and plug-ins each describe the product, or its variants."""
    products = [
        thing
        for thing in things
        if is_product(thing)
        and _NEIGHBOURS.isdisjoint(types_of(thing, "@role"))
        and not _sums_up_listing(thing, things)
    ]
    names = [text_of(thing.get("name")) or "" for thing in products]
    if len(set(names)) <= 1 and trust_lone and not _any_of(things, _LISTINGS | _ARTICLES):
        return products
    if not products or names == [""]:
        return products
    pairs = list(zip(products, names, strict=True))
    about = [pair for pair in pairs if page.is_about(pair[1]) or _is_at(pair[0], page)]
    if not about:
        return []
    heading = words(page.name or "")
    best = min(about, key=lambda pair: (not _is_at(pair[0], page), len(words(pair[1]) ^ heading)))
    return [best[0], *(thing for thing, name in about if name == best[1] and thing is not best[0])]


def marked_up(page: ProductPage) -> list[Thing]:
    """The page's product in microdata or RDFa."""
    for syntax, sign in ((MICRODATA, "[itemprop]"), (RDFA, "[typeof]")):
        if not page.document.has(sign):
            continue
        things = marked_things(page.tree, syntax)
        own = own_things(things, page, trust_lone=False)
        if own or not any(map(is_product, things)):
            # Themes often close the product's scope before its offer, or never open it.
            loose = [t for t in things if not is_product(t) and offer_of(t).price]
            if len(loose) == 1 and not (own and products_of(own[0], page.url)[0].price):
                own = [*own, {"offers": loose}] if own or page.heading else own
        if own:
            return own
    return []


def _any_of(things: list[Thing], types: frozenset[str]) -> bool:
    return any(types_of(thing) & types for thing in things)


def _sums_up_listing(thing: Thing, things: list[Thing]) -> bool:
    """Categories pose as one product with a price range, for the sake of search results."""
    return (
        "sku" not in thing
        and any("aggregateoffer" in types_of(offer) for offer in things_in(thing.get("offers")))
        and _any_of(things, _LISTINGS | {"itemlist"})
    )


def _is_at(thing: Thing, page: ProductPage) -> bool:
    link = first(thing.get("url"))
    try:
        own, here = urlsplit(link if isinstance(link, str) else ""), urlsplit(page.url)
    except ValueError:
        return False
    return len(own.path) > 1 and own.path == here.path and own.query in here.query
