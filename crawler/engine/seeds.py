"""Tells a start request from one that has only copied its `meta`, and Scrapy's mark with it."""

from scrapy import Request

from crawler.engine.keys import ANSWERED, IS_START


def is_seed(request: Request) -> bool:
    meta = request.meta
    return bool(meta.get(IS_START)) and not (meta.get(ANSWERED) or meta.get("depth"))


def mark_answered(request: Request) -> None:
    """`depth` alone would not do: a project may remove it, and an errback's requests have none."""
    if IS_START in request.meta:
        request.meta[ANSWERED] = True
