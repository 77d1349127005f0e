from base64 import urlsafe_b64decode
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from crawler.config.load import config_from
from crawler.errors import BadInput
from crawler.fetching.signing import sign

# The test key of RFC 9421, appendix B.1.4.
KEY = ed25519.Ed25519PrivateKey.from_private_bytes(
    urlsafe_b64decode("n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU=")
)
AGENT = "https://signature-agent.test"


def pem(key, encryption=None):
    locked = encryption or forms.NoEncryption()
    return key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, locked)


@pytest.mark.parametrize("url", ["https://example.com/a?b", "https://me:pw@EXAMPLE.com:443/"])
def test_the_web_bot_auth_drafts_vector_is_reproduced(url):
    nonce = (
        "e8N7S2MFd/qrd6T2R3tdfAuuANngKI7LFtKYI/vowzk4lAZYadIX6wW25MwG7DCT9RUKAJ0qVkU0mEeLElW1qg=="
    )
    created, expires = (datetime.fromtimestamp(at, UTC) for at in (1735689600, 1735693200))
    assert sign(KEY, AGENT, url, created, expires, nonce) == {
        "Signature-Agent": f'"{AGENT}"',
        "Signature-Input": 'sig1=("@authority" "signature-agent");created=1735689600'
        ';keyid="poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U";alg="ed25519";expires=1735693200'
        f';nonce="{nonce}";tag="web-bot-auth"',
        "Signature": "sig1=:jdq0SqOwHdyHr9+r5jw3iYZH6aNGKijYp/EstF4RQTQdi5N5YYKrD+mCT1HA1nZDsi6nJK"
        "uHxUi/5Syp3rLWBA==:",
    }


@pytest.mark.parametrize(
    ("content", "given", "words"),
    [
        (b"", {}, "no private key|empty"),
        (pem(KEY)[:60], {}, "no private key"),
        (pem(ec.generate_private_key(ec.SECP256R1())), {}, "not Ed25519"),
        (pem(KEY, forms.BestAvailableEncryption(b"x")), {}, "passphrase"),
        (pem(KEY), {"signature_key": pem(KEY).decode()}, "not the key itself"),
        (pem(KEY), {"signature_key": "absent.pem"}, "there is no file"),
        (pem(KEY), {"signature_key": None}, "needs signature_key"),
        (pem(KEY), {"signature_agent": None}, "needs signature_agent"),
        (pem(KEY), {"signature_agent": "bot.example"}, "like https://bot.example"),
        (pem(KEY), {"signature_agent": 'https://a.test/"'}, "like https://bot.example"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_key_is_a_config_error_that_does_not_quote_it(tmp_path, content, given, words):
    (path := tmp_path / "key.pem").write_bytes(content)
    with pytest.raises(BadInput, match=words) as raised:
        config_from({"fetcher": {"signature_key": str(path), "signature_agent": AGENT} | given})
    assert "MC4C" not in str(raised.value)
