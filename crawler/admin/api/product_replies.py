"""What clients get of products, listings and evidence. Prices are decimal strings."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Generic, Self

from pydantic import BaseModel, Field, PlainSerializer

from crawler.admin.api.replies import Change, Item
from crawler.db.listings import coverage, read
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.read.products.listed_history import ListedPrice
from crawler.db.sql.statements import AnyRow
from crawler.monitoring import comparison

# Pydantic's own would write 1E+3.
Amount = Annotated[Decimal, PlainSerializer(lambda amount: f"{amount:f}", return_type=str)]


class Slice(BaseModel, Generic[Item]):
    """Part of a list."""

    items: list[Item]
    total: int = Field(description="With `only=dearer` and over 500, an upper bound")
    next_offset: int | None = Field(description="`offset` for the next part; null on the last")


class _Priced(BaseModel):
    url: str
    domain: str
    name: str | None
    sku: str | None
    gtin: str | None
    price: Amount | None = Field(description="Null unless it is current")
    last_price: Amount | None = Field(description="As of `checked_at`, however long ago")
    currency: str | None
    availability: str | None = Field(description="Null unless it is current")
    checked_at: datetime | None
    cause: NoPriceCause | None = Field(description="Why there is no current price")
    problem: str | None = Field(description="The same in words")


def _priced(row: read.Listing | AnyRow, why: NoPrice | None) -> dict[str, object]:
    same = ("url", "domain", "name", "sku", "gtin", "currency", "checked_at")
    is_stock_current = not why or why.cause is NoPriceCause.SOLD_OUT
    return {name: getattr(row, name) for name in same} | {
        "price": None if why else row.price,
        "last_price": row.price,
        "availability": row.availability if is_stock_current else None,
        "cause": why and why.cause,
        "problem": why and why.problem,
    }


class Listing(_Priced):
    """A listed URL of one product."""

    id: int
    product: str
    is_watched: bool
    line: int | None = Field(description="Its row in the watchlist; null if it was added here")

    @classmethod
    def of(cls, listing: read.Listing, now: datetime, **more: object) -> Self:
        own = {name: getattr(listing, name) for name in ("id", "product", "is_watched", "line")}
        return cls.model_validate(_priced(listing, listing.no_price(now)) | own | more)


class Offer(Listing):
    """A listing beside our price."""

    left_out: comparison.LeftOut | None = Field(description="Why it cannot be the cheapest")
    columns: dict[str, str] = Field(description="The watchlist's other cells")


class Product(BaseModel):
    """A product that has listings, compared as by `report`."""

    product: str
    our_price: Amount | None = None
    target_price: Amount | None = None
    currency: str | None = None
    lowest_price: Amount | None = Field(
        default=None, description="Current, in stock and in our currency"
    )
    lowest_domain: str | None = None
    gap: Amount | None = Field(default=None, description="Above zero where we are dearer")
    gap_percent: Amount | None = Field(default=None, description="Of the lowest price")
    offers: list[Offer] = Field(description="Its watched listings")

    @classmethod
    def of(cls, compared: comparison.Comparison, now: datetime) -> Self:
        return cls(
            product=compared.product,
            our_price=compared.our_price,
            target_price=compared.target_price,
            currency=compared.currency,
            lowest_price=compared.lowest_price,
            lowest_domain=compared.lowest.listing.domain if compared.lowest else None,
            gap=compared.gap,
            gap_percent=compared.gap_percent,
            offers=[
                Offer.of(each.listing, now, left_out=each.left_out, columns=each.listing.columns)
                for each in compared.offers
            ],
        )


class PastPrice(BaseModel):
    """A listing's price and stock from one moment on."""

    listing_id: int
    domain: str
    at: datetime
    price: Amount | None
    currency: str | None
    availability: str | None
    is_change: bool = Field(description="The shop's doing: not a first sight or a correction")
    is_superseded: bool = Field(description="A correction came later, so it may be wrong")
    change_id: int | None = Field(description="For `/changes/{id}/evidence`")

    @classmethod
    def of(cls, past: ListedPrice) -> Self:
        own = {"listing_id": past.listing.id, "domain": past.listing.domain}
        rest = {name: getattr(past, name) for name in cls.model_fields if name not in own}
        return cls.model_validate(own | rest)


class ProductWithHistory(Product):
    """One product, and the prices that its shops have had."""

    removed: list[Listing] = Field(description="Listings that are no longer watched")
    record_lows: list[PastPrice] = Field(description="In stock; one for each currency")
    history: list[PastPrice] = Field(description="Newest first")


class StoredProduct(_Priced):
    """A product that a crawl has stored."""

    key: str
    position: int
    brand: str | None

    @classmethod
    def of(cls, row: AnyRow, why: NoPrice | None, **more: object) -> Self:
        own = {"key": row.url_key, "position": row.position, "brand": row.brand}
        return cls.model_validate(_priced(row, why) | own | more)


class StoredProductWithHistory(StoredProduct):
    """One stored product, and what has changed."""

    changes: list[Change] = Field(description="Newest first, through renames")


class Evidence(Change):
    """The visit behind a change."""

    proxy: str | None
    proxy_id: int | None
    price_source: str | None
    sha256: str | None = Field(description="Of the page")
    body_size: int | None = Field(description="In bytes; null if the page is not kept")
    why_no_body: str | None


class Coverage(BaseModel):
    """How many watched listings have a current price."""

    listed: int
    priced: int
    unpriced: dict[NoPriceCause, int] = Field(description="The others, by cause")

    @classmethod
    def of(cls, counted: coverage.Coverage, **more: object) -> Self:
        own = {"listed": counted.listed, "priced": counted.priced, "unpriced": counted.unpriced}
        return cls.model_validate(own | more)


class TotalCoverage(Coverage):
    """The coverage in all, and of each domain."""

    domains: dict[str, Coverage]
