"""Web Bot Auth: a signature (RFC 9421) by which a site can check who is crawling.

`Signature-Agent` is a plain string, as Cloudflare requires. A newer draft has a dictionary.
"""

import hashlib
import json
import secrets
from base64 import b64encode, urlsafe_b64encode
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from crawler.config.schema import Fetching
from crawler.config.signing_key import read_key
from crawler.urls import origin_of

DIRECTORY_PATH = "/.well-known/http-message-signatures-directory"
DIRECTORY_TYPE = "application/http-message-signatures-directory+json"
LIFETIME = timedelta(minutes=5)
"""Short, since whoever sees a signature can replay it at that site, but past most clocks' error."""
_NONCE_BYTES = 64


@dataclass
class _Request:
    url: str
    headers: dict[str, str]
    method: str = "GET"


def signature_headers(options: Fetching, url: str) -> dict[str, str]:
    """For one request to the authority of `url`. Empty unless the config has a key."""
    if not (options.signature_key and options.signature_agent):
        return {}
    now, nonce = datetime.now(UTC), b64encode(secrets.token_bytes(_NONCE_BYTES)).decode()
    key = read_key(options.signature_key)
    return sign(key, options.signature_agent, url, now, now + LIFETIME, nonce)


def sign(
    key: Ed25519PrivateKey, agent: str, url: str, created: datetime, expires: datetime, nonce: str
) -> dict[str, str]:
    import http_message_signatures as rfc9421  # Most crawls never need it.

    request, key_id = _Request(origin_of(url), {"Signature-Agent": f'"{agent}"'}), thumbprint(key)
    keys = rfc9421.MappingKeyResolver(public_keys={}, private_keys={key_id: key})
    signer = rfc9421.HTTPMessageSigner(
        signature_algorithm=rfc9421.algorithms.ED25519, key_resolver=keys
    )
    signer.sign(
        request,
        key_id=key_id,
        created=created,
        expires=expires,
        nonce=nonce,
        label="sig1",
        tag="web-bot-auth",
        covered_component_ids=("@authority", "signature-agent"),
    )
    return request.headers


def public_jwk(key: Ed25519PrivateKey) -> dict[str, str]:
    """RFC 8037, with the members in the order that a thumbprint needs."""
    return {"crv": "Ed25519", "kty": "OKP", "x": _base64url(key.public_key().public_bytes_raw())}


def thumbprint(key: Ed25519PrivateKey) -> str:
    """RFC 7638. Signatures name their key by it."""
    canonical = json.dumps(public_jwk(key), separators=(",", ":"))
    return _base64url(hashlib.sha256(canonical.encode()).digest())


def _base64url(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")
