"""Generated shop pages, each with one product in JSON-LD."""

import json
from typing import NamedTuple


class Shape(NamedTuple):
    size: int
    menu_links: int
    own_links: int


SHAPES = {"39 KB": Shape(39_000, 100, 20), "1 KB": Shape(1_200, 2, 4)}
USUAL_SHAPE = "39 KB"

_ROW = (
    '<div class="row"><h3>Care and use</h3><p>The <b>{name}</b> is made of brushed steel and '
    "comes with a two-year warranty. Rinse the <em>filter</em> weekly, descale it every month, "
    "and keep the base dry; spare parts are stocked for ten years.</p></div>"
)


def product_page(number: int, pages: int, version: int, shape: Shape) -> bytes:
    """The menu is the same on every page. The other links make a tree that reaches them all."""
    name, price = f"Teapot {number}", f"{10 + number + version}.90"
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR", "availability": "InStock"}
    product = {"@context": "https://schema.org", "@type": "Product", "name": name}
    product_json = json.dumps(product | {"sku": f"T{number}", "offers": offer})
    first_own = number * shape.own_links + 1
    linked = [*range(shape.menu_links), *range(first_own, first_own + shape.own_links)]
    links = "".join(f'<li><a href="/p/{n % pages}">Teapot {n % pages}</a></li>' for n in linked)
    head = (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{name}</title>'
        f'<script type="application/ld+json">{product_json}</script></head>'
        f"<body><nav><ul>{links}</ul></nav><main><h1>{name}</h1><p>EUR {price}</p>"
    )
    row = _ROW.format(name=name)
    return f"{head}{row * ((shape.size - len(head)) // len(row))}</main></body></html>".encode()
