"""The price events of products that are in no watchlist, from the changes that a visit found."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from sqlalchemy import Connection, func, select

from crawler.db.events.event import EventOffer, PriceEvent, changes_at_the_shop
from crawler.db.models import ChangeRow, ListingRow, ProductRow
from crawler.db.sql.statements import chunks
from crawler.db.write.history.comparing import Difference, ProductChanges
from crawler.product import FROM_CATALOGUE, Product


def events_of_products(
    connection: Connection, visits: Sequence[ProductChanges]
) -> Iterator[PriceEvent]:
    """The changes have been stored. A listed product is left to its listing."""
    listed = _listed(connection, sorted({visit.url_key for visit in visits}))
    for visit in visits:
        for product, changed in _by_product(visit.differences):
            known_by = (product.sku, product.gtin, product.name)
            is_listed = not listed[visit.url_key].isdisjoint({None, known_by})
            if not (is_listed or _may_be_another(product, changed)):
                yield from _events(connection, visit, product, changed)


def _events(
    connection: Connection, visit: ProductChanges, product: Product, old: dict[str, str | None]
) -> Iterator[PriceEvent]:
    old_price = product.price
    if "price" in old:
        old_price = Decimal(old["price"]) if old["price"] else None
    offer = EventOffer(
        url=visit.url,
        domain=visit.domain,
        name=product.name,
        sku=product.sku,
        price=product.price,
        old_price=old_price,
        currency=product.currency,
        availability=product.availability,
        at=visit.at,
    )
    low = None
    if old_price and product.price and product.price < old_price:
        low = min([old_price, *_earlier_prices(connection, visit, product)])
    return changes_at_the_shop(offer, old.get("availability"), low)


def _by_product(found: Sequence[Difference]) -> Iterator[tuple[Product, dict[str, str | None]]]:
    """Each product, with the old value of each field that has changed."""
    products: dict[int, tuple[Product, dict[str, str | None]]] = {}
    for each in found:
        if each.product:
            products.setdefault(id(each.product), (each.product, {}))[1][each.field] = each.old
    return iter(products.values())


def _may_be_another(product: Product, changed: dict[str, str | None]) -> bool:
    is_renamed = "name" in changed and not (product.sku or product.gtin)
    return is_renamed or "sku" in changed or "gtin" in changed


def _listed(
    connection: Connection, keys: Sequence[str]
) -> dict[str, set[tuple[str | None, ...] | None]]:
    """By page: the codes and name of each listed variant, and None for a page's only product."""
    row = ListingRow
    query = select(row.page_key, row.is_watched, row.has_variants, row.sku, row.gtin, row.name)
    found: defaultdict[str, set[tuple[str | None, ...] | None]] = defaultdict(set)
    for some in chunks(keys):
        for each in connection.execute(query.where(row.page_key.in_(some))):
            if each.is_watched:
                known_by = (each.sku, each.gtin, each.name)
                found[each.page_key].add(known_by if each.has_variants else None)
    return found


def _earlier_prices(
    connection: Connection, visit: ProductChanges, product: Product
) -> Iterator[Decimal]:
    query = select(ChangeRow.old, ChangeRow.new, ChangeRow.at).filter_by(
        url_key=visit.url_key, field="price", currency=product.currency
    )
    # A catalogue and a page may give one product different SKUs.
    is_catalogued = func.coalesce(ChangeRow.price_source, "") == FROM_CATALOGUE
    is_across_move = ~is_catalogued if product.price_source == FROM_CATALOGUE else is_catalogued
    siblings = select(ProductRow.sku).filter_by(url_key=visit.url_key)
    is_of_no_sibling = ~siblings.where(ProductRow.sku == ChangeRow.sku).exists()
    query = query.where((ChangeRow.sku == product.sku) | (is_across_move & is_of_no_sibling))
    if visit.is_list and not product.sku:
        known_by = {"gtin": product.gtin} if product.gtin else {"name": product.name}
        query = query.filter_by(**known_by)
    for old, new, at in connection.execute(query):
        if at < visit.at:
            yield from map(Decimal, filter(None, (old, new)))
