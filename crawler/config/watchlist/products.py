"""Makes the rows of each product agree."""

from collections import defaultdict

from crawler.config.watchlist.rows import Entry, Warnings, WatchlistRow
from crawler.currencies import meanings
from crawler.errors import BadInput

_SHARED = ("our_price", "currency", "target_price")


def merged(entries: list[Entry], warnings: Warnings) -> list[WatchlistRow]:
    """One row for each product and URL, with its blanks filled from the product's other rows."""
    products: defaultdict[str, list[Entry]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for entry in entries:
        row = entry.row
        if row.product == row.url:
            row.product = spellings.setdefault(row.url_key, row.url)
        products[row.product].append(entry)
    for group in products.values():
        if len(group) > 1 and any(entry.row.url for entry in group):
            for name in _SHARED:
                _share(group, name)
            _share_sign(group)
            if len({entry.row.gtin for entry in group} - {None}) == 1:
                _share(group, "gtin")
    kept: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        row = entry.row
        if row.url and (first := kept.setdefault((row.product, row.url_key), entry)) is not entry:
            _share([first, entry], "gtin")
            warnings.add(entry.sheet.place(row.line), "repeats an earlier row's product and URL")
    return [entry.row for entry in kept.values()]


def without_url(entries: list[Entry]) -> list[WatchlistRow]:
    """The first priced row of each product with no URL. One with no price may be a mere note."""
    found: dict[str, WatchlistRow] = {}
    watched = {row.product for _, row in entries if row.url}
    for _, row in entries:
        if row.product not in watched and (row.our_price or row.target_price):
            found.setdefault(row.product, row)
    return list(found.values())


def _share(group: list[Entry], name: str) -> None:
    first, value = group[0], None
    for entry in group:
        own = getattr(entry.row, name)
        if value is None:
            first, value = entry, own
        elif own is not None and own != value:
            raise _contradiction(name, (entry, own), (first, value))
    for entry in group:
        setattr(entry.row, name, value)


def _share_sign(group: list[Entry]) -> None:
    signed = [(entry, sign) for entry in group if (sign := entry.row.currency_sign)]
    if not signed:
        return
    currency = group[0].row.currency
    for entry, sign in signed:
        if currency and currency not in meanings(sign):
            other = next(other for other in group if not other.row.currency_sign)
            raise _contradiction("currency", (entry, sign), (other, currency))
        if not currency and meanings(sign) != meanings(signed[0][1]):
            raise _contradiction("currency", (entry, sign), signed[0])
    for entry in group:
        entry.row.currency_sign = None if currency else signed[0][1]


def _contradiction(name: str, here: tuple[Entry, object], there: tuple[Entry, object]) -> BadInput:
    (entry, value), (other, other_value) = here, there
    sheet = "" if other.sheet is entry.sheet else f" of sheet {other.sheet.name!r}"
    return BadInput(
        f"{entry.sheet.place(entry.row.line)}: product {entry.row.product[:80]!r} has the {name} "
        f"{value} here and {other_value} in row {other.row.line}{sheet}; make them the same, "
        "or name the products apart"
    )
