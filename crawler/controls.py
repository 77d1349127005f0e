"""Keeps control characters out of what people read: a site's could steer a terminal."""

import logging
import re
from typing import Any, TextIO

# With the two that reverse the direction of text. Tabs and line breaks are text.
_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e"
_IN_A_FILE = re.compile(f"[{_CONTROLS}]")
_ON_A_TERMINAL = re.compile(rf"[{_CONTROLS}]|\r(?!\n)")
_FORMATTER = logging.Formatter()


def without_controls(text: str) -> str:
    """A space stands for each, so that two numbers do not become one."""
    return _IN_A_FILE.sub(" ", text)


def for_terminal(text: str) -> str:
    """There, a lone carriage return would let the rest overwrite its line."""
    return _ON_A_TERMINAL.sub(" ", text)


def clean_record(record: logging.LogRecord) -> bool:
    """A filter for a log handler. It passes every record, and changes only one that needs it."""
    try:
        message = record.getMessage()
    except Exception:  # A filter's error would reach the caller, where the handler's is reported.
        return True
    if (clean := for_terminal(message)) != message:
        record.msg, record.args = clean, ()
    if record.exc_info:
        trace = record.exc_text or _FORMATTER.formatException(record.exc_info)
        record.exc_text = for_terminal(trace)
    return True


class CleanStream:
    """A text stream that writes no control characters. Its `buffer` still takes any bytes."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(for_terminal(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
