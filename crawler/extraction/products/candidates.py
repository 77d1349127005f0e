"""An amount that may be a product's price, with where it was read and what qualifies it."""

from dataclasses import dataclass, field
from decimal import Decimal
from enum import Flag, StrEnum, auto

from crawler.product import FROM_CATALOGUE, Product


class Source(StrEnum):
    """Where on a page a price was read. Markup is listed from the most trusted to the least."""

    JSON_LD = "json-ld"
    MICRODATA = "microdata"
    RDFA = "rdfa"
    OPEN_GRAPH = "open-graph"
    VISIBLE = "visible"
    SCRIPT = "script"
    FIELD = "field"
    CATALOGUE = FROM_CATALOGUE


class Qualifier(Flag):
    """What a page says that an amount is for. `costs` says what each one costs."""

    NONE = 0
    STRUCK = auto()
    """Struck out, or the markup's list price."""
    FORMER = auto()
    """Called a past or recommended price, or the lowest of the last 30 days."""
    REGULAR = auto()
    """Called the regular price, which is the price unless a lower one stands beside it."""
    CURRENT = auto()
    """Called the price that holds now."""
    PER_MEASURE = auto()
    """Per weight, volume or dose."""
    PER_PIECE = auto()
    """Per piece, metre or pack: units that goods are also sold by."""
    INSTALMENT = auto()
    MEMBER = auto()
    """For members, or with a card, an app, a coupon or a trade-in."""
    SUBSCRIPTION = auto()
    BULK = auto()
    MINIMUM_ORDER = auto()
    """For orders of several, which may be the only way that the product is sold."""
    PACK = auto()
    """For several pieces in one pack."""
    DELIVERY = auto()
    SAVING = auto()
    EXTRA = auto()
    """A tax, deposit, warranty, surcharge or cart total."""
    USED = auto()
    PAYMENT_METHOD = auto()
    """For one way to pay, such as Pix."""
    EXPIRED = auto()
    NOT_YET_VALID = auto()
    SOLD_OUT = auto()
    BEFORE_TAX = auto()
    WITH_TAX = auto()
    RANGE_START = auto()
    RANGE_END = auto()
    CONVERTED = auto()
    """An estimate in a second currency."""
    AMBIGUOUS = auto()
    """One of two readings of a figure such as 1.299."""
    HIDDEN = auto()
    OTHER_PRODUCT = auto()
    """On what looks like another product's card."""


@dataclass(slots=True)
class Candidate:
    """One statement of an amount."""

    amount: Decimal
    currency: str | None
    source: Source
    qualifiers: Qualifier = Qualifier.NONE
    hints: Qualifier = Qualifier.NONE
    """Qualifiers that stand close by, but may be about something else."""
    doubt: float = 0
    """For a visible amount, how little its place and look are those of a price."""
    sign: str | None = None
    """The currency sign that is shown with it."""
    position: int = 0
    """For a visible amount, which of the page's amounts it is."""
    piece: int = 0
    """For a visible amount, its piece of the page's layout."""
    availability: str | None = None
    """That of the offer which states it."""
    link: str = ""
    """The URL of that offer."""


@dataclass(slots=True)
class Item:
    """What markup says of a product or of one variant, before a price is chosen."""

    product: Product = field(default_factory=Product)
    candidates: list[Candidate] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    """The URLs that select it."""
    traits: str = ""
    """Its colour, size and the like."""

    def absorb(self, other: "Item") -> None:
        self.product.fill_from(other.product)
        self.candidates += other.candidates
        self.links += other.links
        self.traits = self.traits or other.traits
