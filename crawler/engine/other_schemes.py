"""Requests for URLs that are not on the web. They pass no middleware, and no site sees them."""

from scrapy import Request
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.exceptions import NotSupported
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.httpobj import urlparse_cached

from crawler.engine.keys import ONE_OFF
from crawler.engine.seeds import is_seed


class SchemeRefused(NotSupported):
    """Scrapy alone would have fetched it."""


async def fetch_off_the_web(
    request: Request, handlers: DownloadHandlers, settings: BaseSettings
) -> Response:
    scheme = urlparse_cached(request).scheme  # As Scrapy reads it, to pick the handler.
    if scheme == "file":
        is_spiders_own = is_seed(request) or settings.getbool(ONE_OFF)
        if not (is_spiders_own or settings["DOWNLOAD_HANDLERS"].get(scheme)):
            raise SchemeRefused(
                "a page could name any file, so only start requests may read one; "
                "list the `file` handler in DOWNLOAD_HANDLERS to allow all"
            )
    elif scheme != "data" and settings.getwithbase("DOWNLOAD_HANDLERS").get(scheme):
        raise SchemeRefused(f"{scheme}: requests can be neither paced nor sent through a pool")
    return await handlers.download_request_async(request)
