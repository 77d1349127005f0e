"""Gathers what every source says of a page's product, and makes its rows."""

from dataclasses import replace

from crawler.currencies import currencies_of, rounded
from crawler.extraction.document import Document
from crawler.extraction.products.availability import UNAVAILABLE
from crawler.extraction.products.candidates import Item, Qualifier, Source
from crawler.extraction.products.markup.json_ld import json_ld_things
from crawler.extraction.products.markup.microdata import MICRODATA, RDFA
from crawler.extraction.products.markup.open_graph import declares_product, open_graph_item
from crawler.extraction.products.markup.ownership import own_marked_things, own_things
from crawler.extraction.products.markup.schema_org import Description
from crawler.extraction.products.markup.state import state_currency, state_item
from crawler.extraction.products.markup.variations import selected_variations
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.ranking import Price, Ranking
from crawler.extraction.products.selling import is_plainly_offered, may_sell, says_no_product, sells
from crawler.extraction.products.values import Thing, sku_of
from crawler.extraction.products.variants import in_order, name_variants, selected_candidates
from crawler.extraction.products.visible import codes
from crawler.extraction.products.visible.prices import shown_prices
from crawler.extraction.products.visible.stock import ShownStock, may_be_sold_out, shown_stock
from crawler.product import Product

_GLANCE = 12
"""The pieces of text after the heading that are read first."""
_ROOM_FOR_LABELS = 7
_STOCK_SIGNS = "button, input, [class*=stock], [class*=btn], [class*=button]"


def find_products(document: Document, url: str) -> list[Product]:
    """The page's own product first, then its other variants."""
    return products_on(ProductPage(document, url))


def products_on(page: ProductPage) -> list[Product]:
    document, url = page.document, page.url
    declared = json_ld_things(page.tree)
    things = own_things(declared, page, trust_lone=True)
    if not (things or may_sell(document) or declares_product(page.meta)):
        return []
    description = Description()
    description.add(things, Source.JSON_LD, page.market)
    for syntax in (MICRODATA, RDFA):
        marked = own_marked_things(page, syntax)
        description.add(marked, syntax.source, page.market)
        things += marked
    main = description.main
    if description.variants:
        main.product.fill_from(open_graph_item(page.meta).product)
        return _variants(description, page)
    is_identified = bool(main.product.sku or main.product.gtin)
    is_denied = not (main.candidates or is_identified) and says_no_product(page)
    if is_denied and not is_plainly_offered(page, shown_prices(page), shown_stock(page)):
        return []
    main.absorb(open_graph_item(page.meta))
    main.candidates = selected_candidates(main.candidates, url)
    if (selected := selected_variations(page)) is not None:
        return [_variation(main, selected, page, things)]
    if product := _confirmed_at_a_glance(main, page):
        return [product]
    shown = shown_prices(page)
    ranking = Ranking(shown, page.market)
    if is_identified or main.candidates or (things and ranking.best_shown([])):
        return [_single(main, page, ranking, shown_stock(page), things)]
    is_hinted = shown or declares_product(page.meta) or "SKU" in document.text
    if not (is_hinted or page.tree.tags("button")):
        return []
    if not sells(page, declared, shown, stock := shown_stock(page)):
        return []
    product = _single(main, page, ranking, stock, things)
    # Many shops take the price away from what has sold out.
    is_known = product.price or (product.sku and (shown or product.availability))
    return [product] if is_known or (stock.is_sold_out and page.heading) else []


def _confirmed_at_a_glance(item: Item, page: ProductPage) -> Product | None:
    """Complete markup whose price stands right by the heading needs no more of the page read."""
    product = item.product
    if product.availability:
        is_stock_settled = product.availability not in UNAVAILABLE
    else:
        is_stock_settled = not page.document.has(_STOCK_SIGNS)
    is_one_price = len({each.amount for each in item.candidates}) == 1
    if not (product.name and product.sku and is_stock_settled and is_one_price and page.heading):
        return None
    top = page.top(_GLANCE)
    price = Ranking(shown_prices(top), page.market).choose(item.candidates)
    if not price or price.source is Source.VISIBLE or price.piece is None:
        return None
    if price.piece > top.layout.heading.stop + _GLANCE - _ROOM_FOR_LABELS:
        return None
    if not product.availability or may_be_sold_out(top):
        stock = shown_stock(top)
        is_shown_on_sale = stock.can_buy and product.availability
        if not is_shown_on_sale and (stock != ShownStock() or page.document.has(_STOCK_SIGNS)):
            return None
    product.availability = price.availability or product.availability
    if not product.availability:
        product.fill_from(state_item(page).product)
    product.gtin = product.gtin or codes.labelled_gtin(page)
    page.weighed.append((product, item.candidates, True))
    _set_price(product, price, page)
    return product


