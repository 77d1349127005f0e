import json
from decimal import Decimal

import pytest

from crawler.config.fields import hash_of_rules
from crawler.config.load import load_config
from crawler.config.schema import DomainOptions
from crawler.errors import BadInput
from crawler.extraction.decoding import is_text_type
from crawler.extraction.document import Document
from crawler.extraction.products.extract import extract
from crawler.extraction.products.rules import lists, scopes
from crawler.extraction.reading import Reading

JSON = "application/json"
PRICE = {"price": {"json": "price"}}
KETTLE = '<h1>Kettle</h1><meta property="product:price:amount" content="30">'


def read(body, fields, content_type=JSON):
    text = body if isinstance(body, str | bytes) else json.dumps(body)
    document = Document(text.encode() if isinstance(text, str) else text, content_type)
    return extract(document, "https://shop.test/k", DomainOptions(fields=fields).fields)


def price(body, rule, content_type=JSON):
    products = read(body, {"price": rule}, content_type).products
    return products[0].exported()["price"] if products else None


def rows(found, *names):
    return [tuple(each.exported()[name] for name in names) for each in found.products]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("19.9", "19.9"),
        ("1.299", "1.299"),
        ("1e3", "1000"),
        ("19.900000000000002", "19.9"),
        ('"19.90"', "19.90"),
        ('"19,90"', "19.90"),
        ('"1.299,00 €"', "1299.00"),
        ('"1.299 €"', "1299"),
        ('"$1,299.00"', "1299.00"),
        ('"1\\u00a0299,-"', "1299"),
        ('"Fr. 19.90"', "19.90"),
        ('"<bdi>19,90&nbsp;&#8364;</bdi>"', "19.90"),
        ("[19.9, null, 19.9]", "19.9"),
        *((bad, None) for bad in ("null", "0", "-5", "true", "NaN", "1e400", "9" * 40, "[]")),
        *((f'"{bad}"', None) for bad in ("", "0.00", "-5 €", "-€5", "2 for €9", "SKU7", "1.299")),
        *((f'"{bad}"', None) for bad in ("2030-01-31", "20%", "$.99")),
        ('{"amount": 5}', None),
    ],
)
def test_a_price_is_read_exactly_or_not_at_all(written, expected):
    assert price(f'{{"price": {written}}}', {"json": "price"}) == expected


def test_a_type_or_a_currency_settles_a_dot_before_three_digits():
    assert price({"p": "1.299"}, {"json": "p", "type": "decimal"}) == "1.299"
    assert price({"p": "1.299"}, {"json": "p", "type": "price"}) == "1299"
    found = read({"price": "1.299", "c": "KWD"}, PRICE | {"currency": {"json": "c"}})
    assert rows(found, "price", "currency") == [("1.299", "KWD")]


@pytest.mark.parametrize(
    ("value", "currency", "units", "expected"),
    [
        (1990, "EUR", "true", "19.90"),
        ("1990", "JPY", "true", "1990"),
        (1990, "JPY", "2", "19.90"),
        (19.9, "EUR", "2", None),
        ("19.00", "EUR", "2", None),
        (0, "EUR", "2", None),
    ],
)
def test_minor_units(value, currency, units, expected):
    rules = {"price": {"json": "p", "minor_units": units}, "currency": {"json": "c"}}
    found = read({"p": value, "c": currency, "id": 1}, rules | {"sku": {"json": "id"}})
    assert rows(found, "price") == [(expected,)]


def test_other_fields():
    data = {"price": 5, "t": "Tea &amp; cup", "id": 10**20, "n": 0, "tags": ["b", "a"], "d": -1.299}
    rules = {
        "name": {"json": "t"},
        "sku": {"json": "id"},
        "availability": {"json": "n"},
        "currency": {"json": "'EUR'"},
        "left": {"json": "n", "type": "int"},
        "delta": {"json": "d", "type": "decimal"},
        "tags": {"json": "tags"},
        "new": {"json": "absent", "type": "bool"},
    }
    added = {"left": 0, "delta": "-1.299", "tags": "a, b"}
    assert rows(read(data, PRICE | rules), "name", "sku", "availability", "currency", "fields") == [
        ("Tea & cup", str(10**20), "OutOfStock", "EUR", added)
    ]


