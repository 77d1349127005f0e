"""How a visit moves a listing on. It stays tied to the product that its URL first showed."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from urllib.parse import parse_qsl, unquote, urlsplit

from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.listings.read import Listing
from crawler.db.sql.columns import storable
from crawler.db.write.history import comparing, moves
from crawler.db.write.history.page import StoredPage
from crawler.product import Product
from crawler.urls import normalised

_CHOOSES = re.compile(r"=|^/")
"""Of a fragment, as in `#variant=7` and `#/2-size-m`, unlike `#reviews`."""
_FRAGMENT_PART = re.compile(r"(?<=[=/])[^&/]+")
_CHOICE = re.compile(r"var|sku|size|colou?r|attr|option|ean|gtin|^v$", re.IGNORECASE)
"""Of a parameter's name."""
_WORD = re.compile(r"\d+|[^\W\d]+")
_HOME_PATH = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?){0,2}/(index\.\w+)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Step:
    """A listing before and after a visit."""

    before: Listing
    after: Listing
    is_shops_doing: bool = False
    """Any difference in price or stock is a change at the shop, and not in our reading."""


def without_price(listing: Listing, why: NoPrice) -> Listing:
    return replace(listing, cause=why.cause.value, problem=storable(why.problem))


def after_page(listing: Listing, page: StoredPage, stale_after: float) -> Listing:
    """With the price of its product on the page where the visit ended, or why there is none."""
    if why := _why_unread(listing, page) or _why_not_ours(listing, page):
        return without_price(listing, why)
    position = _position(listing, page)
    if position is None:
        return without_price(replace(listing, is_replaced=True), _other_product(listing, page))
    product, checked_at = page.products[position], page.products_checked_at
    assert checked_at
    found = replace(
        listing,
        cause=None,
        problem=None,
        is_replaced=False,
        page_key=page.row["url_key"],
        position=position,
        has_variants=listing.has_variants or len(page.products) > 1,
        rules_hash=page.row["rules_hash"],
        name=product.name,
        sku=product.sku,
        gtin=product.gtin,
        price=product.price,
        currency=product.currency,
        availability=product.availability,
        checked_at=checked_at,
        stale_at=checked_at + timedelta(seconds=stale_after),
    )
    if product.price is not None:
        return found
    if comparing.lacks_price(product):
        return without_price(found, NoPrice(NoPriceCause.UNREADABLE, "its product has no price"))
    return without_price(found, NoPrice(NoPriceCause.SOLD_OUT, "it is sold out, with no price"))


def is_shops_doing(before: Listing, after: Listing, page: StoredPage) -> bool:
    """Whether a difference between the two is a change at the shop, and not in our reading."""
    if before.checked_at in (None, after.checked_at):
        return False
    if before.has_variants and comparing.is_sibling(_product(before), _product(after)):
        return False  # The watchlist now names another variant.
    return before.rules_hash == after.rules_hash or page.row["changed_at"] == after.checked_at


def _why_unread(listing: Listing, page: StoredPage) -> NoPrice | None:
    row = page.row
    if page.is_gone:
        return NoPrice(NoPriceCause.GONE, f"the page is gone: HTTP {row['status']}")
    if row["broken"]:
        return NoPrice(NoPriceCause.UNREADABLE, row["broken"])
    if page.products:
        return None
    if row["url_key"] in (listing.url_key, listing.page_key):
        return NoPrice(NoPriceCause.UNREADABLE, "no product or price was found on the page")
    return NoPrice(NoPriceCause.MOVED, f"it redirects to {row['url']}, where no product was found")


def _why_not_ours(listing: Listing, page: StoredPage) -> NoPrice | None:
    """Pages whose first product would be a guess, even with no earlier visit to compare with."""
    url, products = page.row["url"], page.products
    if listing.page_key is None and _is_home(url) and not _is_home(listing.url):
        return NoPrice(NoPriceCause.MOVED, f"it redirects to the home page, {url}")
    gtins, ours = {_plain_code(each.gtin) for each in products}, _plain_code(listing.our_gtin)
    lacks_ours = ours and len(products) > 1 and all(gtins) and ours not in gtins
    if lacks_ours and not _has_query(listing.url):
        problem = f"none of its {len(products)} variants has the GTIN {listing.our_gtin}"
        return NoPrice(NoPriceCause.OTHER_PRODUCT, problem)
    is_new_to_list = listing.page_key is None and page.row["is_list"] and len(products) > 1
    if is_new_to_list and _named_in_watchlist(listing, page) is None:
        problem = f"it lists {len(products)} products; give the row the GTIN, SKU or name of one"
        return NoPrice(NoPriceCause.AMBIGUOUS, problem)
    is_open = listing.page_key is None and len({each.price for each in products}) > 1
    if is_open and _unseen_choices(listing, page) and _named_in_watchlist(listing, page) is None:
        problem = "its variants differ in price, and the page does not say which one the URL means"
        return NoPrice(NoPriceCause.AMBIGUOUS, f"{problem}; give the row its GTIN or SKU")
    return None


