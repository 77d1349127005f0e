"""The values of `alerts.rules`: the kinds of price event, and where they may be sent."""

from difflib import get_close_matches
from enum import StrEnum, auto
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, SecretStr

from crawler.config.values import one_or_many
from crawler.urls import domain_name, why_unfetchable


class EventKind(StrEnum):
    """What can happen to an offer."""

    UNDERCUT = auto()
    BELOW_TARGET = auto()
    PRICE_DROP = auto()
    PRICE_RISE = auto()
    RECORD_LOW = auto()
    BACK_IN_STOCK = auto()
    OUT_OF_STOCK = auto()


def _known_kind(name: object) -> object:
    if name in list(EventKind):
        return name
    nearest = get_close_matches(str(name).lower(), list(EventKind), n=1)
    advice = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(EventKind)}"
    raise ValueError(f"{name!r} is no event; {advice}")


def _postable(url: SecretStr) -> SecretStr:
    """The URL is a secret, so no message quotes it."""
    if reason := why_unfetchable(url.get_secret_value().strip()):
        raise ValueError(f"cannot be posted to: {reason}. An Apprise URL belongs under notify")
    return SecretStr(url.get_secret_value().strip())


_MANY = BeforeValidator(one_or_many)
EventKinds = Annotated[tuple[Annotated[EventKind, BeforeValidator(_known_kind)], ...], _MANY]
Webhooks = Annotated[tuple[Annotated[SecretStr, AfterValidator(_postable)], ...], _MANY]
AppriseUrls = Annotated[tuple[SecretStr, ...], _MANY]
DomainNames = Annotated[tuple[Annotated[str, AfterValidator(domain_name)], ...], _MANY]
Percent = BeforeValidator(lambda given: str(given).strip().removesuffix("%").strip())
