"""The classes that a page's own style sheets strike out."""

import re

from selectolax.lexbor import LexborHTMLParser

_STRIKE = "line-through"
_LONE_CLASS = re.compile(r"\.([\w-]+)")
_LONGEST_RULE = 1000
_MAX_RULES = 50


def struck_classes(tree: LexborHTMLParser) -> set[str]:
    """Only from `<style>`, and only where the selector is one class."""
    found: set[str] = set()
    for style in tree.tags("style"):
        for before in style.text().split(_STRIKE, _MAX_RULES)[:-1]:
            selectors = before[-_LONGEST_RULE:].rpartition("}")[2].partition("{")[0]
            lone = (_LONE_CLASS.fullmatch(each.strip()) for each in selectors.split(","))
            found.update(match[1] for match in lone if match)
    return found
