"""The text of an element as one string, with a way back from each piece to its node."""

from bisect import bisect_right
from math import inf

from selectolax.lexbor import LexborNode

from crawler.extraction.document import COMMENT_NODE, TEXT_NODE, tag_ids

LINE_BREAK = "\n"
INLINE_BREAK = "\t"
REACH = 600
"""The pieces that are read after the heading."""
_MAX_PIECES = 20_000
_MAX_TEXT_AFTER_HEADING = 12_000
_MAX_TEXT_BEFORE_HEADING = 3000
_LONGEST_PIECE = 2000
_GROUP_SPACES = ("\xa0", "\u202f")
_INVISIBLE = "\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2060\u2066\u2067\u2068\u2069\ufeff"
_WITHOUT_INVISIBLE = str.maketrans("", "", _INVISIBLE)
# UTF-8 that the shop once read as Latin-1.
_GARBLED = {"â\x82¬": "€", "â‚¬": "€", "Â£": "£"}
_UNREAD = tag_ids("script style template noscript iframe svg select textarea title") | {
    COMMENT_NODE
}
_FURNITURE = tag_ids("nav footer")
_SUBHEADINGS = tag_ids("h2 h3 h4 h5 h6")
_INLINE = tag_ids(
    "a abbr b bdi bdo big cite data del em font i img ins mark meta link nobr s small span strike"
    " strong sub sup time u wbr"
)


class Layout:
    """Each text node is a piece. A tab parts two pieces of one line, and a newline two lines."""

    def __init__(
        self, root: LexborNode | None, surroundings: list[LexborNode], reach: int = REACH
    ) -> None:
        """`surroundings` is the heading, then each element around it, or empty."""
        self.nodes: list[LexborNode] = []
        self.pieces: list[str] = []
        self.starts: list[int] = []
        self.joints: list[int] = []
        """For each piece, the depth of the element that holds both it and the one before."""
        self.subheadings: list[int] = []
        self.heading = range(0)
        """The pieces of the page's heading."""
        self.is_cut = False
        """Whether the reach ended before the text did."""
        self.text = self._walk(root, surroundings, reach)

    def piece_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def end_of(self, piece: int) -> int:
        return self.starts[piece] + len(self.pieces[piece])

    def joint(self, piece: int) -> int:
        """As `joints`, and less than any depth past either end."""
        return self.joints[piece] if 0 < piece < len(self.joints) else -1

    def line_around(self, offset: int) -> tuple[int, int]:
        end = self.text.find(LINE_BREAK, offset)
        return self.text.rfind(LINE_BREAK, 0, offset) + 1, len(self.text) if end < 0 else end

    def element(self, piece: int) -> LexborNode:
        node = self.nodes[piece]
        return node.parent or node

    def _walk(self, root: LexborNode | None, surroundings: list[LexborNode], reach: int) -> str:
        around = {node.mem_id for node in surroundings}
        heading_tag = surroundings[0].tag_id if surroundings else None
        pieces = self.pieces
        parts: list[str] = []
        node, open_elements = _start(root, surroundings)
        gap, length, joint = "", 0, 0
        limit = _MAX_PIECES if surroundings else reach
        longest = inf if surroundings else _MAX_TEXT_AFTER_HEADING
        heading_start = heading_depth = -1
        while True:
            if node is None:
                if not open_elements:
                    break
                node = open_elements.pop()
                if (depth := len(open_elements)) < joint:
                    joint = depth
                if depth == heading_depth:
                    self.heading, heading_depth = range(heading_start, len(pieces)), -1
                    limit = len(pieces) + reach
                    longest = length + _MAX_TEXT_AFTER_HEADING
                    gap = LINE_BREAK
                elif node.tag_id not in _INLINE:
                    gap = LINE_BREAK
            elif (tag := node.tag_id) == TEXT_NODE:
                written = node.text_content or ""
                if not written.isspace() and (piece := _tidied(written)):
                    parts += (gap, piece)
                    self.starts.append(length + len(gap))
                    length += len(gap) + len(piece)
                    pieces.append(piece)
                    self.nodes.append(node)
                    self.joints.append(joint)
                    gap, joint = INLINE_BREAK, len(open_elements)
                    if len(pieces) > limit or length > longest:
                        self.is_cut = True
                        break
                elif written in _GROUP_SPACES and gap == INLINE_BREAK and not node.next:
                    gap = " "  # A thousands separator in an element of its own.
            elif tag not in _UNREAD and (tag not in _FURNITURE or node.mem_id in around):
                if tag not in _INLINE:
                    gap = LINE_BREAK
                if tag == heading_tag and node.mem_id == surroundings[0].mem_id:
                    heading_start, heading_depth = len(pieces), len(open_elements)
                elif tag in _SUBHEADINGS:
                    self.subheadings.append(len(pieces))
                open_elements.append(node)
                node = node.first_child
                continue
            node = node.next
        return "".join(parts)


def _start(
    root: LexborNode | None, surroundings: list[LexborNode]
) -> tuple[LexborNode | None, list[LexborNode]]:
    """The first node to read, and the elements around it. Menus far above the heading are left."""
    length = 0
    for level, node in enumerate(surroundings[:-1]):
        while (before := node.prev) is not None:
            if before.tag_id not in _UNREAD:
                length += len(before.text(strip=True))
            if length > _MAX_TEXT_BEFORE_HEADING:
                return node, surroundings[-2:level:-1]
            node = before
    return root.first_child if root else None, []


def _tidied(text: str) -> str:
    piece = " ".join(text.split())[:_LONGEST_PIECE]
    if piece.isascii():
        return piece
    if "â" in piece or "Â" in piece:
        for garbled, sign in _GARBLED.items():
            piece = piece.replace(garbled, sign)
    return piece if piece.isprintable() else piece.translate(_WITHOUT_INVISIBLE).strip()