def _single(
    item: Item, page: ProductPage, ranking: Ranking, stock: ShownStock, things: list[Thing]
) -> Product:
    product = item.product
    product.name = product.name or page.name
    price = ranking.choose(stated := item.candidates)
    product.sku = product.sku or codes.labelled_sku(page) or _stated(things, "productid")
    product.sku = product.sku or codes.platform_code(page)
    product.gtin = product.gtin or codes.labelled_gtin(page)
    product.availability = stock.availability(
        (price and price.availability) or product.availability
    )
    if not (price and product.sku and product.availability):
        state = state_item(page)
        product.fill_from(state.product)
        price = price or ranking.choose(stated := [*stated, *state.candidates])
    product.sku = product.sku or codes.likely_sku(page) or _stated(things, "mpn")
    product.sku = product.sku or codes.id_in_address(page) or codes.canonical_code(page)
    # Last, as a form may go when its product sells out.
    product.sku = product.sku or codes.form_id(page)
    page.weighed.append((product, stated, True))
    _set_price(product, price, page)
    return product


def _variation(
    main: Item, selected: list[Product], page: ProductPage, things: list[Thing]
) -> Product:
    """The low end of the range is another variation's price, so in doubt there is none."""
    is_range = any(Qualifier.RANGE_START in each.qualifiers for each in main.candidates)
    product = _single(
        main, page, Ranking(shown_prices(page), page.market), shown_stock(page), things
    )
    if len({each.price for each in selected}) == 1:
        own = selected[0]
        if len(selected) == 1:
            product.sku, product.availability = own.sku or product.sku, own.availability
        is_reduced = own.price and own.regular_price and own.regular_price > own.price
        product.price = own.price and rounded(own.price, product.currency)
        product.price_source = Source.SCRIPT.value if own.price else None
        product.regular_price = own.regular_price if is_reduced else None
    elif is_range or selected:
        product.price = product.regular_price = product.price_source = None
    return product


def _variants(description: Description, page: ProductPage) -> list[Product]:
    """What the page shows applies only to the variant that it shows."""
    common = description.main
    ranking = Ranking(shown_prices(page), page.market)
    variants, showing = in_order(description, page, ranking)
    names = {each.product.name for each in variants}
    name = common.product.name or (names.pop() if len(names) == 1 else None) or page.name
    name_variants(variants, name, page)
    unseen = Ranking([], page.market)
    for variant in variants:
        product = variant.product
        is_shown = any(each is variant for each in showing)
        price = (ranking if is_shown else unseen).choose(variant.candidates)
        product.availability = (price and price.availability) or product.availability
        is_only_word = variant is variants[0] and not product.availability
        if is_shown and (len(showing) == 1 or is_only_word):
            product.availability = shown_stock(page).availability(product.availability)
        product.fill_from(replace(common.product, sku=None, gtin=None, availability=None))
        page.weighed.append((product, variant.candidates, is_shown))
        _set_price(product, price, page)
    rows = [each.product for each in variants]
    code = None if description.has_parent else codes.labelled_sku(page)
    if code and code not in description.variants:
        # Sizes declared one by one have no parent, though the page shows the code that they share.
        parent = replace(rows[0], name=name, sku=code, gtin=None, fields={})
        is_one_of_several = len(showing) != 1 and (not showing or variants[0] in showing)
        rows.insert(0 if is_one_of_several else 1, parent)
    return rows


def _set_price(product: Product, price: Price | None, page: ProductPage) -> None:
    if not price:
        return
    currency = price.currency
    if not currency or price.source is Source.VISIBLE:
        # A code that the page states says more of whose dollar it is than its language does.
        meant = currencies_of(price.sign, page.market) if price.sign else None
        stated = product.currency or (None if currency else state_currency(page))
        if stated and (meant is None or stated in meant):
            currency = stated
    product.price = price.amount
    product.currency = currency
    product.regular_price = price.regular
    product.price_source = price.source.value


def _stated(things: list[Thing], key: str) -> str | None:
    return next(filter(None, (sku_of(thing.get(key)) for thing in things)), None)
