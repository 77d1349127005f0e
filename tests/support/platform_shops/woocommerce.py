"""A WooCommerce shop, with its Store API and pages in the markup of its own templates."""

import json
from dataclasses import dataclass
from html import escape
from typing import ClassVar
from urllib.parse import parse_qsl, quote, urlsplit

from tests.support.platform_shops.articles import prose
from tests.support.platform_shops.shop import SIGNS, Shop, as_json, decimal, json_ld

ROUTE = "/wc/store/v1/products"


@dataclass
class WooShop(Shop):
    """The page of an article with options declares one product, with a range of prices."""

    uses_rest_route: bool = False  # as without pretty permalinks

    robots_rules: ClassVar = [
        "Disallow: /wp-content/uploads/wc-logs/",
        "Disallow: /wp-content/uploads/woocommerce_transient_files/",
        "Disallow: /wp-content/uploads/woocommerce_uploads/",
        "Disallow: /*?add-to-cart=",
        "Disallow: /*?*add-to-cart=",
        "Disallow: /wp-admin/",
        "Allow: /wp-admin/admin-ajax.php",
    ]
    sitemap_path: ClassVar = "/wp-sitemap.xml"
    product_path: ClassVar = "/product/{}/"
    listing_path: ClassVar = "/shop/"
    page_size: ClassVar = 100

    def is_catalogue(self, path):
        url = urlsplit(path)
        if self.uses_rest_route:
            is_route = dict(parse_qsl(url.query)).get("rest_route") == ROUTE
            return is_route and url.path == f"{self.folder}/index.php"
        return url.path.rstrip("/") == f"{self.folder}/wp-json{ROUTE}"

    def catalogue_page(self, articles, query, *, number, is_empty):
        if int(query.get("per_page", 10)) > self.page_size:
            return as_json({"code": "rest_invalid_param", "data": {"status": 400}}, status=400)
        found = _chosen(articles, query)
        size = self.size_for(query.get("per_page", 10))
        shown = [] if is_empty else found[(number - 1) * size :][:size]
        records = [self._record(article, option) for article, option in shown]
        if wanted := query.get("_fields"):
            records = [{k: v for k, v in r.items() if k in wanted.split(",")} for r in records]
        totals = {"X-WP-Total": len(found), "X-WP-TotalPages": -(-len(found) // size)}
        return as_json(records, headers=totals)

    def _record(self, article, variation):
        """Of the article, or of one of its options."""
        is_variable = article.has_options and not variation
        options = [variation] if variation else article.options
        link = self.origin + self.path_of(article)
        choices = [
            {"id": each.id, "attributes": [{"name": "Size", "value": each.title.lower()}]}
            for each in options
            if is_variable
        ]
        brand = {"id": 3, "name": escape(article.brand), "slug": article.brand.lower()}
        return {
            "id": (variation or article).id,
            "name": escape(article.name).replace("&amp;", "&#038;").replace(" - ", " &#8211; "),
            "slug": article.slug + (f"-{variation.title.lower()}" if variation else ""),
            "parent": article.id if variation else 0,
            "type": "variation" if variation else "variable" if is_variable else "simple",
            "variation": f"Size: {variation.title}" if variation else "",
            "permalink": link + (f"?attribute_pa_size={_slug(variation)}" if variation else ""),
            "sku": (variation and variation.sku) or _sku(article) or "",
            "description": "" if variation else f"<p>{prose(article.id, 700)}</p>",
            "on_sale": any(map(_is_reduced, options)),
            "prices": self._prices(options),
            "price_html": self._price_html(options),
            "images": [{"id": article.id + 9, "src": f"{self.origin}/wp-content/{article.id}.jpg"}],
            "brands": [] if variation else [brand],
            "variations": choices,
            "has_options": is_variable,
            "is_purchasable": any(each.cents for each in options),
            "is_in_stock": any(each.in_stock for each in options),
            "is_on_backorder": False,
        }

    def _prices(self, options):
        lowest, highest = (str(self.quoted(pick(o.cents for o in options))) for pick in (min, max))
        currency = self.catalogue_currency or self.currency
        return {
            "price": lowest,
            "regular_price": str(self.quoted(min(o.regular_cents or o.cents for o in options))),
            "sale_price": lowest,
            "price_range": {"min_amount": lowest, "max_amount": highest}
            if lowest != highest
            else None,
            "currency_code": currency,
            "currency_symbol": SIGNS[currency],
            "currency_minor_unit": 2,
            "currency_decimal_separator": ".",
            "currency_thousand_separator": ",",
            "currency_prefix": SIGNS[currency],
            "currency_suffix": "",
        }

    def page(self, title, body, head=""):
        root = "/index.php?rest_route=/" if self.uses_rest_route else "/wp-json/"
        root = self.origin + self.folder + root
        marks = (
            f'<link rel="stylesheet" href="{self.folder}/wp-content/plugins/woocommerce/a.css">'
            f'<link rel="https://api.w.org/" href="{root}">'
            '<meta name="generator" content="WordPress 6.8">'
            '<meta name="generator" content="WooCommerce 9.8.5">'
        )
        headers = {"Link": f'<{root}>; rel="https://api.w.org/"'}
        return self.document(
            title, marks + head, body, body_class="woocommerce-no-js", headers=headers
        )

    def product_page(self, article, query):
        body = (
            f'<div id="product-{article.id}" class="product type-product">'
            '<div class="summary entry-summary">'
            f'<h1 class="product_title entry-title">{escape(article.name)}</h1>'
            f'<p class="price">{self._price_html(article.options)}</p>{self._form(article)}'
            '<div class="product_meta"><span class="sku_wrapper">SKU: <span class="sku">'
            f"{_sku(article) or 'N/A'}</span></span></div></div>"
            f"<div><h2>Description</h2><p>{prose(article.id, 700)}</p></div></div>"
        )
        head = f'<link rel="canonical" href="{self.origin}{self.path_of(article)}">'
        return self.page(article.name, body + json_ld(self._structured_data(article)), head)

    def _price_html(self, options):
        lowest, highest = (pick(each.cents for each in options) for pick in (min, max))
        if lowest != highest:
            return f"{self._amount(lowest)} &ndash; {self._amount(highest)}"
        if not _is_reduced(options[0]):
            return self._amount(lowest) if lowest else ""
        was, aside = options[0].regular_cents, '<span class="screen-reader-text">{}.</span>'.format
        return (
            f'<del aria-hidden="true">{self._amount(was)}</del> '
            f"{aside(f'Original price was: {self.money(was)}')}"
            f'<ins aria-hidden="true">{self._amount(lowest)}</ins>'
            f"{aside(f'Current price is: {self.money(lowest)}')}"
        )

    def _amount(self, cents):
        sign = f'<span class="woocommerce-Price-currencySymbol">{SIGNS[self.currency]}</span>'
        figure = f"{cents / 100:,.2f}"
        return f'<span class="woocommerce-Price-amount amount"><bdi>{sign}{figure}</bdi></span>'

    def _form(self, article):
        button = (
            f'<button type="submit" name="add-to-cart" value="{article.id}"'
            ' class="single_add_to_cart_button button alt">Add to cart</button>'
        )
        if not article.has_options:
            if article.options[0].in_stock:
                return f'<form class="cart" method="post">{button}</form>'
            return '<p class="stock out-of-stock">Out of stock</p>'
        variations = [
            {
                "attributes": {"attribute_pa_size": _slug(each)},
                "display_price": each.cents / 100,
                "display_regular_price": (each.regular_cents or each.cents) / 100,
                "is_in_stock": each.in_stock,
                "sku": each.sku or _sku(article) or "",
                "variation_id": each.id,
            }
            for each in article.options
        ]
        choices = "".join(
            f'<option value="{_slug(each)}">{escape(each.title)}</option>'
            for each in article.options
        )
        return (
            f'<form class="variations_form cart" method="post" data-product_id="{article.id}"'
            f' data-product_variations="{escape(json.dumps(variations))}">'
            '<select name="attribute_pa_size"><option value="">Choose an option</option>'
            f"{choices}</select>{button}</form>"
        )

    def _structured_data(self, article):
        link, options = self.origin + self.path_of(article), article.options
        lowest, highest = (pick(each.cents for each in options) for pick in (min, max))
        if lowest != highest:
            offer = {"@type": "AggregateOffer", "offerCount": len(options)}
            offer |= {"lowPrice": decimal(lowest), "highPrice": decimal(highest)}
        else:
            stated = [self._specification(lowest)]
            if _is_reduced(options[0]):
                kind = {"priceType": "https://schema.org/ListPrice"}
                stated.append(self._specification(options[0].regular_cents) | kind)
            offer = {"@type": "Offer", "price": decimal(lowest), "priceSpecification": stated}
        stock = "InStock" if any(each.in_stock for each in options) else "OutOfStock"
        offer |= {
            "priceCurrency": self.currency,
            "priceValidUntil": "2099-12-31",
            "availability": f"https://schema.org/{stock}",
            "url": link,
            "seller": {"@type": "Organization", "name": "Kettle shop", "url": self.origin},
        }
        product = {
            "@type": "Product",
            "@id": f"{link}#product",
            "name": escape(article.name, quote=False),
            "url": link,
            "sku": _sku(article) or article.id,
            "brand": {"@type": "Brand", "name": article.brand},
        }
        product |= {"offers": [offer]} if highest else {}
        return {"@context": "https://schema.org/", "@graph": [product]}

    def _specification(self, cents):
        return {
            "@type": "UnitPriceSpecification",
            "price": decimal(cents),
            "priceCurrency": self.currency,
            "valueAddedTaxIncluded": True,
        }


def _chosen(articles, query):
    """Each article that the query asks for, with the option if it asks for variations."""
    found = [(article, None) for article in articles]
    if query.get("type") == "variation":
        found = [(a, option) for a in articles if a.has_options for option in a.options]
    keys = {
        "parent": lambda article, option: str(article.id if option else 0),
        "slug": lambda article, option: quote(article.slug).lower(),
    }
    for name in keys.keys() & query.keys():
        found = [each for each in found if keys[name](*each) in query[name].split(",")]
    is_rising = query.get("order") == "asc"
    return sorted(found, key=lambda each: (each[1] or each[0]).id, reverse=not is_rising)


def _sku(article):
    """That of a variable product is what its variations' begin with."""
    sku = article.options[0].sku
    return sku and (sku.partition("-")[0] if article.has_options else sku)


def _slug(option):
    return quote(option.title.lower())


def _is_reduced(option):
    return (option.regular_cents or 0) > option.cents
