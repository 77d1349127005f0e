"""A product's variants: which one a page is about, and what each is called."""

import re
from math import inf
from urllib.parse import parse_qsl, urlsplit

from crawler.currencies import sign_in
from crawler.extraction.products.availability import UNAVAILABLE, availability_of
from crawler.extraction.products.candidates import Candidate, Item, Qualifier
from crawler.extraction.products.costs import SURE, cost_of
from crawler.extraction.products.markup.schema_org import Description
from crawler.extraction.products.naming import lasting_name
from crawler.extraction.products.page import ProductPage, words
from crawler.extraction.products.ranking import Ranking
from crawler.extraction.products.values import text_of
from crawler.extraction.products.visible.codes import labelled_sku

_CHOSEN = (
    "option[selected], input[checked],"
    " input[type=hidden]:is([name=id], [name*=variant i], [name*=sku i])"
)
_OPTION_PARTS = re.compile(r" [-–—|] |[()]")
_MAX_OPTIONS = 600
_SHORTEST_ID = 2


def selected_candidates(candidates: list[Candidate], url: str) -> list[Candidate]:
    """Of offers that have no code, those that the URL selects."""
    if "?" not in url:
        return candidates
    query = _query(url)
    selected = [each for each in candidates if _selects(query, each.link)]
    return selected or candidates


def in_order(
    description: Description, page: ProductPage, ranking: Ranking
) -> tuple[list[Item], list[Item]]:
    """The variants with the page's own first, and those that the page may be showing."""
    variants = list(description.variants.values())
    costs = {id(each): ranking.cost_of_showing(each.candidates) for each in variants}
    least = min(costs.values())
    priced_so = [each for each in variants if costs[id(each)] == least < inf]
    selected = _selected_by(page.url, variants)
    shown = _marked_as_shown(description, page, priced_so or variants)
    if selected and selected is not shown:
        # Many shops send the default variant's page, and leave the URL to a script.
        is_default_page = priced_so and not any(each is selected for each in priced_so)
        shown = shown if shown or is_default_page else selected
    showing = [shown] if shown else priced_so or _same_priced(variants)
    leaders = [selected] if selected else showing or variants
    first = min(leaders, key=_preference)
    return [first, *(each for each in variants if each is not first)], showing


def _preference(variant: Item) -> tuple[object, ...]:
    """A new item in stock that anyone can buy, and then the cheapest."""
    offers = (
        (cost_of(each, ignoring=Qualifier.SOLD_OUT), each.amount) for each in variant.candidates
    )
    cost, amount = min(offers, default=(inf, 0))
    return cost > SURE, variant.product.availability in UNAVAILABLE, amount


def _same_priced(variants: list[Item]) -> list[Item]:
    """Where all cost the same, the page's one price is that of each."""
    prices = {frozenset(each.amount for each in variant.candidates) for variant in variants}
    return variants if len(prices) == 1 else []


def _selected_by(url: str, variants: list[Item]) -> Item | None:
    query, parts = _query(url), urlsplit(url)
    values = {value for _, value in query} | set(parts.path.split("/"))
    return (
        _only([each for each in variants if any(_selects(query, link) for link in each.links)])
        or _only([each for each in variants if each.product.sku in values])
        or _only(
            [each for each in variants if any(_is_at(parts.path, link) for link in each.links)]
        )
    )


def _marked_as_shown(
    description: Description, page: ProductPage, variants: list[Item]
) -> Item | None:
    """The one that the buy form, the code on the page or the markup's own code names."""
    if len(variants) == 1:
        return variants[0]
    chosen = {node.attrs.get("value") for node in page.tree.css(_CHOSEN)[:_MAX_OPTIONS]}
    if found := _only([each for each in variants if not _ids(each).isdisjoint(chosen)]):
        return found
    for code in (labelled_sku(page), description.main.product.sku):
        if code and (found := _only([each for each in variants if each.product.sku == code])):
            return found
    heading = words(page.name or "")
    return _only([each for each in variants if words(each.product.name or "") == heading])


def name_variants(variants: list[Item], product_name: str | None, page: ProductPage) -> None:
    """Each gets the product's name, and whatever the page has that tells it from the others."""
    known = words(product_name or "")
    for variant in variants:
        own = variant.product.name
        if not own or (product_name and len(words(own) & known) * 2 <= len(known)):
            variant.product.name = " ".join(filter(None, (product_name, own))) or None
    # The amount stays where nothing else tells them apart, as with gift cards.
    names = [lasting_name(each.product.name or "", without_price=True) for each in variants]
    if len(set(names)) == len(variants):
        for variant, name in zip(variants, names, strict=True):
            variant.product.name = name or None
    if _are_distinct(variants):
        return
    for variant in variants:
        _add_to_name(variant, variant.traits)
    if _are_distinct(variants):
        return
    options = {node.attrs.get("value"): node for node in page.tree.tags("option")[:_MAX_OPTIONS]}
    for variant in variants:
        for key in sorted(_ids(variant) & options.keys())[:1]:
            parts = _OPTION_PARTS.split(text_of(options[key].text()) or "")
            lasting = (part for part in parts if not sign_in(part) and not availability_of(part))
            _add_to_name(variant, " ".join(" ".join(lasting).split()))


def _add_to_name(variant: Item, more: str) -> None:
    name = variant.product.name or ""
    if not words(more) <= words(name):
        variant.product.name = f"{name} {more}".strip()


def _are_distinct(variants: list[Item]) -> bool:
    return len({each.product.name for each in variants}) == len(variants)


def _ids(variant: Item) -> set[str]:
    values = {value for link in variant.links for _, value in _query(link)}
    return {each for each in (*values, variant.product.sku) if each and len(each) >= _SHORTEST_ID}


def _only(variants: list[Item]) -> Item | None:
    return variants[0] if len(variants) == 1 else None


def _query(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url[:2000].partition("#")[0].partition("?")[2]))


def _selects(query: set[tuple[str, str]], link: str) -> bool:
    own = _query(link) if query else None
    return bool(own and own <= query)


def _is_at(path: str, link: str) -> bool:
    return len(path) > 1 and "?" not in link and link.partition("#")[0].endswith(path)
