"""Where markup and the visible page disagree about the price."""

import re
from decimal import Decimal

from crawler.extraction.products.amounts import stated_amount
from crawler.extraction.products.open_graph import open_graph_product
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.visible_price import ShownPrice, struck_amounts
from crawler.product import Product

_LITTLE_DOUBT = 3
# From a deep discount to the highest rate of VAT.
_PLAUSIBLE_RATIOS = (Decimal("0.3"), Decimal("1.28"))


def is_undisputed(main: Product, page: ProductPage) -> bool:
    tag = page.meta.get("product:price:amount") or page.meta.get("og:price:amount")
    return not tag or stated_amount(tag, main.currency) in (None, main.price)


def settle_price(main: Product, page: ProductPage, shown: list[ShownPrice]) -> None:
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
