"""Which of the things in a page's markup describe the page's own product."""

from urllib.parse import urlsplit

from crawler.extraction.products.markup.microdata import Syntax, marked_things
from crawler.extraction.products.page import ProductPage, words
from crawler.extraction.products.values import Thing, first, text_of, things_in, types_of

LISTINGS = frozenset({"collectionpage", "searchresultspage"})
ARTICLES = frozenset({"article", "newsarticle", "blogposting"})
_PRODUCT_TYPES = frozenset({"product", "productgroup", "productmodel", "individualproduct",
                            "someproducts", "vehicle", "car", "motorcycle"})  # fmt: skip
_PRODUCT_IF_OFFERED = frozenset({"book", "videogame", "musicalbum", "movie", "drug"})
_NEIGHBOURS = frozenset({"isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "item",
                         "itemlistelement", "itemreviewed", "hasvariant"})  # fmt: skip
_MAX_LINKS = 2000


def own_things(things: list[Thing], page: ProductPage, *, trust_lone: bool) -> list[Thing]:
    """Several when themes and plug-ins each describe the product, or its variants."""
    products = [
        thing
        for thing in things
        if _is_product(thing)
        and _NEIGHBOURS.isdisjoint(types_of(thing, "@role"))
        and not _sums_up_listing(thing, things)
    ]
    names = [text_of(thing.get("name")) or "" for thing in products]
    if not products or names == [""]:
        return products
    is_lone = len(products) == 1 or len(_with_kin(products[0], products)) == len(products)
    is_trusted = is_lone and trust_lone and not has_any(things, LISTINGS | ARTICLES)
    if is_trusted and not _is_card(names[0], page):
        return products
    pairs = zip(products, names, strict=True)
    about = [pair for pair in pairs if page.is_about(pair[1]) or _is_at(pair[0], page)]
    if not about:
        return []
    heading = words(page.name or "")
    best, _ = min(
        about, key=lambda pair: (not _is_at(pair[0], page), len(words(pair[1]) ^ heading), pair[1])
    )
    return _with_kin(best, products)


def own_marked_things(page: ProductPage, syntax: Syntax) -> list[Thing]:
    """The page's product in microdata or RDFa."""
    if not page.document.has(syntax.sign):
        return []
    things = marked_things(page, syntax)
    own = own_things(things, page, trust_lone=False)
    if own or not any(map(_is_product, things)):
        # Themes often close the product's scope before its offer, or never open it.
        loose = [thing for thing in things if not _is_product(thing) and _is_priced(thing)]
        is_offered = own and any(map(_is_priced, [own[0], *things_in(own[0].get("offers"))]))
        if len(loose) == 1 and not is_offered and (own or page.heading):
            return [*own, {"offers": loose}]
    return own


def has_any(things: list[Thing], types: frozenset[str]) -> bool:
    return any(types_of(thing) & types for thing in things)


def _is_product(thing: Thing) -> bool:
    types = types_of(thing)
    return bool(types & _PRODUCT_TYPES or ("offers" in thing and types & _PRODUCT_IF_OFFERED))


def _is_priced(thing: Thing) -> bool:
    return bool(thing.get("price") or thing.get("lowprice"))


def _is_card(name: str, page: ProductPage) -> bool:
    """Whether a name is unlike the page's, and is the text of a link."""
    if not name or name in (page.document.title or "") or page.is_about(name):
        return False
    if not words(name).isdisjoint(words(page.name or "")) or name not in page.document.text:
        return False
    return any(name in link.text() for link in page.tree.tags("a")[:_MAX_LINKS])


def _with_kin(thing: Thing, products: list[Thing]) -> list[Thing]:
    """The thing, then those of the same name or product group."""
    own = _family_of(thing)
    return [thing, *(each for each in products if each is not thing and own & _family_of(each))]


def _family_of(thing: Thing) -> set[str | None]:
    stated = thing.get("isvariantof")
    group = thing if "productgroup" in types_of(thing) else next(iter(things_in(stated)), {})
    keys = (
        *map(group.get, ("productgroupid", "@id", "name")),
        stated,
        thing.get("inproductgroupwithid"),
    )
    return {*filter(None, map(text_of, keys)), text_of(thing.get("name"))}


def _sums_up_listing(thing: Thing, things: list[Thing]) -> bool:
    """Categories pose as one product with a price range, for the sake of search results."""
    return (
        "sku" not in thing
        and any("aggregateoffer" in types_of(offer) for offer in things_in(thing.get("offers")))
        and has_any(things, LISTINGS | {"itemlist"})
    )


def _is_at(thing: Thing, page: ProductPage) -> bool:
    link = first(thing.get("url"))
    try:
        own, here = urlsplit(link if isinstance(link, str) else ""), urlsplit(page.url)
    except ValueError:
        return False
    return len(own.path) > 1 and own.path == here.path and own.query in here.query
