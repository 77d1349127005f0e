"""The identifiers that a page shows, or keeps in its form."""

import re
from itertools import islice

from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.phrases import data, listed
from crawler.extraction.products.values import gtin_of, sku_of

_OWN_LABELS, _LOOSE_LABELS = (
    "|".join(data("codes")[kind].strip().splitlines()) for kind in ("own", "loose")
)
_VALUE = r"(?-i:((?:[A-Z]{1,4}[ ])?(?=[A-Za-z._/-]*\d)[A-Za-z0-9][A-Za-z0-9._/-]{1,38}[A-Za-z0-9]))"
_OWN = re.compile(rf"(?<![^\W\d])(?:{_OWN_LABELS})(?![a-z])[\s.:：#№°]*{_VALUE}", re.I)
_LOOSE = re.compile(
    rf"\b(?<!promo )(?<!postal )(?<!zip )(?<!use )(?:{_LOOSE_LABELS})\.?\s*[:：#]\s*{_VALUE}", re.I
)
_AFTER_ANY_LABEL = re.compile(r"[:：#№]\s*([A-Za-z]{0,4}\d{5,20})(?![\w-])")
# django-oscar calls any code a UPC.
_NOT_A_UPC = re.compile(rf"\bUPC[\s:]+(?!\d{{12,14}}\b){_VALUE}")
_ENDING_IN_CODE = re.compile(r"(?:[/_,=-]|[/-]p)(\d{5,14})(?:\.html?|\.aspx?|/p|/)?$")
_CALLED_PRODUCT = re.compile(
    r"(?:/(?:p|pd|dp|prod\w*|item|arti\w+)/|[?&](?:pid|products?_?id|id_product|item_?id)=)"
    r"([A-Z]{0,4}-?\d{4,14}[A-Z]{0,2})(?:[/&?]|\.html?|$)"
)
_GTIN_LABELS = listed(data("codes")["gtin"])
_GTIN = re.compile(
    rf"\b(?:{'|'.join(_GTIN_LABELS)})(?:[- ]?1[234]|[- ]?(?:[Cc]ode|[Nn]ummer|[Nn]r\.)|コード)?"
    r"[\s:：#]+(\d[\d-]{6,15}\d)\b"
)
_TAGS = (
    ":is([class*=sku i], [id*=sku i], [class*=reference i],"
    " [class*=product][class*=code i], [class*=product][class*=number i], [data-testid*=sku i])"
)
_CODE = re.compile(_VALUE)
_ATTRIBUTES = ("data-product-sku", "data-sku", "data-product-code")
_HOLDERS = ":is({})".format(", ".join(f"[{name}]" for name in _ATTRIBUTES))
_LASTING_HOLDERS = f"{_HOLDERS}:not(button, input, a)"
_NOT_A_LETTER = re.compile(r"[^a-z]")
_HOOK = re.compile(r"sku|(?:product|item|article)[-_ ]?(?:sku|ref|reference|code|number|id)", re.I)
_NUMBER = re.compile(r"(?<!\d)\d{5,20}(?!\d)")
_CALLED_ID = re.compile(r"(?:product|prod|item|article|sku)[-_]?(?:id|no|code)\W{1,8}$", re.I)
_MAX_HOOKED = 200
_MAX_LABELS = 10
_MAX_TAGS = 60
_MAX_TEXT = 30_000
_DIGITS_ALIKE = bytes.maketrans(b"-123456789", b"0" * 10)


def labelled_sku(page: ProductPage) -> str | None:
    """From "Item no. 1234" in any language, or from an element named for it."""
    return _near_heading(page, _OWN) or _in_named_tag(page) or _in_hooked_tag(page)


def likely_sku(page: ProductPage) -> str | None:
    """Weaker evidence, for pages that state nothing better."""
    after_labels = _AFTER_ANY_LABEL.findall(page.document.text)
    in_address = next((code for code in after_labels if code in page.address), None)
    return (
        in_address
        or _in_attribute(page, _LASTING_HOLDERS)
        or _near_heading(page, _LOOSE)
        or _near_heading(page, _NOT_A_UPC)
    )


