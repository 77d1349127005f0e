"""Renders a file for `extract --render`, with no request."""

from dataclasses import replace

from crawler.config.schema import Config, DomainOptions
from crawler.diagnosis.extract.sample import Sample
from crawler.diagnosis.offline_browser import NO_ADDRESS, render_offline
from crawler.extraction.document import Document
from crawler.fetching.content import read_page, read_reply
from crawler.fetching.page_loads import Miss, MissCause, PageLoads, needed_miss
from crawler.transport.interface import Reply

_HTML = "text/html; charset=utf-8"
_NOT_FETCHED = "nothing is fetched for a file; give its URL in place of the file"


def rendered_file(sample: Sample, config: Config, options: DomainOptions) -> Sample:
    """As in a crawl, only content reaches the browser."""
    assert sample.reply
    url, document = sample.url or NO_ADDRESS, Document(sample.reply.body, None)
    content = read_reply(url, sample.reply, options, as_page=True)
    if content.page is None or content.no_content or not document.is_html:
        return sample
    rendered, refused = render_offline(config, document.html, url)
    barred = MissCause.BARRED
    misses = [Miss(cause=barred, problem=_NOT_FETCHED, kind=r.kind, url=r.url) for r in refused]
    if rendered.cut_short:
        misses.append(Miss(cause=barred, problem=f"it was cut short: {rendered.cut_short}"))
    loads, body = PageLoads(misses=misses), rendered.html.encode(errors="replace")
    before, after = content.page.reading, read_page(url, body, _HTML, options).reading
    if miss := needed_miss(loads, page_url=url, before=before, after=after, expects_price=True):
        return replace(sample, reply=None, failure=str(miss), loads=loads)
    reply = Reply(200, [(b"content-type", _HTML.encode())], body)
    return replace(sample, reply=reply, is_rendered=True, loads=loads)