@pytest.mark.parametrize("content_type", [JSON, "text/html; charset=latin-1", "text/plain", None])
@pytest.mark.parametrize(
    "wrapping", ["%s", "\ufeff%s\n", ")]}',\n%s", "while(1);%s", "for (;;);%s", "/**/a.cb(%s);"]
)
def test_json_is_known_by_its_start(wrapping, content_type):
    body = wrapping % '{"price": 7, "name": "Tée", "about": "<h1>X</h1><p class=price>€9"}'
    found = read(body, PRICE | {"name": {"json": "name"}}, content_type)
    assert rows(found, "name", "price", "price_source") == [("Tée", "7", "field")]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('{"related": {"price": 5}, "price": 1', "cut short"),
        ('{"price": 5}{"price": 6}', "followed by"),
        ("[" * 100_000, "too deeply"),
        ('{"price": [5, 6]}', "2 different amounts"),
        ({"price": [5] * 10_001}, "more than 10,000"),
    ],
    ids=["cut", "two", "deep", "several", "huge"],
)
def test_json_that_cannot_be_believed_is_a_problem(body, said):
    found = read(body, PRICE)
    assert said in found.problem and not found.products


def test_an_error_object_sent_as_html_is_no_notice():
    document = Document(b'{"error": "<title>404</title><h1>Page not found</h1>"}', "text/html")
    reading = Reading.of(document, "https://shop.test/k", DomainOptions(fields=PRICE).fields)
    assert (reading.notice, reading.title, reading.products) == (None, None, [])


@pytest.mark.parametrize("path", ["", "all[*]."])
def test_pages_and_json_replies_each_have_their_own_rules(path):
    rules = {
        "price": {"json": f"{path}price", "required": True},
        "sku": {"json": f"{path}id"},
        "brand": {"css": "h1", "required": True},
        "availability": {"css": "h1", "type": "bool"},
    }
    data = {"price": 7, "id": "A"}
    page, reply = read(KETTLE, rules, "text/html"), read(data | {"all": [data]}, rules)
    assert rows(page, "price", "brand", "availability") == [("30", "Kettle", "InStock")]
    assert rows(reply, "price", "brand", "availability") == [("7", None, None)]
    assert page.broken == reply.broken == []


def test_a_sold_out_product_needs_no_price_or_code():
    rules = PRICE | {"availability": {"json": "stock"}}
    assert rows(read({"price": None, "stock": 0}, rules), "availability") == [("OutOfStock",)]
    assert not read({"error": 1}, PRICE | {"availability": {"json": "state == 'on'"}}).products


def test_a_script_is_text_only_where_a_rule_reads_bodies():
    for rule, is_text in ((".price", False), ({"json": "p"}, True), ({"regex": "p"}, True)):
        fields = DomainOptions(fields={"price": rule}).fields
        assert is_text_type("application/javascript", fields) is is_text


@pytest.mark.parametrize(
    ("code", "rule", "expected"),
    [
        ('{"p": 1.299}', {}, "1.299"),
        ('<!--{"p": 7}-->', {}, "7"),
        ('window.x = {"p": 7}; start({mode: 1});', {}, "7"),
        ("window.x = window.x || {}; window['x'] = {p: 7, a: !0, b: undefined, c: '}',};", {}, "7"),
        ('// x = {"p": 1}\nvar s = "y = {p: 2}"; push({p: 7})', {}, "7"),
        ('x = JSON.parse("{\\"p\\":7}")', {}, "7"),
        ("x = JSON.parse('{\"p\":7}')", {}, "7"),
        ("a = {p: 1}; b = {p: 7}", {}, None),
        ("a = {p: 1}; window.b = {p: 7}", {"json": "b.p"}, "7"),
        ("a = {p: 1}; b = {p: 7};", {"regex": r"b = (\{.*?\});"}, "7"),
        ('x = {"p": "was 9, now 7"}', {"regex": r"now (\d+)"}, "7"),
        ('x = {"all": [1, {"p": 5}], "p": 7', {}, None),
        pytest.param('x = JSON.parse("{' + '\\"p\\":7,' * 50_000, {}, None, id="cut string"),
        ("function f() { return {all: [1, {p: 5}], p: 7} }", {}, "7"),
        ("x = {p: price2}", {}, None),
        ("x = {p: f(12.5)}", {}, None),
    ],
)
@pytest.mark.parametrize("selector", [{"css": "script"}, {"xpath": "//script/text()"}])
def test_json_in_a_script(selector, code, rule, expected):
    page = f"<script>var other = 1</script><script>{code}</script>"
    assert price(page, {"json": "p"} | selector | rule, "text/html") == expected


