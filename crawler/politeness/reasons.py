"""Why a domain's gate is closed. Code acts on the cause; people read the message made from it."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto


class Cause(StrEnum):
    """What paused or halted a domain. The values are stored."""

    RATE_LIMITED = auto()
    CHALLENGE = auto()
    BANNED = auto()
    REFUSALS = auto()
    FAILURES = auto()
    NO_PROXY = auto()
    ROBOTS_UNREACHABLE = auto()
    OPERATOR = auto()
    HOURS = auto()
    NOTHING_LEFT = auto()
    NEVER_OPEN = auto()
    UNKNOWN = auto()


_MESSAGES = {
    Cause.RATE_LIMITED: "rate_limited: {}",
    Cause.CHALLENGE: "challenge: {}",
    Cause.BANNED: "banned: {}",
    Cause.HOURS: "outside {}",
    Cause.NOTHING_LEFT: "the site says that its rate limit is used up",
    Cause.NEVER_OPEN: "{}, never overlap with {}",
    Cause.NO_PROXY: "no usable proxy: {}",
    Cause.OPERATOR: "paused by an operator",
    Cause.ROBOTS_UNREACHABLE: "{}/robots.txt is unreachable ({})",
    Cause.REFUSALS: "{} refusals in a row ({})",
    Cause.FAILURES: "{} URLs failed in a row ({})",
    Cause.UNKNOWN: "{}",
}


@dataclass(frozen=True, slots=True)
class Reason:
    """A cause, with the facts that fill in its message."""

    cause: Cause
    facts: tuple[object, ...] = ()

    def __str__(self) -> str:
        return _MESSAGES[self.cause].format(*self.facts)

    @classmethod
    def from_message(cls, message: str) -> "Reason":
        """Reads the reason of a gate that was stored before gates had causes."""
        for cause, template in _MESSAGES.items():
            if match := re.fullmatch(re.escape(template).replace(r"\{\}", "(.*?)"), message, re.S):
                return cls(cause, match.groups())
        raise AssertionError("the last template fits any message")


OPERATORS_PAUSE = Reason(Cause.OPERATOR)


def halt_in_words(reason: Reason | None) -> str:
    """To follow "is". An operator's pause is kept as a halt, but is not called one."""
    return str(reason) if reason == OPERATORS_PAUSE else f"halted: {reason}"
