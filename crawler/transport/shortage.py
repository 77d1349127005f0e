"""Tells when a request could not leave because this machine has no descriptor or port for it."""

import errno
import os
import socket
from contextlib import ExitStack

from crawler.errors import ServiceUnavailable, causes_of

RETRY_AFTER = 0.5
"""Seconds until such a request is tried again."""
_CERTAIN = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS)
_OF_PORTS = (errno.EADDRNOTAVAIL, errno.EADDRINUSE)
"""They may also mean a wrong address to bind to, or a machine without IPv6."""
_NEEDED_AT_ONCE = 4
"""For a lookup, a connection and the file of trusted certificates."""


class Shortage(ServiceUnavailable):
    """Nothing was sent, and neither the site nor the proxy is at fault. It is no attempt."""

    def __init__(self, number: int) -> None:
        if number in _OF_PORTS:
            cause, advice = "no local port is free", "widen the machine's range of ports"
        else:
            cause, advice = os.strerror(number).lower(), "raise the limit with `ulimit -n`"
        super().__init__(f"this machine cannot open a connection ({cause}): {advice}")


def shortage_by_errno(number: object) -> Shortage | None:
    if isinstance(number, int) and number in _CERTAIN:
        return Shortage(number)
    return present_shortage() if number in _OF_PORTS else None


def shortage_behind(error: BaseException) -> Shortage | None:
    """Each HTTP client wraps the system's error in some of its own."""
    for cause in causes_of(error):
        if isinstance(cause, Shortage):
            return cause
        if isinstance(cause, socket.gaierror):
            return present_shortage()
        # Twisted's errors keep the number in `osError`.
        number = getattr(cause, "errno", None) or getattr(cause, "osError", None)
        if shortage := shortage_by_errno(number):
            return shortage
        if isinstance(cause, BaseExceptionGroup):  # One for each address of the host.
            return next(filter(None, map(shortage_behind, cause.exceptions)), None)
    return None


def present_shortage() -> Shortage | None:
    """Tries it out, for a failure that gives no cause: a starved lookup says "no such host"."""
    try:
        with ExitStack() as sockets:
            for _ in range(_NEEDED_AT_ONCE):
                sockets.enter_context(socket.socket()).bind(("", 0))
    except OSError as error:
        if error.errno in (*_CERTAIN, *_OF_PORTS):
            return Shortage(error.errno)
    return None
