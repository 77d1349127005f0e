"""What a column's heading says that it holds. The spellings are in `headings.toml`."""

import re
import unicodedata
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

from crawler.currencies import codes, sign_in
from crawler.package_data import read_toml

_LONGEST_HEADING = 80
_ASIDE = re.compile(r"\(.*\)|\[.*\]")
_NUMBER_SIGN = re.compile(r"#|№|\b[nN][°º]")
_WORD = re.compile(r"[^\W_]+")


class Role(StrEnum):
    """What a column is read for."""

    URL = "url"
    PRODUCT = "product"
    OUR_PRICE = "our_price"
    TARGET_PRICE = "target_price"
    CURRENCY = "currency"
    GTIN = "gtin"


PRICES = (Role.OUR_PRICE, Role.TARGET_PRICE)


class Claim(NamedTuple):
    """A heading's claim to a role. The lowest rank wins."""

    role: Role
    rank: int


@lru_cache(maxsize=4096)
def role_of(heading: str) -> Claim | None:
    if len(heading) > _LONGEST_HEADING:
        return None
    claims = _claims()
    if claim := claims.get(_key(heading)) or claims.get(_key(_NUMBER_SIGN.sub("no", heading))):
        return claim
    # Anything else beside a price, such as "net" or "competitor", makes it another price.
    words = words_of(heading.replace(sign_in_heading(heading) or "\0", " "))
    claim = claims.get("".join(word for word in words if word not in listed("gross")))
    if claim and claim.role in PRICES:
        return claim
    bare = _key(_ASIDE.sub("", heading))
    if (claim := claims.get(bare)) and claim.role not in (*PRICES, Role.URL):
        return Claim(claim.role, claim.rank + 100)
    claim = claims.get(bare.rstrip("0123456789"))
    return claim if claim and claim.role is Role.URL else None


def is_product_name(heading: str) -> bool:
    return role_of(heading) in (role_of("product name"), role_of("name"))


def sign_in_heading(heading: str) -> str | None:
    """The currency's, as in `Price (€)` or `price_eur`."""
    last = "".join(_WORD.findall(heading)[1:][-1:])
    return sign_in(heading) or (last if last.upper() in codes() else None)


def mentions(heading: str, kind: str) -> bool:
    """Whether a word of one of the lists is in it, even inside another."""
    key = _key(heading[:_LONGEST_HEADING])
    return any(word in key for word in listed(kind))


def is_total(cell: str) -> bool:
    return _key(_ASIDE.sub("", cell[:_LONGEST_HEADING])) in listed("total")


def words_of(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _WORD.findall("".join(x for x in letters if not unicodedata.combining(x)))


@cache
def listed(kind: str) -> frozenset[str]:
    return frozenset(map(_key, _data()[kind].split(",")))


def _key(text: str) -> str:
    return "".join(words_of(text))


@cache
def _data() -> dict[str, Any]:
    return read_toml("crawler.config.watchlist", "headings.toml")


@cache
def _claims() -> dict[str, Claim]:
    return {
        _key(spelling): Claim(Role(role), rank)
        for role, ranks in _data()["roles"].items()
        for rank, spellings in enumerate(ranks)
        for spelling in spellings.split(",")
    }
