"""Which of a rendered page's replies carried its price, and how to crawl that in its place."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import yaml

from crawler.browser.interface import Subrequest
from crawler.config.domains import Domains
from crawler.config.fields import constant_advice
from crawler.diagnosis.extract.json_rule import Rules, find_json_rule
from crawler.fetching.page_loads import PageLoads
from crawler.product import Product
from crawler.urls import parameters_of, without_credentials

_TOKEN = re.compile(
    r"auth(?!or$)|token|csrf|xsrf|nonce|session|signature|expires|api.?key|(?:^|[-_])(?:sig|key|sid|jwt)$",
    re.I,
)
_OF_ANY_REQUEST = re.compile(r"accept.*|content-.*|cookie|origin|referer|user-agent|sec-.*")


@dataclass(frozen=True, slots=True, kw_only=True)
class PriceReply:
    """A JSON reply, and the rules that have been seen to read the page's price from it."""

    url: str
    method: str
    domain: str
    fields: Rules
    cautions: list[str]
    """Why a plain GET of the URL may not get the same, or the rules may not read it right."""

    @classmethod
    def find(cls, products: Sequence[Product], loads: PageLoads, domains: Domains) -> Self | None:
        # Numbered, since one URL may be asked several things. A page shows the last that it hears.
        numbered = {f"{pair[0].url}#{n}": pair for n, pair in enumerate(reversed(loads.data))}
        rule = find_json_rule(products, ((url, got.body) for url, (_, got) in numbered.items()))
        if rule is None:
            return None
        asked, _ = numbered[rule.url]
        domain = domains.of_url(asked.url)
        cautions = [*_cautions(asked, domains.options(domain).cookies)]
        if rule.unclear:
            cautions.append(
                "the rule may miss the start or end of a sale, since it does not read these "
                f"beside the price: {_listed(set(rule.unclear))}"
            )
        currency = next((each.currency for each in products if each.currency), None)
        if currency and not any(each.currency for each in rule.products):
            cautions.append(f"the reply names no currency; {constant_advice(currency)}")
        return cls(
            url=without_credentials(asked.url),
            method=asked.method,
            domain=domain,
            fields=rule.fields,
            cautions=cautions,
        )

    def lines(self) -> Iterator[str]:
        yield f"The price came in the JSON reply to {self.method} {self.url}"
        yield from ("This reads it with no browser:", "")
        start = {"start_urls": [self.url]} if self.method == "GET" else {}
        config = {"domains": {self.domain: start | {"fields": self.fields}}}
        written = yaml.safe_dump(config, default_flow_style=None, sort_keys=False, width=10_000)
        yield from (f"  {line}" for line in written.splitlines())
        if start:
            yield "  # In a watchlist, list this URL in place of the page's."
        if self.cautions:
            yield from ("", *(f"Caution: {caution}" for caution in self.cautions))


def _cautions(asked: Subrequest, configured_cookies: Iterable[str]) -> Iterator[str]:
    """They give names and never values, which may be secret."""
    headers = dict(asked.headers)
    if asked.method != "GET":
        yield f"it was a {asked.method}, which only a spider of your own can send"
    sent = {pair.partition("=")[0].strip() for pair in headers.get("cookie", "").split(";")}
    if cookies := sent - {""} - set(configured_cookies):
        yield f"it was sent cookies, which it may need: {_listed(cookies)}"
    own = {name for name in headers if not _OF_ANY_REQUEST.fullmatch(name)}
    if tokens := set(filter(_TOKEN.search, own | parameters_of(asked.url))):
        yield f"it was sent a token, which may expire: {_listed(tokens)}"
    if others := own - tokens:
        yield f"its script set headers, which you may have to put in `headers`: {_listed(others)}"


def _listed(names: set[str]) -> str:
    return ", ".join(sorted(names))[:200]