def test_json_in_an_attribute():
    page = '<div data-p="{&quot;a&quot;: {&quot;b&quot;: 7.5}}"></div>'
    assert price(page, {"css": "div::attr(data-p)", "json": "a.b"}, "text/html") == "7.5"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"css": "p", "regex": r"now ([\d.,]+)"}, ("1299", "EUR")),
        ({"xpath": "//p", "regex": r"\d+ €$"}, ("299", "EUR")),
        ({"regex": r"cost: ([\d.,]+)"}, ("17.5", "EUR")),
        ({"css": "script", "regex": r"fuel: ([\d.]+)", "type": "decimal"}, ("1.299", None)),
    ],
)
def test_a_regex_narrows_a_match_or_searches_the_body(rule, expected):
    page = "<p>Was <s>1.499 €</s>, now\n<b>1.299 €</b></p><script>cost: 17.5, fuel: 1.299</script>"
    assert rows(read(page, {"price": rule}, "text/html"), "price", "currency") == [expected]


def test_a_name_from_the_body_has_no_entities():
    found = read("<b>Tea &amp; cup</b>", {"sku": {"regex": "<b>(.*?)<"}}, "text/html")
    assert rows(found, "sku") == [("Tea & cup",)]


def test_a_catastrophic_regex_is_given_up(monkeypatch):
    monkeypatch.setattr(scopes, "REGEX_SECONDS", 0.01)
    found = read("a" * 99 + "b", {"price": {"regex": "(a|aa)+$"}}, "text/plain")
    assert "takes too long" in found.problem


ITEMS = {
    "cur": "EUR",
    "data": {
        "items": [
            {"id": "A", "title": "Kettle", "price": None},
            {"id": "B", "price": 2.5},
            {"advert": True},
            {"id": "C", "title": "Cup", "price": 3},
            {"id": "C", "title": "Cup", "price": 3},
        ]
    },
}
KEYS = {"sku": "id", "name": "title", "price": "price"}


@pytest.mark.parametrize(
    "rules",
    [
        {"products": {"json": "data.items"}} | {n: {"json": key} for n, key in KEYS.items()},
        {"all": {"json": "data.items[*]", "type": "list"}}
        | {n: {"json": k} for n, k in KEYS.items()},
        {name: {"json": f"data.items[*].{key}"} for name, key in KEYS.items()},
        {name: {"json": f"data.items[?id].{key}"} for name, key in KEYS.items()},
        {n: {"json": f"data.items[{'*' * (n == 'sku')}].{key}"} for n, key in KEYS.items()},
    ],
)
def test_a_list_in_json_keeps_each_value_with_its_product(rules):
    found = read(ITEMS, rules | {"currency": {"json": "cur"}})
    assert rows(found, "sku", "name", "price", "currency") == [
        ("A", "Kettle", None, "EUR"),
        ("B", None, "2.5", "EUR"),
        ("C", "Cup", "3", "EUR"),
    ]


@pytest.mark.parametrize("step", ["[*]", "[]"])
def test_variants_take_the_name_of_the_product_that_holds_them(step):
    variants = [{"sku": "S", "price": 1}, {"sku": "L", "price": 2}]
    data = [{"title": "Pot", "v": []}, {"title": "Cup", "v": variants}]
    rules = {name: {"json": f"{step}.v{step}.{name}"} for name in ("sku", "price")}
    found = read(data, rules | {"name": {"json": f"{step}.title"}})
    assert rows(found, "name", "sku", "price") == [
        ("Pot", None, None),
        ("Cup", "S", "1"),
        ("Cup", "L", "2"),
    ]


def test_an_inner_list_stays_with_its_product():
    data = [{"id": "A", "price": 1, "tags": [{"t": "new"}]}, {"id": "B", "price": 2}]
    paths = {"sku": "[*].id", "price": "[*].price", "tags": "[*].tags[*].t"}
    found = read(data, {name: {"json": path} for name, path in paths.items()})
    assert rows(found, "sku", "fields") == [("A", {"tags": "new"}), ("B", {})]


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ({"price": {"json": "data.items[*].price"}}, "2 different amounts"),
        ({"products": {"json": "data.items"}} | PRICE, "no sku, gtin or name"),
    ],
)
def test_products_that_cannot_be_told_apart_are_a_problem(rules, said):
    assert said in read(ITEMS, rules).problem


def test_a_list_past_the_limit_is_a_problem(monkeypatch):
    monkeypatch.setattr(lists, "LONGEST_LIST", 4)
    assert "more than 4" in read(ITEMS, {"products": {"json": "data.items"}} | PRICE).problem


def test_a_required_field_is_required_of_each_product():
    rules = {"products": {"json": "data.items"}, "sku": {"json": "id"}}
    assert read(ITEMS, rules | {"price": {"json": "price", "required": True}}).broken == ["price"]


TABLE = """<h2>Acme</h2><table><tr><th>Name
<tr class=p data-sku=A><td>Kettle<td class=cost>
<tr class=p data-sku=B><td>Cup<td class=cost>€2<sup>50</sup></table>"""


