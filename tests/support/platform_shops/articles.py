"""What the shops sell. All of it may be changed while they run."""

from dataclasses import dataclass
from random import Random

SIZES = ("Small", "Medium", "Large")
_WORDS = """
    base boil brushed button care cord cup daily descale design dry easy filter finish fast fill
    glass grip handle heat home hot keep kitchen lid light lime litre loose mesh minute pour power
    quiet quick ready rinse safe scale shape spout stand steam steel switch tea warm water window
""".split()  # noqa: SIM905


@dataclass
class Option:
    """A variant. That of an article without options has no title."""

    id: int
    sku: str | None
    cents: int
    title: str | None = None
    regular_cents: int | None = None
    in_stock: bool = True


@dataclass
class Article:
    id: int
    slug: str
    name: str
    options: list[Option]
    brand: str = "Acme"
    in_catalogue: bool = True  # False leaves it only its page

    @property
    def has_options(self):
        return self.options[0].title is not None


def kettles(count, *, sized_every=0):
    """By number from 1: SKU K7 at 10.07. Every `sized_every`th has three sizes, as K7-S."""
    articles = {}
    for number in range(1, count + 1):
        own_id, cents = 10_000 + 10 * number, 1000 + number
        options = [Option(own_id + 1, f"K{number}", cents)]
        if sized_every and number % sized_every == 0:
            options = [
                Option(own_id + 1 + step, f"K{number}-{size[0]}", cents + 500 * step, size)
                for step, size in enumerate(SIZES)
            ]
        articles[number] = Article(own_id, f"kettle-{number}", f"Kettle {number}", options)
    return articles


def prose(seed, length):
    """About `length` characters, which compress no better than real text."""
    return " ".join(Random(seed).choices(_WORDS, k=length // 6)).capitalize() + "."
