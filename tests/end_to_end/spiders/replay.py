"""A download handler that answers from a betamax cassette.

To record a cassette again, delete it and run its test with RECORD_CASSETTES=1.
"""

import os
from contextlib import contextmanager
from pathlib import Path

import requests
from betamax import Betamax
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import Headers
from scrapy.responsetypes import responsetypes

CASSETTES = Path(__file__).parent / "cassettes"
ORIGIN = "http://shop.test"
RECORDING = os.environ.get("RECORD_CASSETTES") == "1"


@contextmanager
def replaying(name, loopback_site):
    """Yields the handler. `loopback_site()` is called only to record."""
    session = requests.Session()
    session.trust_env = False
    session.headers.clear()
    if RECORDING:
        # As the proxy, the site is asked for ORIGIN, and its own address stays off the tape.
        session.proxies = {"http": loopback_site().origin}

    class Handler(BaseDownloadHandler):
        async def download_request(self, request):
            reply = session.request(
                request.method, request.url, data=request.body, allow_redirects=False
            )
            headers = Headers(dict(reply.headers))
            kind = responsetypes.from_args(headers, request.url, None, reply.content)
            return kind(request.url, reply.status_code, headers, reply.content)

    recorder = Betamax(session, cassette_library_dir=str(CASSETTES))
    with recorder.use_cassette(name, record="once" if RECORDING else "none"):
        yield Handler
