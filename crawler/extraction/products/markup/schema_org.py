"""From the schema.org things that describe a product, to what they say of it and its variants."""

from dataclasses import dataclass, field

from crawler.currencies import Market, currency_code
from crawler.extraction.products.availability import availability_of
from crawler.extraction.products.candidates import Item, Source
from crawler.extraction.products.markup.offers import candidates_of
from crawler.extraction.products.naming import lasting_name
from crawler.extraction.products.values import Thing, first, gtin_of, sku_of, text_of, things_in
from crawler.product import Product

MAX_VARIANTS = 250
_GTIN_KEYS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn", "ean")
_TRAIT_KEYS = ("color", "size", "material", "pattern")


@dataclass(slots=True)
class Description:
    """All that a page's markup says of its product."""

    main: Item = field(default_factory=Item)
    """What is said of the product as a whole, or of no variant in particular."""
    variants: dict[str, Item] = field(default_factory=dict)
    """By identifier. None, or at least two."""
    has_parent: bool = True
    """Whether the variants are declared as those of a product, and not just side by side."""

    def add(self, things: list[Thing], source: Source, market: Market) -> None:
        """Those added first hold where two disagree."""
        if not things:
            return
        read = [_read(thing, source, market) for thing in things[:MAX_VARIANTS]]
        codes = {main.product.sku for main, _ in read if main.candidates and main.product.sku}
        # Microdata marks the neighbours' cards up too, and some have the page's name.
        are_siblings = len(codes) > 1 and source is Source.JSON_LD
        variants: dict[str, Item] = {}
        for thing, (main, own) in zip(things, read, strict=False):
            is_variant = _is_variant(thing)
            is_known = main.candidates or (is_variant and codes and main.product.sku)
            if not own and len(things) > 1 and (are_siblings or is_variant) and is_known:
                own, main = [main], Item(Product(brand=main.product.brand))
            for variant in own:
                variants.setdefault(_identifier(variant), Item()).absorb(variant)
            self.main.absorb(main)
        if len(variants) > 1 and not self.variants:
            self.variants = dict(sorted(variants.items())[:MAX_VARIANTS])
            if len(codes) == 1 and codes <= variants.keys():  # The one that the page declares.
                self.main.product.sku = codes.pop()
            self.has_parent = any(own for _, own in read) or any(map(_is_variant, things))
            return
        for identifier, variant in variants.items():
            if identifier in self.variants or not self.variants:
                self.variants.get(identifier, self.main).absorb(variant)


def _is_variant(thing: Thing) -> bool:
    return "isvariantof" in thing or "inproductgroupwithid" in thing


def _identifier(item: Item) -> str:
    product = item.product
    return product.sku or product.gtin or f"{product.name or ''} {item.traits}"


def _read(thing: Thing, source: Source, market: Market) -> tuple[Item, list[Item]]:
    """The thing itself, and its variants."""
    main = _item(thing, source, market)
    variants, is_offered = [], False
    for held in things_in(thing.get("hasvariant"))[:MAX_VARIANTS]:
        variant = _item(held, source, market)
        offers = _offers(held, source, market)
        for offer in offers:
            variant.absorb(offer)
        is_offered = is_offered or bool(variant.candidates or (offers and variant.product.sku))
        # One that sells out may lose its offer, and is still a variant.
        if variant.candidates or variant.product.sku:
            variants.append(variant)
    if not is_offered:
        variants = []
    offers = _offers(thing, source, market)
    are_variants = len({each.product.sku or each.product.gtin for each in offers} - {None}) > 1
    for offer in offers:
        if are_variants and (offer.product.sku or offer.product.gtin):
            variants.append(offer)
        else:
            offer.product.name = None
            for candidate in offer.candidates:
                candidate.link = next(iter(offer.links), "")
            main.absorb(offer)
    return main, variants


def _offers(thing: Thing, source: Source, market: Market) -> list[Item]:
    offers: list[Thing] = []
    for offer in things_in(thing.get("offers") or thing.get("offer") or thing.get("offerdetails")):
        shared = {key: offer[key] for key in ("pricecurrency", "availability") if key in offer}
        offers += [shared | inner for inner in things_in(offer.get("offers"))]
        offers.append(offer)
    items = []
    for offer in offers[:MAX_VARIANTS]:
        item = _item(offer, source, market)
        for offered in things_in(offer.get("itemoffered"))[:1]:
            item.absorb(_item(offered, source, market))
        items.append(item)
    return items


def _item(thing: Thing, source: Source, market: Market) -> Item:
    name = text_of(thing.get("name"))
    product = Product(
        name=name and lasting_name(name),
        sku=sku_of(thing.get("sku")),
        gtin=next(filter(None, (gtin_of(thing[key]) for key in _GTIN_KEYS if key in thing)), None),
        brand=text_of(thing.get("brand") or thing.get("manufacturer")),
        currency=currency_code(first(thing.get("pricecurrency"))),
        availability=availability_of(first(thing.get("availability"))),
    )
    link = first(thing.get("url"))
    traits = (text_of(thing[key]) for key in _TRAIT_KEYS if key in thing)
    return Item(
        product,
        candidates_of(thing, source, market),
        links=[link] if isinstance(link, str) else [],
        traits=" ".join(filter(None, traits)),
    )
