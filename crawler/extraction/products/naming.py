"""A product's name, without what a shop adds while it is on sale or sold out."""

import re

from crawler.currencies import currencies_of, sign_in
from crawler.extraction.products.phrases import phrases_of, tokens

_BRACKETED = r"[(\[【*]+[^()\[\]【】*]{1,40}[)\]】*]+"
_ENDS = (
    re.compile(rf"\A(?:{_BRACKETED}|[^-–—|:!]{{1,30}}(?: [-–—|] |[:!]+ ))"),
    re.compile(rf"(?:{_BRACKETED}| [-–—|] (?:(?! [-–—|] ).){{1,40}})\Z"),
)
_MARK = re.compile(r"[(\[【*:!]| [-–—|] ")
_FIGURE = re.compile(r"\d[\d.,]*")
_STOCK = frozenset({"InStock", "OutOfStock", "PreOrder", "BackOrder"})
_LONGEST_BADGE = 40


def lasting_name(name: str, *, without_price: bool = False) -> str:
    """Only what brackets or a dash set apart at either end is taken off."""
    while _MARK.search(name):
        ends = (found for pattern in _ENDS if (found := pattern.search(name)))
        passing = (
            end for end in ends if _is_badge(end[0]) or (without_price and _is_price(end[0]))
        )
        end = next(passing, None)
        if not end or not (rest := (name[: end.start()] + name[end.end() :]).strip()):
            break
        name = rest
    return name


def lasting_pieces(pieces: list[str]) -> list[str]:
    """Of a heading's texts, those that are neither a badge nor a price."""
    if len(pieces) == 1:
        return pieces
    kept = [piece for piece in pieces if not (_is_badge(piece) or _is_price(piece))]
    return kept or pieces


def _is_badge(text: str) -> bool:
    if len(text) > _LONGEST_BADGE:
        return False
    words = tokens(text)
    if words[-1:] == ["%"] and not re.search(r"[-−–]\d|[^\W\d]", text):
        return False  # The strength of a drink, say.
    found = [
        *(each for each in phrases_of("pages", "whole").find(words) if each.meaning == "badge"),
        *(each for each in phrases_of("pages", "stock").find(words) if each.meaning in _STOCK),
    ]
    covered = {at for each in found for at in range(each.start, each.end)}
    return bool(found) and all(at in covered or word == ":" for at, word in enumerate(words))


def _is_price(text: str) -> bool:
    if not (_FIGURE.search(text) and sign_in(text)):
        return False
    sign = _FIGURE.sub("", text).strip(" -–—|()[]")
    # "8 ft" is a length.
    return bool(currencies_of(sign)) and not (sign.isascii() and sign.isalpha() and len(sign) < 3)
