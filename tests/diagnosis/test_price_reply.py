from decimal import Decimal

from crawler.browser.interface import Kind, Resource, Subrequest
from crawler.config.domains import Domains
from crawler.config.load import config_from
from crawler.diagnosis.extract.price_reply import PriceReply
from crawler.fetching.page_loads import PageLoads
from crawler.product import Product

URL = "https://api.shop.example/graphql?token=SECRET"
DOMAINS = Domains(config_from({"domains": {"shop.example": {"cookies": {"country": "DE"}}}}))


def exchange(body, **asked):
    reply = Resource(url=URL, status=200, headers=[], body=body)
    return Subrequest(kind=Kind.DATA, url=URL, **asked), reply


def test_the_cautions_are_of_the_very_request_and_name_no_value():
    headers = [("cookie", "country=DE; sid=SECRET"), ("authorization", "SECRET"), ("x-shop", "1")]
    priced = exchange(b'{"price": 19}', method="POST", headers=headers)
    loads = PageLoads([exchange(b"{}"), priced, exchange(b'{"reviews": 3}')])

    found = PriceReply.find([Product(price=Decimal(19), currency="EUR")], loads, DOMAINS)

    assert (found.domain, found.fields) == ("shop.example", {"price": {"json": "price"}})
    method, cookies, tokens, others, currency = found.cautions
    assert "POST" in method and "currency: {value: EUR}" in currency
    named = [each.rpartition(": ")[2] for each in (cookies, tokens, others)]
    assert named == ["sid", "authorization, token", "x-shop"]
    assert "start_urls" not in "".join(found.lines())


def test_it_tells_of_unclear_prices_and_of_the_watchlist():
    loads = PageLoads([exchange(b'{"price": 19, "deal_price": null}', method="GET", headers=[])])
    said = "\n".join(PriceReply.find([Product(price=Decimal(19))], loads, DOMAINS).lines())
    assert "beside the price: deal_price" in said and "In a watchlist, list this URL" in said


def test_no_reply_has_the_price():
    loads = PageLoads([exchange(b'{"price": 20}'), exchange(b"<p>19</p>")])
    assert PriceReply.find([Product(price=Decimal(19))], loads, DOMAINS) is None
