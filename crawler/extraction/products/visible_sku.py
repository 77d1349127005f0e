"""The identifiers that a page shows, or keeps in its form."""

import re
from itertools import islice

from crawler.extraction.products.cards import is_of_own_product
from crawler.extraction.products.page import ProductPage, label_of
from crawler.extraction.products.values import gtin_of, sku_of

_OWN_LABELS = (
    r"sku|(?:item|product|article|art|stock|style|catalog(?:ue)?|cat)\.?[ -]?"
    r"(?:number|no|nr|code|id|ref|(?=#))|r[eé]f(?:[eé]rence|er[eê]ncia|erenza|erenz|erentie)?"
    r"|(?:artikel|bestell|best|produkt|product|vare|art)\.?[ -]?(?:nummer|nr|code|kode?)"
    r"|c[oó]d(?:igo|ice|e)?\.? (?:d[eo]l? )?(?:produ[ck]?to|produit|produs|prodotto|art[ií]c\w+)"
    r"|(?:k[oó]d|symbol|numer|nr|číslo|šifra) (?:produktu|towaru|zboží|tovaru|katalogowy|artikla"
    r"|proizvoda|izdelka)"
    r"|(?:kat|obj)\w*\.? (?:číslo|broj|številka)|(?:ürün|stok) kodu|cikkszám"
    r"|tuote(?:numero|koodi)"
    r"|(?:prekės|preces) kod\w+|tootekood|артикул|арт|код (?:товар|продукт)[ау]"
    r"|κωδικ[οό]ς(?: προϊόντος)?|מק[\"״]ט|mã (?:sản phẩm|sp|hàng)|kode produk|รหัสสินค้า"
    r"|商品(?:番号|コード|编号|編號)|品番|[货貨][号號]|(?:상품|제품) ?(?:번호|코드)"
)

_LOOSE_LABELS = r"c[oó]d(?:igo|ice|e)?|k[oó]da?|код|šifra|indeks|modell?o?|mpn|part (?:no|number)"
_VALUE = r"(?-i:((?:[A-Z]{1,4}[ ])?(?=[A-Za-z._/-]*\d)[A-Za-z0-9][A-Za-z0-9._/-]{1,38}[A-Za-z0-9]))"
_OWN = re.compile(rf"(?<![^\W\d])(?:{_OWN_LABELS})(?![a-z])[\s.:：#№°]*{_VALUE}", re.I)
_LOOSE = re.compile(
    rf"\b(?<!promo )(?<!postal )(?<!zip )(?<!use )(?:{_LOOSE_LABELS})\.?\s*[:：#]\s*{_VALUE}", re.I
)
_AFTER_ANY_LABEL = re.compile(r"[:：#№]\s*([A-Za-z]{0,4}\d{5,20})(?![\w-])")
_GTIN = re.compile(r"\b(?:EAN|GTIN|UPC|ISBN)(?:-?1[234])?[\s:#]+(\d[\d-]{6,15}\d)\b")
_TAGS = (
    ":is([class*=sku i], [id*=sku i], [class*=reference i],"
    " [class*=product][class*=code i], [class*=product][class*=number i], [data-testid*=sku i])"
)
_CODE = re.compile(_VALUE)
_ATTRIBUTES = ("data-product-sku", "data-sku", "data-product-code")
_FORM_IDS = "input:is([name=sku i], [name*=product i], [name=pid], [name=add-to-cart])"
_ID_NAME = re.compile(r"sku|pid|add-to-cart|(?:id_)?products?(?:[_.-]?(?:id|code|no))?", re.I)
_HOOK = re.compile(r"sku|(?:product|item|article)[-_ ]?(?:sku|ref|reference|code|number|id)", re.I)
_NUMBER = re.compile(r"(?<!\d)\d{5,20}(?!\d)")
_CALLED_ID = re.compile(r"(?:product|prod|item|article|sku)[-_]?(?:id|no|code)\W{1,8}$", re.I)
_MAX_HOOKED = 200
_MAX_TAGS = 60
_MAX_TEXT = 30_000


def labelled_sku(page: ProductPage) -> str | None:
    """From "Item no. 1234" in any language, or from an element named for it."""
    return _near_heading(page, _OWN) or _in_named_tag(page) or _in_hooked_tag(page)


def likely_sku(page: ProductPage) -> str | None:
    """Weaker evidence, for pages that state nothing better."""
    after_labels = _AFTER_ANY_LABEL.findall(page.document.text)
    in_address = next((code for code in after_labels if code in page.address), None)
    return in_address or _in_attribute(page) or _near_heading(page, _LOOSE)


def form_id(page: ProductPage) -> str | None:
    """What the buy form calls the product."""
    ids = {
        node.attrs.get("value")
        for node in page.tree.css(_FORM_IDS)[:_MAX_TAGS]
        if _ID_NAME.fullmatch(node.attrs.get("name") or "") and page.route_to(node)
    }
    code = sku_of(ids.pop()) if len(ids) == 1 else None
    return code if code and (len(code) > 5 or code in page.address) else None


def id_in_address(page: ProductPage) -> str | None:
    """A number in the URL that the page's markup calls a product's id."""
    html = page.document.html
    for number in _NUMBER.findall(page.address)[:4]:
        for found in islice(re.finditer(rf"{number}(?!\d)", html), _MAX_TAGS):
            if _CALLED_ID.search(html[max(0, found.start() - 30) : found.start()]):
                return str(number)
    return None


def labelled_gtin(page: ProductPage) -> str | None:
    found = _GTIN.search(_from_heading(page))
    return gtin_of(found[1]) if found else None


def _from_heading(page: ProductPage) -> str:
    around = page.surroundings
    # A code may stand just above the heading.
    above = around[min(2, len(around) - 1)].text(separator=" ")[:300] if page.heading else ""
    text = page.document.text
    start = max(0, text.find((page.name or "")[:40]))
    return " ".join(above.split()) + " | " + text[start : start + _MAX_TEXT]


def _near_heading(page: ProductPage, pattern: re.Pattern[str]) -> str | None:
    found = pattern.search(_from_heading(page))
    return found[1] if found else None


def _in_named_tag(page: ProductPage) -> str | None:
    for node in page.tree.css(_TAGS)[:_MAX_TAGS]:
        code = sku_of(node.text()[:200])
        is_code = code and _CODE.fullmatch(code) and "price" not in label_of(node)
        if is_code and is_of_own_product(page, node):
            return code
    return None


def _in_hooked_tag(page: ProductPage) -> str | None:
    """Where classes are generated, only some data attribute says what an element is."""
    for node in page.surroundings[:4][-1].css(":is(span, p, dd)")[:_MAX_HOOKED]:
        if any(_HOOK.fullmatch(value or "") for value in node.attributes.values()):
            code = sku_of(node.text()[:200])
            if code and _CODE.fullmatch(code) and page.route_to(node):
                return code
    return None


def _in_attribute(page: ProductPage) -> str | None:
    selector = ", ".join(f"[{name}]" for name in _ATTRIBUTES)
    for node in page.tree.css(selector)[:_MAX_TAGS]:
        if is_of_own_product(page, node):
            return next(filter(None, (sku_of(node.attrs.get(name)) for name in _ATTRIBUTES)), None)
    return None
