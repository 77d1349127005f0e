import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from crawler.extraction import decoding
from crawler.extraction.nesting import with_bounded_nesting

_LINKING = re.compile(r"<(?:a|area|iframe)\s", re.I)
_NOFOLLOW = re.compile(r"(?:^|[\s,;])(?<!:\s)(?:nofollow|none)(?:$|[\s,;])", re.I)
# An article's header holds its headline.
_FURNITURE = (
    ":is(header, .header, #header):not(article *), footer, nav, time, [role=banner],"
    " [role=navigation], [role=contentinfo], .footer, #footer, .site-header, .site-footer, .navbar"
)
_CODE = (
    "script:is(:not([type]), [type=''], [type*=script i], [type$=module i], [type*=babel i]),"
    " [onload]"
)


class Document:
    """A response body, decoded and parsed at most once, and only as far as it is read.

    Nothing here changes `tree`, so its readers may come in any order.
    """

    def __init__(self, body: bytes, content_type: str | None) -> None:
        self.body = body
        self.content_type = content_type

    @cached_property
    def html(self) -> str:
        return self._decoded[0]

    @property
    def encoding(self) -> str:
        return self._decoded[1]

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        return decoding.decode(self.body, self.content_type)

    @cached_property
    def is_html(self) -> bool:
        return decoding.is_html(self.html, self.content_type)

    @cached_property
    def tree(self) -> LexborHTMLParser:
        """Empty unless the body is HTML: markup quoted in JSON or plain text is not a page."""
        markup = with_bounded_nesting(self.html.encode(errors="replace")) if self.is_html else b""
        # With scripting off, what a <noscript> holds can spill out of it into the text.
        return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS, scripting=True)

    @cached_property
    def title(self) -> str | None:
        node = self.tree.css_first("title:not(svg *)")
        return (collapsed(node.text()) or None) if node else None

    @cached_property
    def text(self) -> str:
        return visible_text(self.tree) if self.is_html else self.html

    @cached_property
    def hrefs(self) -> list[str]:
        """As written and in order, without those marked nofollow."""
        return _hrefs_in(self.tree)

    @cached_property
    def base_href(self) -> str | None:
        hrefs = (node.attrs for node in self.tree.tags("base"))
        return next((attrs["href"] or None for attrs in hrefs if "href" in attrs), None)

    @cached_property
    def nofollow(self) -> bool:
        return any(
            _NOFOLLOW.search(node.attrs.get("content") or "")
            for node in self.tree.tags("meta")
            if (node.attrs.get("name") or "").strip().lower() == "robots"
        )

    @cached_property
    def canonical(self) -> str | None:
        """As written. None if the page names several, as search engines ignore those too."""
        links = self.tree.css("link[rel~=canonical i]")
        named = {(node.attrs.get("href") or "").strip() for node in links}
        return named.pop() or None if len(named) == 1 else None

    @cached_property
    def has_scripts(self) -> bool:
        """That a browser would run."""
        return self.has(_CODE)

    def own_text(self, ignored: Sequence[str] = ()) -> str:
        """To compare: `text` without furniture, what the selectors `ignored` match, or spaces."""
        if not self.is_html or (body := self.tree.body) is None:
            return self.text
        furniture = (node for node in body.css(_FURNITURE) if _is_only_furniture(node))
        left_out = list(chain(furniture, body.css(_UNSEEN_TAGS), *map(body.css, ignored)))
        return collapsed(_text_without(body, left_out)).replace(" ", "")

    def has(self, selector: str) -> bool:
        return self.tree.css_first(selector) is not None


def _is_only_furniture(node: LexborNode) -> bool:
    """A tag that is never closed holds the rest of the page, and `<body>` has classes too."""
    return node.tag == "time" or node.css_first("body, main, [role=main]") is None


def _text_without(root: LexborNode, left_out: list[LexborNode]) -> str:
    """Walks only the elements that hold one of `left_out`. The parser reads the rest far faster."""
    skipped, holders = {node.mem_id for node in left_out}, set[int]()
    for node in left_out:
        parent = node.parent
        while parent is not None and parent.mem_id not in holders:
            holders.add(parent.mem_id)
            parent = parent.parent
    pieces, pending = [], [root]
    while pending:
        if (node := pending.pop()).mem_id in skipped or node.tag_id == COMMENT_NODE:
            continue
        if node.mem_id in holders:
            pending += reversed(list(node.iter(include_text=True)))
        else:
            pieces.append(node.text())
    return "".join(pieces)


def _hrefs_in(tree: LexborHTMLParser, *, outermost: bool = True) -> list[str]:
    hrefs = []
    for node in tree.css("a, area, frame, iframe, noscript"):
        tag = node.tag
        if tag == "a" or tag == "area":
            attributes = node.attributes
            rel = attributes.get("rel")
            if (href := attributes.get("href")) and not (rel and "nofollow" in rel.lower().split()):
                hrefs.append(href)
        elif tag != "noscript":
            if source := node.attrs.get("src"):
                hrefs.append(source)
        elif outermost and _LINKING.search(fallback := node.text()):
            # Still unparsed, and meant for visitors like us: paging without scripts, say.
            markup = with_bounded_nesting(fallback.encode())
            hrefs += _hrefs_in(LexborHTMLParser(markup), outermost=False)
    return hrefs


def tag_ids(names: str) -> frozenset[int]:
    tree = LexborHTMLParser("")
    return frozenset(tree.create_node(name).tag_id for name in names.split())


TEXT_NODE, COMMENT_NODE = (
    node.tag_id for node in LexborHTMLParser("<p>x<!---->").tags("p")[0].iter(include_text=True)
)
_UNSEEN_TAGS = "script, style, template, noscript, iframe, noembed, noframes, title"
_UNSEEN = tag_ids(_UNSEEN_TAGS.replace(",", "")) | {COMMENT_NODE}
_INLINE = tag_ids(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q ruby s samp"
    " small span strike strong sub sup time tt u var wbr"
)

_SHORT = 500
_USUAL_SPACES = "\n\t\r\f\v\x1c\x1d\x1e\x1f\xa0"
_RARE_SPACES = "\x85\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def visible_text(tree: LexborHTMLParser) -> str:
    """Inline elements do not break a word; any other element does.

    One loop with its own stack: as fast as having lexbor edit a copy of the tree, faster than
    stripping its serialisation, and safe at any depth.
    """
    pieces: list[str] = []
    # What follows each open element. None stands for the gap at the end of a block.
    later: list[LexborNode | None] = [tree.body]
    while later:
        if (node := later.pop()) is None:
            pieces.append(" ")
        while node is not None:
            tag, following = node.tag_id, node.next
            if tag == TEXT_NODE:
                pieces.append(node.text_content or "")
            elif tag not in _UNSEEN:
                if following is not None:
                    later.append(following)
                if tag not in _INLINE:
                    pieces.append(" ")
                    later.append(None)
                following = node.first_child
            node = following
    return collapsed("".join(pieces))


def collapsed(text: str) -> str:
    if len(text) < _SHORT or (not text.isascii() and any(map(text.__contains__, _RARE_SPACES))):
        return " ".join(text.split())
    # Four times as fast on a page, as it makes a string per gap instead of one per word.
    for space in _USUAL_SPACES:
        text = text.replace(space, " ")
    return " ".join(filter(None, map(str.strip, text.split("  "))))
