"""Asks each source in turn, the most reliable first, and settles where they disagree."""

import re
from dataclasses import replace
from decimal import Decimal
from urllib.parse import urlsplit

from crawler.extraction.document import Document
from crawler.extraction.products import schema_org, visible_sku
from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.cards import has_buy_control, may_sell
from crawler.extraction.products.json_ld import json_ld_things
from crawler.extraction.products.microdata import MICRODATA, RDFA, marked_things
from crawler.extraction.products.money import stated_amount
from crawler.extraction.products.open_graph import declares_product, open_graph_product
from crawler.extraction.products.page import ProductPage, words
from crawler.extraction.products.state import state_product
from crawler.extraction.products.values import Thing, first, sku_of, text_of, things_in, types_of
from crawler.extraction.products.visible_price import ShownPrice, shown_prices, struck_amounts
from crawler.product import Product

_STOCK_TAGS = ":is([class*=stock i], [class*=availab i], [id*=availab i])"
_NEAR = 3
_LITTLE_DOUBT = 3
# From a deep discount to the highest rate of VAT.
_PLAUSIBLE_RATIOS = (Decimal("0.3"), Decimal("1.28"))
_NEIGHBOURS = frozenset({"isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "item",
                         "itemlistelement", "itemreviewed", "hasvariant"})  # fmt: skip
_LISTINGS = frozenset({"collectionpage", "searchresultspage"})
_ARTICLES = frozenset({"article", "newsarticle", "blogposting"})


def find_products(document: Document, url: str) -> list[Product]:
    page = ProductPage(document, url)
    things = own_things(json_ld_things(page.tree), page, trust_lone=True)
    main, *variants = _merged(things, url)
    if main.name and main.price and main.currency and main.sku and _is_undisputed(main, page):
        return _with_shared_code([main, *variants], things, page)
    if not (things or may_sell(document) or declares_product(page.meta)):
        return []
    if marked := marked_up(page):
        things += marked
        main, *variants = _merged(things, url)
    shown = shown_prices(page)
    _settle_price(main, page, shown)
    identified = bool(main.sku or main.gtin)
    if not (main.price or (things and identified)):
        if not (things or declares_product(page.meta) or _looks_like_product(page, shown)):
            return []
        if not shown and not state_product(page).price:
            return []
    _complete(main, page, things, shown)
    return [main, *variants]


def _with_shared_code(
    products: list[Product], things: list[Thing], page: ProductPage
) -> list[Product]:
    """Variants declared one by one have no parent, though the page may show its code."""
    if len(things) > 1 and len(products) > 1 and (code := visible_sku.labelled_sku(page)):
        return schema_org.led_by(replace(products[0], sku=code, gtin=None, fields={}), products)
    return products


def _merged(things: list[Thing], url: str) -> list[Product]:
    products: list[Product] = []
    for thing in things[: schema_org.MAX_VARIANTS]:
        first, *rest = schema_org.products_of(thing, url)
        if not products or (not products[0].price and rest):
            first.fill_from(products[0] if products else first)
            products = [first, *rest]
        elif "@role" not in thing and _is_sibling(first, products[0]):
            known = {product.sku for product in products}
            products += [each for each in (first, *rest) if each.sku not in known]
        else:
            products[0].fill_from(first)
    return products or [Product()]


def _is_sibling(one: Product, other: Product) -> bool:
    return bool(one.price and one.sku and other.price and other.sku and one.sku != other.sku)


def _looks_like_product(page: ProductPage, shown: list[ShownPrice]) -> bool:
    if not page.heading:
        return False
    if not shown:
        return has_buy_control(page, _NEAR)
    if has_buy_control(page, shown[0].steps + 2):
        return True
    is_article = page.meta.get("og:type") == "article"
    return not is_article and shown[0].steps <= _NEAR and bool(visible_sku.labelled_sku(page))


def _complete(
    main: Product, page: ProductPage, things: list[Thing], shown: list[ShownPrice]
) -> None:
    main.name = main.name or page.name
    if shown and not main.price:
        main.price, main.currency = shown[0].amount, shown[0].currency or main.currency
    if not main.currency:
        main.currency = next((each.currency for each in shown if each.amount == main.price), None)
    main.sku = main.sku or visible_sku.labelled_sku(page) or _stated(things, "productid")
    main.fill_from(open_graph_product(page.meta))
    if not (main.price and main.sku):
        main.fill_from(state_product(page))
    main.sku = main.sku or visible_sku.likely_sku(page) or _stated(things, "mpn")
    main.sku = main.sku or visible_sku.id_in_address(page) or visible_sku.form_id(page)
    main.gtin = main.gtin or visible_sku.labelled_gtin(page)
    main.availability = main.availability or _shown_availability(page)


def _stated(things: list[Thing], key: str) -> str | None:
    return next(filter(None, (sku_of(thing.get(key)) for thing in things)), None)


def _shown_availability(page: ProductPage) -> str | None:
    nodes = page.tree.css(_STOCK_TAGS)[:20]
    texts = (node.text().strip() for node in nodes if page.route_to(node))
    stated = {availability_of(text) for text in texts if len(text) < 80} - {None}
    # Templates carry both messages and show one by script.
    return stated.pop() if len(stated) == 1 else None


def _is_undisputed(main: Product, page: ProductPage) -> bool:
    tag = page.meta.get("product:price:amount") or page.meta.get("og:price:amount")
    return not tag or stated_amount(tag, main.currency) in (None, main.price)


def _settle_price(main: Product, page: ProductPage, shown: list[ShownPrice]) -> None:
    """Choose where markup and the visible page disagree about the price."""
    tagged = open_graph_product(page.meta)
    stated = [price for price in (main.price, tagged.price) if price]
    main.currency = main.currency or tagged.currency
    main.price = next(iter(stated), None)
    if not (main.price and shown) or (best := shown[0]).amount == main.price:
        return
    if best.currency and main.currency and best.currency != main.currency:
        return
    if (
        best.amount in stated
        # "1.299" in markup that was filled in for people, or a price in cents.
        or best.amount in (main.price * 1000, main.price / 100)
        or (best.amount < main.price and main.price in struck_amounts(best))
        or _is_shown_instead(best, main.price, page)
    ):
        main.price = best.amount


def _is_shown_instead(best: ShownPrice, stated: Decimal, page: ProductPage) -> bool:
    """Markup that leaves out tax or a discount states a price that no visitor sees."""
    low, high = _PLAUSIBLE_RATIOS
    if best.doubt > _LITTLE_DOUBT or not low <= best.amount / stated <= high:
        return False
    whole, _, cents = f"{stated:,.2f}".partition(".")
    pattern = whole.replace(",", r"\D?") + ("" if cents == "00" else rf"\D{{0,3}}{cents[0]}")
    return not re.search(rf"(?<!\d){pattern}", page.document.text)


def own_things(things: list[Thing], page: ProductPage, *, trust_lone: bool) -> list[Thing]:
    """Several when themes and plug-ins each describe the product, or its variants."""
    products = [
        thing
        for thing in things
        if schema_org.is_product(thing)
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
        if own or not any(map(schema_org.is_product, things)):
            # Themes often close the product's scope before its offer, or never open it.
            loose = [
                t for t in things if not schema_org.is_product(t) and schema_org.offer_of(t).price
            ]
            if len(loose) == 1 and not (own and schema_org.products_of(own[0], page.url)[0].price):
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
