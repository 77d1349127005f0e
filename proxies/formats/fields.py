"""The parts of one proxy: how each is checked, and what providers call it.

No message quotes a value: any of them may be a password.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address

from proxies.proxy import PROTOCOLS

_HOST_NAME = re.compile(r"([a-z0-9_][a-z0-9_-]{0,62}\.)*(?!\d+$)[a-z0-9_][a-z0-9_-]{0,62}")
_PORT = re.compile(r"([0-9]{1,5})(?:[.,]0+)?")  # Spreadsheets write 8080.0.


class ListError(ValueError):
    """A mistake in a list of proxies. It names the line at fault, never its password."""


@dataclass(frozen=True, slots=True)
class Defaults:
    """The values for entries that do not give their own."""

    protocol: str = "http"
    provider: str | None = None
    country_code: str | None = None


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except ListError as error:
        raise ListError(f"{place}: {error}") from None


def read_host(text: str) -> str:
    name = text.strip().lower().removesuffix(".")
    with suppress(ValueError):
        return str(ip_address(name.removeprefix("[").removesuffix("]")))
    with suppress(UnicodeError):
        if _HOST_NAME.fullmatch(name := name.encode("idna").decode()):
            return name
    raise ListError("the host is not a host name or an IP address")


def read_port(text: str) -> int:
    match = _PORT.fullmatch(text.strip())
    if not match or not 0 < int(match[1]) < 2**16:
        raise ListError("the port is not a number from 1 to 65535")
    return int(match[1])


def read_protocol(text: str) -> str:
    if (protocol := text.strip().lower()) not in PROTOCOLS:
        raise ListError(f"the protocol is not one of {', '.join(PROTOCOLS)}")
    return protocol


def read_country(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{2}", text.strip()):
        raise ListError("the country is not a two-letter code, such as DE")
    return text.strip().upper()


def read_login(username: str | None, password: str | None) -> tuple[str | None, str | None]:
    if re.search("[\0\ud800-\udfff]", f"{username}{password}"):
        raise ListError("the user or password holds a character that cannot be stored")
    # Some providers take a key as the password of an empty user.
    return username or ("" if password else None), password or None


# As a header row or JSON keys spell them.
_NAMES = {
    "host": "host hostname ip ipaddress address server proxy url",
    "port": "port portnumber",
    "username": "username user login",
    "password": "password pass passwd pwd",
    "protocol": "protocol scheme protocols type",
    "country": "countrycode country cc",
    "provider": "provider vendor",
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names.split()}
_FIELDS |= dict.fromkeys(("ipport", "hostport"), "host")


def field_named(name: str) -> str | None:
    return _FIELDS.get(_plain(name))


def choose_columns(names: Iterable[str]) -> dict[str, int]:
    """The position of each field. Of two names for one, the earlier in _NAMES wins."""
    plain = [_plain(name) for name in names]
    return {field: plain.index(name) for name, field in reversed(_FIELDS.items()) if name in plain}


def _plain(name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.lower())
    return letters.removeprefix("proxy") or letters
