"""The key and the agent URL of Web Bot Auth. No message quotes the key, wherever it was pasted."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from crawler.config.textfile import read_text
from crawler.config.values import ExistingFile
from crawler.errors import BadInput
from crawler.urls import why_unfetchable

if TYPE_CHECKING:  # Slow to import, and most configs have no key.
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_MAX_KEY_BYTES = 65536
_ADVICE = "`treadlight keys new` makes one"
# A PEM header, or the Base64 with which every Ed25519 key in PKCS#8 begins.
_LOOKS_LIKE_A_KEY = re.compile(r"-----BEGIN|MC4CAQAw")


@lru_cache(maxsize=64)
def read_key(path: Path) -> "Ed25519PrivateKey":
    """The key in a PEM file. Raises ValueError for any other content."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        key = load_pem_private_key(read_text(path, _MAX_KEY_BYTES).encode(), None)
    except BadInput as error:
        raise ValueError(str(error)) from None
    except TypeError:
        advice = f"`openssl pkey -in {path.name}` prints it without one"
        raise ValueError(f"{path} is protected by a passphrase; {advice}") from None
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError(f"{path} holds no private key in PEM format; {_ADVICE}") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise ValueError(f"{path} holds a key that is not Ed25519; {_ADVICE}")
    return key


def _not_the_key_itself(given: Any) -> Any:
    if _LOOKS_LIKE_A_KEY.search(str(given)):
        raise ValueError("give the path of the key's file, not the key itself")
    return given


def _holding_a_key(path: Path) -> Path:
    read_key(path)
    return path


def _agent(url: str) -> str:
    if not re.fullmatch(r"https://[!#-?A-\[\]-~]+", url) or why_unfetchable(url):
        raise ValueError("write the site that publishes your key like https://bot.example")
    return url


KeyFile = Annotated[
    ExistingFile, BeforeValidator(_not_the_key_itself), AfterValidator(_holding_a_key)
]
AgentUrl = Annotated[str, AfterValidator(_agent)]
