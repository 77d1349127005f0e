"""What the client raises. A mistake in a config raises crawler.errors.BadInput."""

from crawler.errors import TreadlightError


class FetchError(TreadlightError):
    """The page could not be had. `status` is that of the last response, if there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class HaltError(FetchError):
    """The site keeps failing, or an operator has paused it: stop asking it."""


class PausedError(HaltError):
    """An operator has paused the domain, so nothing was sent."""


class NoProxyAvailableError(TreadlightError):
    """The domain's pool is empty, or each of its proxies is benched or disabled."""
