"""Posts JSON to a webhook, with libcurl, which logs nothing and can bound a whole request."""

import json
from collections.abc import Mapping

import pycurl
from pydantic import SecretStr
from w3lib.url import safe_url_string

from crawler.config.schema import DEFAULT_USER_AGENT
from crawler.transport.trust import bundle

TIMEOUT = 10
# Not libcurl's own words, which quote the host.
_FAILURES = {
    pycurl.E_COULDNT_RESOLVE_HOST: "its host is unknown",
    pycurl.E_COULDNT_CONNECT: "it cannot be connected to",
    pycurl.E_OPERATION_TIMEDOUT: f"it did not answer within {TIMEOUT} s",
    pycurl.E_PEER_FAILED_VERIFICATION: "its certificate is not trusted",
    pycurl.E_GOT_NOTHING: "it hung up",
}


class Poster:
    """Keeps its connection from one event to the next. It follows no redirect."""

    def __init__(self, url: SecretStr) -> None:
        self._curl = curl = pycurl.Curl()
        curl.setopt(pycurl.URL, safe_url_string(url.get_secret_value()))
        curl.setopt(pycurl.USERAGENT, DEFAULT_USER_AGENT)
        curl.setopt(pycurl.HTTPHEADER, ["Content-Type: application/json", "Expect:"])
        curl.setopt(pycurl.CAINFO, bundle(None))
        curl.setopt(pycurl.TIMEOUT, TIMEOUT)
        curl.setopt(pycurl.NOSIGNAL, True)
        curl.setopt(pycurl.WRITEFUNCTION, len)

    def post(self, payload: Mapping[str, object]) -> str | None:
        """Returns why it failed, if it did. A 2xx stands even if its body breaks off."""
        self._curl.setopt(pycurl.POSTFIELDS, json.dumps(payload))
        failure = None
        try:
            self._curl.perform()
        except pycurl.error as error:
            code = int(error.args[0])
            failure = _FAILURES.get(code, f"libcurl's error {code}")
        status = self._curl.getinfo(pycurl.RESPONSE_CODE)
        if 200 <= status < 300:
            return None
        if 300 <= status < 400:
            return f"it redirects (HTTP {status}), so give its final URL"
        return failure or f"it answered HTTP {status}"

    def close(self) -> None:
        self._curl.close()
