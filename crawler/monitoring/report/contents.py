"""Gathers a report: the watchlist as it is now, laid over what visits have found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.config.watchlist import Watchlist, WatchlistRow
from crawler.db.listings.moves import Move, moves_since
from crawler.db.listings.read import Listing, listings
from crawler.monitoring.comparison import Comparison, Offer, compare
from crawler.monitoring.report.overlay import laid_over
from crawler.monitoring.words import one_line, plural, product_label

_MOST_NAMED = 10


@dataclass(frozen=True)
class Report:
    """What every format shows."""

    products: list[Comparison]
    columns: list[str]
    """The headings of the watchlist's other columns."""
    without_url: dict[str, WatchlistRow]
    """The rows of the products that the watchlist has no URL for."""
    moves: dict[int, Move]
    since: datetime
    now: datetime

    @classmethod
    def read(
        cls,
        engine: Engine,
        domains: Domains,
        watchlist: Watchlist,
        *,
        since: datetime,
        now: datetime,
    ) -> Self:
        by_product: defaultdict[str, list[Listing]] = defaultdict(list)
        for listing in laid_over(listings(engine), watchlist, domains):
            by_product[listing.product].append(listing)
        products = [compare(group, now) for group in by_product.values()]
        products += (_alone(row) for row in watchlist.without_url if row.product not in by_product)
        return cls(
            products=products,
            columns=watchlist.columns,
            without_url={row.product: row for row in watchlist.without_url},
            moves=moves_since(engine, since),
            since=since,
            now=now,
        )

    @cached_property
    def shops(self) -> list[str]:
        """Those that list the most products first."""
        counts = Counter(domain for each in self.products for domain in _domains_of(each))
        return [domain for domain, _ in counts.most_common()]

    def move_of(self, offer: Offer) -> Move | None:
        return self.moves.get(offer.listing.id)

    def columns_of(self, product: Comparison) -> dict[str, str]:
        """Where its rows differ, as in a column for the shop's name, each value comes once."""
        if own := self.without_url.get(product.product):
            return own.columns
        rows = [offer.listing.columns for offer in product.offers]
        if rows[0] and rows.count(rows[0]) == len(rows):
            return rows[0]
        return {
            name: "; ".join(dict.fromkeys(cell for row in rows if (cell := row.get(name))))
            for name in self.columns
        }

    def warnings(self) -> list[str]:
        return [*self._assumed_currencies(), *self._assumed_variants()]

    def _assumed_currencies(self) -> Iterator[str]:
        taken = {p.currency or "" for p in self.products if p.is_currency_assumed and p.our_price}
        if len(taken) > 1:
            yield (
                "the watchlist states no currency, so each product's price is taken to be in that "
                f"of its offers ({', '.join(sorted(taken))}); add a currency column"
            )

    def _assumed_variants(self) -> Iterator[str]:
        priced = (o.listing for each in self.products for o in each.offers if o.price is not None)
        assumed = [*filter(_is_assumed_variant, priced)]
        for each in assumed[:_MOST_NAMED]:
            yield one_line(
                f"{each.product}: {each.url} has several variants, and its row names none, so "
                f"{product_label(each.name, each.sku)} is compared; add a GTIN column"
            )
        if len(assumed) > _MOST_NAMED:
            yield f"and so for {plural(len(assumed) - _MOST_NAMED, 'more URL')}"


def _is_assumed_variant(listing: Listing) -> bool:
    if not listing.has_variants or (listing.our_gtin and listing.gtin):
        return False
    known_as = filter(None, (listing.sku, listing.gtin, listing.name))
    is_named = listing.product.casefold() in map(str.casefold, known_as)
    return not (is_named or "=" in listing.url)


def best_at_each_shop(product: Comparison) -> dict[str, Offer]:
    """The cheapest shops first. Of two URLs at one shop, the cheaper that counts stands for it."""
    best: dict[str, Offer] = {}
    for offer in sorted(product.offers, key=_rank):
        best.setdefault(offer.listing.domain, offer)
    return best


def _alone(row: WatchlistRow) -> Comparison:
    return Comparison(
        product=row.product,
        our_price=row.our_price,
        target_price=row.target_price,
        currency=row.currency,
        is_currency_assumed=False,
        offers=[],
        lowest=None,
    )


def _rank(offer: Offer) -> tuple[object, ...]:
    return offer.price is None, offer.left_out is not None, offer.price or 0


def _domains_of(product: Comparison) -> Iterable[str]:
    return dict.fromkeys(offer.listing.domain for offer in product.offers)
