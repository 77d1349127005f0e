"""A Shopify shop, with pages in the markup of the Dawn theme."""

from dataclasses import dataclass
from html import escape
from typing import ClassVar
from urllib.parse import urlsplit

from tests.support.platform_shops.articles import prose
from tests.support.platform_shops.shop import Shop, as_json, decimal, json_ld

_DISALLOWED = """
    /a/downloads/-/* /admin /cart /orders /checkouts/ /checkout /carts /account
    /collections/*sort_by* /*/collections/*sort_by* /collections/*+* /collections/*%2B*
    */collections/*filter*&*filter* /blogs/*+* /*?*oseid=* /*preview_theme_id* /*preview_script_id*
    /policies/ /search /apple-app-site-association /.well-known/shopify/monorail /cdn/wpm/*.js
    /recommendations/products /*/recommendations/products
""".split()  # noqa: SIM905
_TIMES = {"created_at": "2025-03-04T10:15:00+01:00", "updated_at": "2026-05-06T08:30:00+02:00"}
_MOST_LISTED = 25_000


@dataclass
class ShopifyShop(Shop):
    robots_rules: ClassVar = [f"Disallow: {each}" for each in _DISALLOWED]
    sitemap_path: ClassVar = "/sitemap.xml"
    product_path: ClassVar = "/products/{}"
    listing_path: ClassVar = "/collections/all"
    page_size: ClassVar = 250

    def is_catalogue(self, path):
        return urlsplit(path).path == f"{self.folder}/products.json"

    def catalogue_page(self, articles, query, *, number, is_empty):
        asked = min(int(query.get("limit", 30)), self.page_size)
        if number * asked > _MOST_LISTED:
            return as_json({"errors": "Page * Limit exceeds the 25000 limit."}, status=400)
        size = self.size_for(asked)
        shown = [] if is_empty else articles[(number - 1) * size :][:size]
        return as_json({"products": [self._record(each) for each in shown]})

    def _record(self, article):
        titles = [each.title or "Default Title" for each in article.options]
        variants = [
            {
                "id": option.id,
                "title": title,
                "option1": title,
                "option2": None,
                "option3": None,
                "sku": option.sku,
                "requires_shipping": True,
                "taxable": True,
                "featured_image": None,
                "available": option.in_stock,
                "price": decimal(self.quoted(option.cents)),
                "grams": 900,
                "compare_at_price": option.regular_cents
                and decimal(self.quoted(option.regular_cents)),
                "position": position,
                "product_id": article.id,
                **_TIMES,
            }
            for position, (option, title) in enumerate(zip(article.options, titles, strict=True), 1)
        ]
        images = [
            {
                "id": article.id * 10 + position,
                "position": position,
                "product_id": article.id,
                "variant_ids": [],
                "src": f"{self.origin}/cdn/shop/files/{article.slug}-{position}.jpg?v=1741079700",
                "width": 2048,
                "height": 2048,
                **_TIMES,
            }
            for position in (1, 2, 3)
        ]
        option_name = "Size" if article.has_options else "Title"
        return {
            "id": article.id,
            "title": article.name,
            "handle": article.slug,
            "body_html": f"<p>{prose(article.id, 700)}</p>",
            "published_at": _TIMES["created_at"],
            **_TIMES,
            "vendor": article.brand,
            "product_type": "Kettle",
            "tags": ["kitchen", "steel"],
            "variants": variants,
            "images": images,
            "options": [{"name": option_name, "position": 1, "values": titles}],
        }

    def page(self, title, body, head=""):
        marks = (
            '<meta id="shopify-digital-wallet" name="shopify-digital-wallet" content="/1/wallets">'
            '<link href="/cdn/shop/t/1/assets/base.css" rel="stylesheet">'
            '<script>var Shopify = Shopify || {};\nShopify.shop = "kettles.myshopify.test";\n'
            f'Shopify.currency = {{"active":"{self.currency}","rate":"1.0"}};\n'
            f'Shopify.routes = Shopify.routes || {{}};\nShopify.routes.root = "{self.folder}/";'
            "</script>"
        )
        return self.document(title, marks + head, body, headers={"Powered-By": "Shopify"})

    def product_page(self, article, query):
        selected = (each for each in article.options if str(each.id) == query.get("variant"))
        available = (each for each in article.options if each.in_stock)
        shown = next(selected, None) or next(available, article.options[0])
        head = (
            f'<link rel="canonical" href="{self.origin}{self.path_of(article)}">'
            '<meta property="og:type" content="product">'
            f'<meta property="og:title" content="{escape(article.name)}">'
            f'<meta property="og:price:amount" content="{decimal(_lowest(article))}">'
            f'<meta property="og:price:currency" content="{self.currency}">'
        )
        choices = "".join(
            f'<input type="radio" name="Size" value="{escape(each.title)}"'
            f"{' checked' * (each is shown)}><label>{escape(each.title)}</label>"
            for each in article.options
            if each.title
        )
        button = "Add to cart" if shown.in_stock else "Sold out"
        body = (
            f'<div class="product__title"><h1>{escape(article.name)}</h1></div>{self._price(shown)}'
            f'<fieldset>{choices}</fieldset><form method="post" action="/cart/add">'
            f'<input type="hidden" name="id" value="{shown.id}"><button type="submit" name="add"'
            f"{' disabled' * (not shown.in_stock)}><span>{button}</span></button>"
            f'<input type="hidden" name="product-id" value="{article.id}"></form>'
            f'<div class="product__description rte"><p>{prose(article.id, 700)}</p></div>'
        )
        return self.page(article.name, body + json_ld(self._structured_data(article)), head)

    def _price(self, option):
        """Dawn sends both the plain and the reduced price, and hides one by a class."""
        now = f"{self.money(option.cents)} {self.currency}"
        is_reduced = (option.regular_cents or 0) > option.cents
        was = f"{self.money(option.regular_cents)} {self.currency}" if is_reduced else ""
        kinds = " price--on-sale" * is_reduced + " price--sold-out" * (not option.in_stock)
        label = '<span class="visually-hidden visually-hidden--inline">{} price</span>'.format
        return (
            f'<div class="price price--large{kinds} price--show-badge">'
            f'<div class="price__container"><div class="price__regular">{label("Regular")}'
            f'<span class="price-item price-item--regular">{now}</span></div>'
            f'<div class="price__sale">{label("Regular")}<span>'
            f'<s class="price-item price-item--regular">{was}</s></span>{label("Sale")}'
            f'<span class="price-item price-item--sale price-item--last">{now}</span></div></div>'
            '<span class="badge price__badge-sale">Sale</span>'
            '<span class="badge price__badge-sold-out">Sold out</span></div>'
        )

    def _structured_data(self, article):
        """What Liquid's filter of that name prints."""
        path = self.path_of(article)
        common = {
            "@context": "http://schema.org/",
            "@id": f"{path}#product",
            "brand": {"@type": "Brand", "name": article.brand},
            "category": "Kettles",
            "name": article.name,
            "url": self.origin + path,
        }
        if not article.has_options:
            return common | {"@type": "Product"} | self._offered(path, article.options[0])
        variants = [
            {
                "@id": f"{path}?variant={each.id}#variant",
                "@type": "Product",
                "name": f"{article.name} - {each.title}",
                **self._offered(path, each),
            }
            for each in article.options
        ]
        group = {"@type": "ProductGroup", "productGroupID": str(article.id)}
        return common | group | {"hasVariant": variants}

    def _offered(self, path, option):
        offer = {
            "@id": f"{path}?variant={option.id}#offer",
            "@type": "Offer",
            "availability": f"http://schema.org/{'InStock' if option.in_stock else 'OutOfStock'}",
            "price": decimal(option.cents),
            "priceCurrency": self.currency,
            "url": f"{self.origin}{path}?variant={option.id}",
        }
        return {"offers": offer} | ({"sku": option.sku} if option.sku else {})


def _lowest(article):
    return min(each.cents for each in article.options)
