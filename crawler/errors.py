"""Failures that end a command with one clear line, and the exit statuses."""

from collections.abc import Iterator
from enum import IntEnum


class ExitStatus(IntEnum):
    """What a command exits with."""

    DONE = 0
    ERROR = 1
    BAD_INPUT = 2
    WORK_LEFT = 3


class TreadlightError(Exception):
    """A failure shown without a traceback. Its message names the cause and what to do next."""

    exit_status = ExitStatus.ERROR


class BadInput(TreadlightError):
    """Bad usage, config or input. Nothing was changed."""

    exit_status = ExitStatus.BAD_INPUT


class ServiceUnavailable(TreadlightError):
    """The database, Redis or the state folder cannot be used."""


def causes_of(error: BaseException) -> Iterator[BaseException]:
    """The error, and then each one behind it. Libraries wrap the system's in their own."""
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        yield cause
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__