def _unseen_choices(listing: Listing, page: StoredPage) -> list[str]:
    """Values in the listed URL that may pick a variant, and that never reached the page."""
    fragment = urlsplit(listing.url).fragment
    choices = _FRAGMENT_PART.findall(unquote(fragment)) if _CHOOSES.search(fragment) else []
    kept = {value for _, value in parse_qsl(urlsplit(page.row["url"]).query)}
    asked = parse_qsl(urlsplit(normalised(listing.url)).query)
    return choices + [value for name, value in asked if value not in kept and _CHOICE.search(name)]


def _is_home(url: str) -> bool:
    """Also that of one country or language, such as `/de/`."""
    return bool(_HOME_PATH.fullmatch(urlsplit(url).path or "/")) and not _has_query(url)


def _has_query(url: str) -> bool:
    """Tracking aside. It may select a product or a variant."""
    return "?" in normalised(url)


def _position(listing: Listing, page: StoredPage) -> int | None:
    if (named := _named_in_watchlist(listing, page)) is not None:
        return named
    if listing.page_key is None:
        return 0
    is_same_page = listing.page_key == page.row["url_key"]
    if is_same_page and moves.is_move(listing.rules_hash, page.row["rules_hash"]):
        return _position_after_move(listing, page.products)
    pairs = comparing.pair_up([_product(listing)], page.products, is_list=page.row["is_list"])
    for position, (old, new) in enumerate(pairs):
        if old and new and _is_same(listing, new, is_same_page=is_same_page):
            return position
    # New rules may read other names and codes from the same product.
    is_reread = is_same_page and listing.rules_hash != page.row["rules_hash"]
    is_in_doubt = listing.is_replaced or listing.has_variants
    return 0 if is_reread and not is_in_doubt and not _is_replaced_now(page) else None


def _position_after_move(listing: Listing, products: list[Product]) -> int | None:
    """A page may show only one of the variants that the catalogue has, and not the listed one."""
    tied = _product(listing)
    if listing.is_replaced or listing.has_variants:
        same = [n for n, each in enumerate(products) if _is_same(listing, each, is_same_page=True)]
        if len(same) == 1:
            return same[0]
    if listing.is_replaced:
        return None
    if not listing.has_variants:
        if any(_CHOICE.search(name) for name, _ in parse_qsl(urlsplit(listing.url).query)):
            return 0 if products else None  # The page may have shown another than the URL's.
        return next(iter(moves.places_before([tied], products)), None)
    return moves.place_of_variant(tied, products, was_first=listing.position == 0)


def _is_replaced_now(page: StoredPage) -> bool:
    return bool(page.row["changed_at"] == page.products_checked_at)


def _named_in_watchlist(listing: Listing, page: StoredPage) -> int | None:
    """By our GTIN, the listed URL, or our code unless the page's URL may pick a variant."""
    if len(variants := page.products) == 1:
        return None
    is_list = page.row["is_list"]
    our_code = None if _has_query(page.row["url"]) and not is_list else listing.product
    codes = [listing.our_gtin, *_unseen_choices(listing, page), our_code]
    known_as = [(p.sku, p.gtin, p.name if is_list else None) for p in variants]
    for code in filter(None, map(_plain_code, codes)):
        named = [n for n, own in enumerate(known_as) if code in map(_plain_code, own)]
        if len(named) == 1:
            return named[0]
    return None


def _plain_code(code: str | None) -> str | None:
    """A GTIN is the same with 12, 13 or 14 digits."""
    if code and code.isdigit() and len(code) > 8:
        return code.lstrip("0")
    return code and code.casefold()


def _is_same(listing: Listing, new: Product, *, is_same_page: bool) -> bool:
    """Stricter than a page's history, since the price is passed off as our product's."""
    if listing.gtin and new.gtin:
        return _plain_code(listing.gtin) == _plain_code(new.gtin)
    if listing.sku and new.sku:
        return listing.sku == new.sku or (listing.name == new.name and not listing.has_variants)
    if listing.has_variants or not is_same_page:
        return listing.name == new.name
    return listing.name == new.name or _is_renamed(listing, new)


def _is_renamed(old: Listing, new: Product) -> bool:
    """With no code to go by, a new name beside a new price may be an accessory or another size."""
    if not (old.name and new.name):
        return True
    before, after = (set(_WORD.findall(name.casefold())) for name in (old.name, new.name))
    if before == after:
        return True
    has_other_numbers = any(map(str.isdigit, before - after))
    return old.price == new.price and not (has_other_numbers or before.isdisjoint(after))


def _other_product(listing: Listing, page: StoredPage) -> NoPrice:
    now, was = _label(page.products[0]), _label(_product(listing))
    where = (
        "it" if page.row["url_key"] == listing.url_key else f"it leads to {page.row['url']}, which"
    )
    return NoPrice(
        NoPriceCause.OTHER_PRODUCT,
        f"{where} now sells {now}, not {was}; if that is yours, remove the URL and list it anew",
    )


def _product(listing: Listing) -> Product:
    return Product(
        name=listing.name,
        sku=listing.sku,
        gtin=listing.gtin,
        price=listing.price,
        currency=listing.currency,
        availability=listing.availability,
    )


def _label(product: Product) -> str:
    name, code = (product.name or "a product")[:100], product.sku or product.gtin
    return f"{name} ({code[:40]})" if code else name
