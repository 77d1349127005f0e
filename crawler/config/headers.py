"""A domain's own `headers` and `cookies`. Their values are secrets, so no error repeats one."""

import hashlib
import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, SecretStr

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)  # RFC 9110, section 5.6.2
_SET_ELSEWHERE = {
    "user-agent": "set user_agent",
    "cookie": "list them under cookies:",
    "proxy-authorization": "import the proxy with its password",
    **dict.fromkeys(("signature", "signature-input", "signature-agent"), "set signature_key"),
}
_OF_THE_CLIENT = frozenset(
    {"host", "connection", "content-length", "transfer-encoding", "accept-encoding", "range"}
    | {"te", "upgrade", "expect", "if-none-match", "if-modified-since", "proxy-connection"}
)

Secrets = Mapping[str, SecretStr]


def _with_names_and_values(given: object) -> object:
    """Before the values are checked, as that error would quote `name=secret`."""
    if isinstance(given, dict) and not all(_TOKEN.fullmatch(str(name)) for name in given):
        raise ValueError("a name may not hold a space, `:` or `=`; write name: value")
    if isinstance(given, dict) and None in given.values():
        raise ValueError("a value is missing; put quotes around one that is empty or starts with #")
    return given


def _check_values(given: Secrets) -> None:
    for name, secret in given.items():
        value = secret.get_secret_value()
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of {name} must be one line of ASCII text")


def _headers(given: Secrets) -> dict[str, SecretStr]:
    _check_values(given)
    for name in given:
        if advice := _SET_ELSEWHERE.get(name.lower()):
            raise ValueError(f"{name} cannot be set here; {advice}")
        if name.lower() in _OF_THE_CLIENT:
            raise ValueError(f"{name} cannot be set: it depends on the request")
    headers = {name.title(): value for name, value in given.items()}
    if len(headers) < len(given):
        raise ValueError("a header is listed twice; upper and lower case are the same")
    return headers


def _cookies(given: Secrets) -> dict[str, SecretStr]:
    _check_values(given)
    for name, secret in given.items():
        if ";" in secret.get_secret_value():
            raise ValueError(f"the value of {name} holds a `;`; give each cookie its own line")
    return dict(given)


_Named = Annotated[dict[str, SecretStr], BeforeValidator(_with_names_and_values)]
Headers = Annotated[_Named, AfterValidator(_headers)]
Cookies = Annotated[_Named, AfterValidator(_cookies)]


def revealed(secrets: Secrets) -> dict[str, str]:
    return {name: secret.get_secret_value() for name, secret in secrets.items()}


def hash_of_visitor(headers: Secrets, cookies: Secrets) -> str:
    """Stands for both where they may not be stored. Empty if there are none."""
    if not (headers or cookies):
        return ""
    written = repr([sorted(revealed(each).items()) for each in (headers, cookies)])
    return hashlib.sha256(written.encode()).hexdigest()[:16]


def cookie_header(own: str, jars: str) -> str:
    """Two Cookie headers as one. Of two cookies with one name, the jar's gives way."""
    names = {pair.partition("=")[0] for pair in own.split("; ")}
    others = (pair for pair in jars.split("; ") if pair and pair.partition("=")[0] not in names)
    return "; ".join([own, *others])
