import json

import pytest

from crawler.config.fields import FieldRule
from crawler.config.schema import DomainOptions
from crawler.diagnosis.extract.candidates import WORDS
from crawler.diagnosis.extract.report import PageReport
from crawler.diagnosis.extract.sample import Origin, Sample, from_file
from crawler.diagnosis.extract.selectors import given_rules, on_top
from crawler.errors import BadInput
from crawler.extraction.products.candidates import Qualifier
from crawler.transport.interface import Reply

SALE = """<h1>Copper Kettle</h1><p><del>€39.90</del> <span class="price now">€29.90</span></p>
<p>Delivery €4.95</p><button>Add to cart</button><li>one<li>two"""


def markup(*offers):
    offers = [{"@type": "Offer", "priceCurrency": "EUR", **offer} for offer in offers]
    data = {"@type": "Product", "name": "Copper Kettle", "offers": offers}
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def report(body, *fields):
    html = f"<!doctype html><title>Copper Kettle</title><main>{body}</main>"
    sample = Sample(Origin.FILE, "https://shop.example/kettle", Reply(200, [], html.encode()))
    return PageReport.of(sample, "shop.example", DomainOptions(fields=given_rules(fields)))


def reasons(found):
    return {(each.amount, each.source): each.why for each in found.candidates}


def test_a_soft_404_is_not_read():
    html = b"<!doctype html><title>The Lamp Shop</title><h1>Page not found</h1>"
    sample = Sample(Origin.SITE, "https://shop.example/kettle", Reply(200, [], html))
    found = PageReport.of(sample, "shop.example", DomainOptions())
    assert "gone" in found.problem and found.products == []


def test_each_loser_has_its_reason():
    assert reasons(report(markup({"price": "39.90"}) + SALE)) == {
        ("29.90", "visible"): "chosen",
        ("39.90", "json-ld"): "where the page shows it: struck out, or a list price",
        ("39.90", "visible"): "struck out, or a list price",
        ("4.95", "visible"): "for delivery",
    }
    stale = reasons(report(markup({"price": "35.00"}) + SALE))
    assert stale["35.00", "json-ld"] == "the page does not show it"
    agreed = reasons(report(markup({"price": "29.90"}) + SALE))
    assert (agreed["29.90", "json-ld"], agreed["29.90", "visible"]) == ("chosen", "agrees")
    replaced = reasons(report(SALE, "price=del"))
    assert replaced["29.90", "visible"] == "the price field replaces it"


def test_each_variant_has_its_own_candidates():
    found = report(markup({"price": "9.00", "sku": "S1"}, {"price": "29.90", "sku": "L1"}) + SALE)
    chosen = {found.products[c.product].sku: c.amount for c in found.candidates if c.is_chosen}
    assert chosen == {"S1": "9.00", "L1": "29.90"}


def test_every_qualifier_that_costs_has_words():
    assert set(Qualifier) - set(WORDS) == {Qualifier.CURRENT, Qualifier.WITH_TAX}


def test_a_selector_that_matches_nothing_or_several_is_pointed_out():
    fields = ("a=.none", "b=li", "c={css: li, type: int, required: true}")
    text = "\n".join(report(SALE, *fields).lines())
    assert "matches nothing" in text
    assert 'one, the first usable of 2 matches: "one", "two"' in text
    assert "no usable value in 2 matches" in text
    assert "broken: no match for required c" in text


def test_rules_for_a_json_list_can_be_tried():
    def lines(body):
        rules = given_rules(["products=json:items", "sku=regex:K\\d", "price=json:cost"])
        sample = Sample(Origin.FILE, None, Reply(200, [], body))
        return "\n".join(PageReport.of(sample, None, DomainOptions(fields=rules)).lines())

    text = lines(b'{"items": [{"id": "K1", "cost": 1.5}, {"id": "K2", "cost": 2}]}')
    assert "Product 2" in text and '2 matches: "1.5", "2"' in text
    assert "it is broken: its JSON is cut short" in lines(b'{"items": [{"id": "K1"')


def test_site_text_cannot_steer_the_terminal():
    found = report(SALE.replace("Kettle", "\x1b[2J\x9b").replace("now", "\x1b]0;\x07"), "n=h1")
    assert all(line.isprintable() for line in (*found.lines(), found.as_json()))


@pytest.mark.parametrize(
    ("argument", "said"),
    [
        (".price", "write NAME=SELECTOR"),
        ("a[rel=next]", "write NAME=SELECTOR"),
        ("a=p[[", "not a valid CSS selector"),
        ("a=//p[", "not a valid XPath"),
        ("a={css: [", "not valid YAML"),
        ("price={css: p, type: bool}", "the type of price must be"),
    ],
)
def test_a_bad_field_is_refused(argument, said):
    with pytest.raises(BadInput, match=said):
        given_rules([argument])


def test_a_new_selector_keeps_the_fields_type():
    own = {"left": FieldRule(css="b", attr="title", type="int")}
    rule = on_top(own, given_rules(["left=i"]))["left"]
    assert (rule.css, rule.attribute, rule.type) == ("i", None, "int")


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    (path := tmp_path / "big.html").write_text("x" * 11)
    with pytest.raises(BadInput, match="max_body_size"):
        from_file(path, None, 10)


def test_a_pages_own_price_is_not_credited_to_a_rule_for_json():
    lines = report(markup({"price": "30"}), "price=json:cost").lines()
    assert any("30  (source: json-ld)" in line for line in lines)
