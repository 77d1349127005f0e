from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, Self

BUILT_IN_FIELDS = ("name", "sku", "gtin", "brand", "price", "currency", "availability")
"""Those that a domain's `fields` can replace."""
PRICE_DETAILS = ("regular_price", "price_source")
FROM_CATALOGUE = "catalogue"
"""The `price_source` of a price that was not read on its page."""
PRICES = ("price", "regular_price")


@dataclass(slots=True)
class Product:
    """What a page says of one product. A spider may yield it as an item."""

    name: str | None = None
    sku: str | None = None
    gtin: str | None = None
    brand: str | None = None
    price: Decimal | None = None
    currency: str | None = None
    """ISO 4217."""
    availability: str | None = None
    """The last word of schema.org's URL, such as `InStock`."""
    fields: dict[str, Any] = field(default_factory=dict)
    """The domain's added values: str, int, bool, or Decimal until it is exported."""
    regular_price: Decimal | None = None
    """The higher price that is struck out beside `price`."""
    price_source: str | None = None
    """Where on the page `price` was read, such as `json-ld` or `visible`."""

    @classmethod
    def from_exported(cls, exported: Mapping[str, Any]) -> Self:
        values = {name: exported.get(name) for name in (*BUILT_IN_FIELDS, *PRICE_DETAILS)}
        for name in PRICES:
            values[name] = exact_price(name, values[name])
        return cls(fields=exported.get("fields") or {}, **values)

    def fill_from(self, other: "Product") -> None:
        for name in BUILT_IN_FIELDS:
            if getattr(self, name) is None:
                setattr(self, name, getattr(other, name))

    def exported(self) -> dict[str, Any]:
        """In types that every feed format can hold."""
        return {
            **{name: _plain(getattr(self, name)) for name in BUILT_IN_FIELDS},
            "fields": {name: _plain(value) for name, value in self.fields.items()},
            **{name: _plain(getattr(self, name)) for name in PRICE_DETAILS},
        }


def exact_price(field: str, value: object) -> Decimal | None:
    """Takes a number, or its digits as text. Raises ValueError, naming the field."""
    if value is None:
        return None
    try:
        if (price := Decimal(str(value))).is_finite():
            return price
    except InvalidOperation:
        pass
    raise ValueError(f"field {field!r} should be a number such as 19.90, not {value!r:.60}")


def _plain(value: object) -> object:
    return f"{value:f}" if isinstance(value, Decimal) else value
