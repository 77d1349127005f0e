import json
from base64 import urlsafe_b64decode
from types import SimpleNamespace

import http_message_signatures as rfc9421
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from crawler.client import Fetcher
from tests.support.project import QUICK
from tests.support.replies import redirect


def test_every_hop_is_signed_for_its_own_authority_with_the_published_key(web, project):
    project.run("keys", "new")
    key_file = project.folder / "bot-key.pem"
    assert "already here" in project.run("keys", "new", status=2).output
    assert key_file.stat().st_mode & 0o777 == 0o600

    other = web.catalogue(1)
    site = web.catalogue(1, {"/1": redirect(other.url("/1"))})
    signing = {"signature_key": str(key_file), "signature_agent": "https://bot.example"}
    project.configure([site, other], signing)
    project.crawl()
    with Fetcher(QUICK | signing | {"cache_dir": project.folder / "cache"}) as fetcher:
        assert "Item 1" in fetcher.fetch(site.url("/1"))

    (published,) = json.loads(project.run("keys", "directory").stdout)["keys"]
    assert "d" not in published
    key = Ed25519PublicKey.from_public_bytes(urlsafe_b64decode(published["x"] + "="))
    verifier = rfc9421.HTTPMessageVerifier(
        signature_algorithm=rfc9421.algorithms.ED25519,
        key_resolver=rfc9421.MappingKeyResolver(
            public_keys={published["kid"]: key}, private_keys={}
        ),
    )
    nonces = [
        result.parameters["nonce"]
        for each in (site, other)
        for visit in each.visits
        for result in verifier.verify(
            SimpleNamespace(method="GET", url=each.url(visit.path), headers=dict(visit.headers))
        )
    ]
    assert len(set(nonces)) == len(site.visits) + len(other.visits) >= 9
