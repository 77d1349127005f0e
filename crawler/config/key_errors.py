"""Errors about one key of the config."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic_core import PydanticCustomError


def key_error(problem: str, *keys: str | int) -> PydanticCustomError:
    """An error about a key below the section being checked, so that its line can be named."""
    return PydanticCustomError("key", "{problem}", {"problem": problem, "keys": keys})


def did_you_mean(key: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(key.lower(), known, n=1, cutoff=0.4)
    return f"; did you mean {nearest[0]}?" if nearest else ""
