"""Takes session ids out of the URLs that a site writes them into.

URLs that the user lists are left alone, and so are the keys of stored pages.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from crawler.urls import normalised, parameters_of, without_parameters

# A servlet's `;jsessionid=…`, and the `/(S(…))/` of ASP.NET.
_IN_PATH = re.compile(r";(?:\w*sess\w*|sid)(?:=|%3D)[^/?#;]*|/\((?:[A-Z]\([\w-]{20,}\))+\)", re.I)
_SURE_NAME = re.compile(
    r"(?:j|php|asp|asp\.net_|shop|user_?)sess(?:ion)?_?id\w*|(?:osc|xtc|mod|force_|_+|ws)sid"
    r"|zenid|cfid|cftoken|stoken",
    re.I,
)
# These name a store, an article or a conference talk too.
_UNSURE_NAME = re.compile(r"s|(?:\w{1,8}_)?s_?id|\w*(?:sess|sitzung|sesion|sesja)[\w-]*", re.I)
_TOKEN = re.compile(r"(?=.*\d)[\w.,%~-]{16,}", re.A)
_PARAMETER = re.compile(r"[?&]([^=&#]+)=([^&#]*)")
_FEWEST_LINKS_TO_ONE_SCRIPT = 3


def session_names(asked_url: str, hrefs: Iterable[str]) -> set[str]:
    """The unsure names that a page's links show to be sessions.

    Such a token is in links to several places, and is the same in all or fresh in each. One that
    the page was asked for with is part of an address.
    """
    links: defaultdict[str, set[tuple[str, str, str]]] = defaultdict(set)
    for href in hrefs:
        if "?" in (link := href.partition("#")[0]):
            for name, value in _PARAMETER.findall(link):
                if _may_be_session(name, value):
                    links[name].add((link.partition("?")[0], value, link))
    return {name for name in links.keys() - parameters_of(asked_url) if _is_spread(links[name])}


def without_session(url: str, names: Container[str] = ()) -> str:
    """`names` are the unsure ones that this site is known to use."""

    def is_session(name: str, value: str) -> bool:
        return bool(_SURE_NAME.fullmatch(name) or (name in names and _TOKEN.fullmatch(value)))

    path, mark, query = url.partition("?")
    if ";" in path or "/(" in path:
        url = _IN_PATH.sub("", path) + mark + query
    return without_parameters(url, is_session) if query else url


def without_added_session(
    url: str, redirected_from: Sequence[str], hrefs: Iterable[str] = ()
) -> str:
    """A redirect's target. An unsure name is a session too if it is all that the redirect added."""
    if not redirected_from:
        return url
    bare = without_session(url, set(filter(_UNSURE_NAME.fullmatch, parameters_of(url))))
    if bare == url or normalised(bare) in map(normalised, redirected_from):
        return bare
    return without_session(url, session_names(redirected_from[0], hrefs))


def _is_spread(links: set[tuple[str, str, str]]) -> bool:
    paths, values, _ = (len(set(column)) for column in zip(*links, strict=True))
    if values == 1:
        return paths > 1 or len(links) >= _FEWEST_LINKS_TO_ONE_SCRIPT
    return values == paths == len(links)


def _may_be_session(name: str, value: str) -> bool:
    return bool(_UNSURE_NAME.fullmatch(name) and _TOKEN.fullmatch(value))
