"""The verdict on a reply that did not come through Scrapy: the client's, or a probe's."""

from collections.abc import Mapping

from crawler.config.schema import DomainOptions
from crawler.extraction.document import Document, is_text_type
from crawler.politeness.challenge import recognise
from crawler.politeness.verdict import Judgement, judge_response


def judge_reply(
    url: str,
    status: int,
    headers: Mapping[str, str],
    body: bytes,
    options: DomainOptions | None = None,
    *,
    proxied: bool,
    now: float,
) -> Judgement:
    """Header names are in lower case. With `options`, the domain's own markers count too."""
    content_type = headers.get("content-type")
    document = Document(body if is_text_type(content_type) else b"", content_type)
    challenge = recognise(status, headers, url, document, options)
    return judge_response(status, headers, challenge, proxied=proxied, now=now)
