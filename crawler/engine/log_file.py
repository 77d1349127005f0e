"""Scrapy's log handler, which writes to standard error or to LOG_FILE."""

import logging

from scrapy.utils.log import get_scrapy_root_handler

from crawler.controls import clean_record


def keep_controls_out_of_log() -> None:
    """Call it as the engine is built: Scrapy makes a new handler once extensions are loaded."""
    if handler := get_scrapy_root_handler():
        handler.addFilter(clean_record)


def copy_to_log_file(text: str, level: int = logging.INFO) -> None:
    """Whatever LOG_LEVEL is, if there is a LOG_FILE: under scrapyd, that is all one sees."""
    handler = get_scrapy_root_handler()
    if isinstance(handler, logging.FileHandler):
        handler.handle(logging.LogRecord("treadlight", level, "", 0, text, None, None))
