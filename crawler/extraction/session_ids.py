"""Takes session ids out of the URLs that a site writes them into.

URLs that the user lists are left alone, and so are the keys of stored pages.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from crawler.urls import normalised, without_parameters

# A servlet's `;jsessionid=…`, and the `/(S(…))/` of ASP.NET.
_IN_PATH = re.compile(r";(?:\w*sess\w*|sid)(?:=|%3D)[^/?#;]*|/\((?:[A-Z]\([\w-]{20,}\))+\)", re.I)
_SURE_NAME = re.compile(
    r"(?:j|php|asp|asp\.net_|shop|user_?)sess(?:ion)?_?id\w*|(?:osc|xtc|mod|force_|_+|ws)sid"
    r"|zenid|cfid|cftoken|stoken",
    re.I,
)
# These name a store, an article or a conference talk too.
_UNSURE_NAME = re.compile(r"s|\w{0,8}sid|\w*(?:sess|sitzung|sesion|sesja)[\w-]*", re.I)
_TOKEN = re.compile(r"(?=.*\d)[\w.,%~-]{16,}", re.A)
_PARAMETER = re.compile(r"[?&]([^=&#]+)=([^&#]*)")

IsSession = Callable[[str, str], bool]


def shared_sessions(page_url: str, hrefs: Iterable[str]) -> IsSession:
    """A parameter with an unsure name is a session if the page gives all its links the same one.

    One that the page's own URL has was taken for part of an address, and stays.
    """
    links: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for href in hrefs:
        for name, value in _PARAMETER.findall(href) if "?" in href else ():
            if _may_be_session(name, value):
                links[name][value].add(href)
    shared = {
        (name, value)
        for name, by_value in links.items()
        for value, with_it in by_value.items()
        if len(by_value) == 1 and len(with_it) > 1
    }
    shared.difference_update(_PARAMETER.findall(page_url))
    return lambda name, value: (name, value) in shared


def without_session(url: str, is_session: IsSession = lambda name, value: False) -> str:
    path, mark, query = url.partition("?")
    if ";" in path or "/(" in path:
        url = _IN_PATH.sub("", path) + mark + query
    if not query:
        return url
    return without_parameters(url, lambda n, v: bool(_SURE_NAME.fullmatch(n)) or is_session(n, v))


def without_added_session(url: str, redirected_from: Sequence[str]) -> str:
    """A redirect's target. An unsure name is a session if that is all that the redirect added."""
    if not redirected_from:
        return url
    bare = without_session(url, _may_be_session)
    is_all = bare == url or normalised(bare) in map(normalised, redirected_from)
    return bare if is_all else without_session(url)


def _may_be_session(name: str, value: str) -> bool:
    return bool(_UNSURE_NAME.fullmatch(name) and _TOKEN.fullmatch(value))
