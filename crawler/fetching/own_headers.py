"""The config's headers. They are added as a request leaves, so no queue or redirect has them."""

from crawler.config.domains import Domains
from crawler.config.headers import cookie_header, revealed
from crawler.urls import host_of


def own_headers(domains: Domains, url: str, jars_cookies: str = "") -> dict[str, str]:
    """Those of the URL's own domain, on whosever behalf it is asked.

    Its `cookies` replace any of the same name among `jars_cookies`, a Cookie header's value.
    """
    options = domains.options(host_of(url))
    headers = revealed(options.headers)
    if options.cookies:
        own = "; ".join(map("=".join, revealed(options.cookies).items()))
        headers["Cookie"] = cookie_header(own, jars_cookies)
    return headers
