"""Pages of a small shop."""

import json

from tests.support.replies import page


def product(price="10.00", *, sku="L1", currency="EUR", links=(), canonical=None, text="A lamp."):
    offer = {"@type": "Offer", "price": price, "priceCurrency": currency}
    data = json.dumps({"@type": "Product", "name": "Lamp", "sku": sku, "offers": offer})
    head = f'<script type="application/ld+json">{data}</script>'
    head += f'<link rel="canonical" href="{canonical}">' if canonical else ""
    return page("Lamp", links, head=head, text=text)


def notice(heading, text=""):
    return page("The Lamp Shop", text=f"</p><h1>{heading}</h1><p>{text}")