@pytest.mark.parametrize("whole", [{"css": "tr"}, {"xpath": "//tr"}])
@pytest.mark.parametrize(
    "each",
    [
        {"sku": ".p::attr(data-sku)", "name": "td", "price": ".cost"},
        {"sku": {"xpath": "@data-sku"}, "name": {"xpath": "./td"}, "price": {"xpath": "//td[2]"}},
        {"sku": {"regex": 'sku="(.)'}, "name": "td::text", "price": "td:contains('€')"},
    ],
)
def test_a_list_of_elements(whole, each):
    rules = {"products": whole | {"type": "list"}, "brand": {"css": "h2", "scope": "page"}}
    assert rows(read(TABLE, rules | each, "text/html"), "sku", "name", "price", "brand") == [
        ("A", "Kettle", None, "Acme"),
        ("B", "Cup", "2.50", "Acme"),
    ]


def test_a_list_in_a_script():
    page = f"<script>window.state = {json.dumps(ITEMS)};</script>"
    rules = {name: {"json": key} for name, key in (KEYS | {"currency": "cur"}).items()}
    found = read(page, rules | {"products": {"css": "script", "json": "data.items"}}, "text/html")
    assert rows(found, "sku", "currency") == [("A", "EUR"), ("B", "EUR"), ("C", "EUR")]


def test_a_page_without_the_list_is_read_as_usual():
    rules = {"products": {"css": ".card", "type": "list"}, "price": ".cost"}
    assert read(KETTLE, rules, "text/html").products[0].price == Decimal(30)


@pytest.mark.parametrize(
    ("body", "rules", "content_type"),
    [
        ({"price": 5}, PRICE, JSON),
        ([{"price": 5}], PRICE | {"products": {"json": "@"}}, JSON),
        ([{"id": 1, "p": 5}], {"sku": {"json": "[*].id"}, "price": {"json": "[*].p"}}, JSON),
        ("<b>5</b>", {"price": "b"}, "text/html"),
    ],
)
def test_a_constant_currency(body, rules, content_type):
    found = read(body, rules | {"currency": {"value": "eur"}}, content_type)
    assert rows(found, "price", "currency") == [("5", "EUR")]


def test_a_bare_code_is_still_a_selector():
    found = read("<b>5</b><eur>CHF</eur>", {"price": "b", "currency": "EUR"}, "text/html")
    assert rows(found, "currency") == [("CHF",)]


def test_released_rules_keep_their_hash_and_meaning():
    rules = {"price": {"css": ".p", "required": True}, "products": {"xpath": "//h1", "attr": "id"}}
    assert hash_of_rules(DomainOptions(fields=rules).fields) == "1332b9f723ae374a"
    assert read(KETTLE, {"products": "h1"}, "text/html").products[0].fields == {
        "products": "Kettle"
    }


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("json: 'a..b'", ":7: .*not valid JMESPath"),
        ("json: $.a", r':7: .*leave out the "\$\."'),
        ("json: $.a.0", r"did you mean json: 'a\[0\]'"),
        ("json: items.0.price", r"did you mean json: 'items\[0\].price'"),
        ("json: a[*].sale-price", r"""did you mean json: 'a\[\*\]."sale-price"'"""),
        ("json: $['sale-price']", """did you mean json: '"sale-price"'"""),
        ("minor_unit: 2", ":7: .*unknown key; did you mean minor_units"),
        ("jsonpath: a", ":7: .*unknown key; did you mean json"),
        ("jmespath: a", ":7: .*unknown key; did you mean json"),
        ("value: '1'", "takes no other key"),
        ("json: a\n   currency: EUR", ":8: .*write `currency: {value: EUR}`"),
        ("json: a\n   currency: {value: euro}", ":8: .*such as EUR"),
        ("json: a\n   sku: {value: EUR}", ":8: .*only currency"),
        ("json: lowest(a)", ":7: .*no function lowest"),
        ("json: min(a, b)", ":7: .*takes 1"),
        ("json: [*].a", ":7: .*put the expression in quotes"),
        ("regex: '(a'", ":7: .*not a valid regex"),
        (r'regex: "\d"', ":7: .*single quotes"),
        ("minor_units: cents", ":7: .*write true"),
        ("attr: a", ":5: .*give css, xpath, json or regex"),
        ("css: b", "give it json with no selector"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(tmp_path, written, said):
    (path := tmp_path / "treadlight.yaml").write_text(
        "domains:\n shop.test:\n  fields:\n   products: {json: items}\n"
        f"   price:\n    required: true\n    {written}\n"
    )
    with pytest.raises(BadInput, match=said):
        load_config(path)