def platform_code(page: ProductPage) -> str | None:
    """The code in the URL, on a marketplace or platform that is known to keep it there."""
    for url in (page.url, page.canonical_url):
        for rule in data("platforms")["addresses"]:
            if rule.get("host", "") in url and (found := re.search(rule["address"], url[:2000])):
                return found[1]
    return None


def form_id(page: ProductPage) -> str | None:
    """What the buy form calls the product."""
    if code := _in_attribute(page, _HOLDERS):
        return code
    fields = listed(data("platforms")["form"]["fields"])
    by_name: dict[str, set[str | None]] = {name: set() for name in fields}
    for node in page.tree.css("input[name][value], button[name][value]")[:_MAX_HOOKED]:
        name = _NOT_A_LETTER.sub("", (node.attrs.get("name") or "").lower())
        if name in by_name and page.places.is_own(node):
            by_name[name].add(sku_of(node.attrs.get("value")))
    codes = (values.pop() for values in by_name.values() if len(values) == 1)
    return next((code for code in codes if code and (len(code) > 3 or code in page.address)), None)


def id_in_address(page: ProductPage) -> str | None:
    """A number in the URL that the page's markup calls a product's id."""
    html = page.document.html
    for number in list(dict.fromkeys(_NUMBER.findall(f"{page.address} {page.canonical_url}")))[:4]:
        for found in islice(re.finditer(rf"{number}(?!\d)", html), _MAX_TAGS):
            if _CALLED_ID.search(html[max(0, found.start() - 30) : found.start()]):
                return str(number)
    return None


def canonical_code(page: ProductPage) -> str | None:
    """The number that the canonical URL ends in, or the code that it calls a product's."""
    url = page.canonical_url[:2000]
    found = _ENDING_IN_CODE.search(url.partition("?")[0][-100:]) or _CALLED_PRODUCT.search(url)
    return found[1] if found else None


def labelled_gtin(page: ProductPage) -> str | None:
    text = page.document.text
    # Far cheaper than a search for each label, or any regex.
    has_long_number = b"0" * 8 in text.encode(errors="replace").translate(_DIGITS_ALIKE)
    if not (has_long_number and any(map(text.__contains__, _GTIN_LABELS))):
        return None
    return gtin_of(_near_heading(page, _GTIN))


def _from_heading(page: ProductPage) -> str:
    around = page.surroundings
    # A code may stand just above the heading.
    above = around[min(2, len(around) - 1)].text(separator=" ")[:300] if page.heading else ""
    text = page.document.text
    start = max(0, text.find((page.name or "")[:40]))
    return " ".join(above.split()) + " | " + text[start : start + _MAX_TEXT]


def _near_heading(page: ProductPage, pattern: re.Pattern[str]) -> str | None:
    codes = (found[1] for found in islice(pattern.finditer(_from_heading(page)), _MAX_LABELS))
    return next((code for code in codes if not _is_only_on_cards(code, page)), None)


def _is_only_on_cards(code: str, page: ProductPage) -> bool:
    """Another product's code would change with the carousel that shows it."""
    layout = page.layout
    pieces = [piece for piece, text in enumerate(layout.pieces) if code in text][:_MAX_LABELS]
    return bool(pieces) and not any(page.places.is_own(layout.element(at)) for at in pieces)


def _in_named_tag(page: ProductPage) -> str | None:
    for node in page.tree.css(_TAGS)[:_MAX_TAGS]:
        code = sku_of(node.text()[:200])
        is_code = (
            code
            and _CODE.fullmatch(code)
            and "price" not in (node.attrs.get("class") or "").lower()
        )
        if is_code and page.places.is_own(node):
            return code
    return None


def _in_hooked_tag(page: ProductPage) -> str | None:
    """Where classes are generated, only some data attribute says what an element is."""
    for node in page.surroundings[:4][-1].css(":is(span, p, dd)")[:_MAX_HOOKED]:
        if any(_HOOK.fullmatch(value or "") for value in node.attributes.values()):
            code = sku_of(node.text()[:200])
            if code and _CODE.fullmatch(code) and page.places.is_own(node):
                return code
    return None


def _in_attribute(page: ProductPage, selector: str) -> str | None:
    for node in page.tree.css(selector)[:_MAX_TAGS]:
        if page.places.is_own(node):
            return next(filter(None, (sku_of(node.attrs.get(name)) for name in _ATTRIBUTES)), None)
    return None
