"""The prices in a schema.org offer, each with what the markup says that it is for."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from crawler.currencies import Market, currency_code, decimals_of
from crawler.extraction.products.availability import UNAVAILABLE, availability_of
from crawler.extraction.products.candidates import Candidate, Qualifier, Source
from crawler.extraction.products.money import is_ambiguous, stated_amount
from crawler.extraction.products.values import Thing, first, text_of, things_in, types_of
from crawler.extraction.products.visible.wording import qualifiers_named

_TERMS = {
    term: qualifier
    for qualifier, terms in {
        Qualifier.STRUCK: "listprice strikethroughprice",
        Qualifier.FORMER: "msrp srp minimumadvertisedprice invoiceprice",
        Qualifier.REGULAR: "regularprice",
        Qualifier.DELIVERY: "deliverychargespecification",
        Qualifier.EXTRA: "paymentchargespecification activationfee cleaningfee distancefee",
        Qualifier.INSTALMENT: "installment downpayment leaseout",
        Qualifier.SUBSCRIPTION: "subscription",
        Qualifier.USED: "usedcondition refurbishedcondition damagedcondition used refurbished",
    }.items()
    for term in terms.split()
}
_TERM_KEYS = ("@type", "pricetype", "pricecomponenttype", "itemcondition", "businessfunction")
# UN/CEFACT's unit codes.
_PIECES = frozenset({"", "c62", "h87", "ea", "pce", "nar", "piece", "item", "unit", "each", "pcs",
                     "set", "pr", "pk", "pack"})  # fmt: skip
_PERIODS = frozenset({"mon", "wee", "ann", "day", "month", "week", "year"})
_SOLD_BY = frozenset({"mtr", "mtk", "m", "m2", "m²", "fot", "ftk", "yrd"})
_ANYONE = frozenset({"enduser", "consumer", "public"})
_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d")
_MAX_PRICES = 20


def candidates_of(offer: Thing, source: Source, market: Market) -> list[Candidate]:
    """Of an offer, or of a product that states a price itself."""
    specifications = things_in(offer.get("pricespecification"))[:_MAX_PRICES]
    if not (specifications or offer.keys() & {"price", "lowprice", "minprice"}):
        return []
    availability = availability_of(first(offer.get("availability")))
    shared = _qualifiers_of(offer)
    found: list[Candidate] = []
    for holder in (offer, *specifications):
        stated = (each.get("pricecurrency") or each.get("currency") for each in (holder, offer))
        currency = next(filter(None, map(currency_code, map(first, stated))), None)
        qualifiers = shared if holder is offer else shared | _qualifiers_of(holder)
        name = text_of(holder.get("name")) if "sku" not in holder else None
        hints = qualifiers_named(name) if name and "offers" not in holder else Qualifier.NONE
        found += [
            Candidate(
                amount,
                currency or currency_code(value),
                source,
                qualifiers | more,
                hints & ~(Qualifier.CURRENT | Qualifier.REGULAR | Qualifier.PACK),
                availability=availability,
            )
            for value, amount, more in _amounts(holder, currency, market)
        ]
    return found


def _amounts(
    holder: Thing, currency: str | None, market: Market
) -> Iterator[tuple[object, Decimal, Qualifier]]:
    for key in ("price", "lowprice", "minprice"):
        held = holder.get(key)
        qualifier = Qualifier.NONE if key == "price" else Qualifier.RANGE_START
        values = map(first, held[:_MAX_PRICES] if isinstance(held, list) else [held])
        amounts = [
            (value, amount) for value in values if (amount := stated_amount(value, currency))
        ]
        for value, amount in amounts:
            if is_ambiguous(value) and market.decimal_mark == "," and decimals_of(currency) == 2:
                yield value, amount, qualifier | Qualifier.AMBIGUOUS
                yield value, Decimal(int(amount * 1000)), qualifier | Qualifier.AMBIGUOUS
            else:
                yield value, amount, qualifier
        if amounts:
            return


def _qualifiers_of(holder: Thing) -> Qualifier:
    found = _validity(holder)
    for key in holder.keys() & _TERM_KEYS:
        for term in types_of(holder, key) & _TERMS.keys():
            found |= _TERMS[term]
    if availability_of(first(holder.get("availability"))) in UNAVAILABLE:
        found |= Qualifier.SOLD_OUT
    customers = types_of(holder, "eligiblecustomertype")
    if holder.get("validformembertier") or (customers and customers.isdisjoint(_ANYONE)):
        found |= Qualifier.MEMBER
    if holder.get("billingduration"):
        found |= Qualifier.INSTALMENT
    if str(first(holder.get("valueaddedtaxincluded"))).lower().endswith("false"):
        found |= Qualifier.BEFORE_TAX
    for quantity in things_in(holder.get("eligiblequantity")):
        if (stated_amount(first(quantity.get("minvalue") or quantity.get("value"))) or 0) > 1:
            found |= Qualifier.MINIMUM_ORDER
    for quantity in things_in(holder.get("referencequantity")) or [holder]:
        unit = (text_of(quantity.get("unitcode") or quantity.get("unittext")) or "").lower()
        if unit in _PERIODS:
            found |= Qualifier.INSTALMENT
        elif unit not in _PIECES:
            is_sold_by = unit in _SOLD_BY or qualifiers_named(f"per {unit}") == Qualifier.PER_PIECE
            found |= Qualifier.PER_PIECE if is_sold_by else Qualifier.PER_MEASURE
    return found


def _validity(holder: Thing) -> Qualifier:
    """A day counts while it is that day anywhere, as the shop's time zone is not known."""
    end = _day(holder.get("pricevaliduntil") or holder.get("validthrough"))
    start = _day(holder.get("validfrom"))
    if end and end < f"{datetime.now(UTC) - timedelta(hours=12):%Y-%m-%d}":
        return Qualifier.EXPIRED
    if start and start > f"{datetime.now(UTC) + timedelta(hours=14):%Y-%m-%d}":
        return Qualifier.NOT_YET_VALID
    return Qualifier.NONE


def _day(value: object) -> str | None:
    stated = first(value)
    found = _DATE.match(stated) if isinstance(stated, str) else None
    return found[0] if found else None
