"""Chooses a crawler's group in robots.txt by its product token (RFC 9309, section 2.2.1).

Protego takes any group whose name begins a word of the User-Agent. So groups are renamed first.
"""

import re
from functools import lru_cache

OURS = "ours"
"""The name to ask Protego for."""

_AGENT_LINE = re.compile(r"(\s*user[- ]?agent(?:\s*:|\s)\s*)([^#]*)", re.I)
_TOKEN = re.compile(r"[\w.-]*\w")
_COMPATIBLE = re.compile(r"compatible\s*;\s*([^;)]+)", re.I)
_COMMENT = re.compile(r"\([^)]*\)?")
_CONTACT = re.compile(r"\+?(?:https?://[^\s;)]*|[\w.+-]+@[\w.-]+)")
_BROWSERS = frozenset(
    """mozilla applewebkit chrome chromium headlesschrome safari version mobile gecko firefox edg
    edge opr msie""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1024)
def product_token(user_agent: str) -> str:
    """`mybot` for `MyBot/1.0 (+https://…)`, and for `Mozilla/5.0 (compatible; MyBot/1.0)`."""
    agent = _CONTACT.sub(" ", user_agent)
    outside = _COMMENT.sub(" ", agent).split()
    in_comments = re.findall(r"[\w.-]+(?=/)", agent)
    named = [*outside[:1], *_COMPATIBLE.findall(agent), *outside[1:], *in_comments]
    tokens = list(filter(None, map(_first_token, named)))
    return next((token for token in tokens if token not in _BROWSERS), tokens[0] if tokens else "")


def with_groups_renamed(text: str, token: str) -> str:
    """Each group is for `OURS`, for `*` or for others."""
    return "\n".join(_renamed(line, token) for line in text.splitlines())


def _renamed(line: str, token: str) -> str:
    if not (match := _AGENT_LINE.match(line)) or not (name := match[2].strip()):
        return line
    if name.split()[0] == "*":
        return "user-agent: *"
    # Owners also paste a whole User-Agent, or list several names on one line.
    is_ours = token in (product_token(name), *map(_first_token, name.split(",")))
    return f"user-agent: {OURS if token and is_ours else 'another'}"


def _first_token(text: str) -> str:
    match = _TOKEN.search(text.lower())
    return match[0] if match else ""
