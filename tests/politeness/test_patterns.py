import re
from dataclasses import astuple

import pytest

from crawler.politeness.patterns import find
from crawler.politeness.signatures import SIGNATURES


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("block", "you are blocked.", "blocked"),
        ("bots?!", "a bot!", "bot!"),
        ("(?:your|this) ip", "this ip", "this ip"),
        ("(?:un|)usual", "as usual", "usual"),
        ("(?:web)?spider", "a spider", "spider"),
        (r"\bid\b", "idle", None),
        ("[ts]u red", "su red", "su red"),
        ("拒否", "拒否されました", "拒否"),
        ("(?:accès|ip) refus", "ip refused", "ip refused"),
    ],
)
def test_finding(pattern, text, found):
    assert find((pattern,), text) == found


def test_the_earliest_match_is_given():
    assert find(("denied", "sorry"), "sorry, denied") == "sorry"


def test_no_pattern_in_the_data_has_a_choice_outside_a_group():
    rule = SIGNATURES.interstitial
    lists = [rule.accusations, rule.walls, *rule.cues.values(), *astuple(SIGNATURES.refusal)[2:]]
    for pattern in (pattern for patterns in lists for pattern in patterns):
        re.compile(pattern)
        rest, groups = pattern, 1
        while groups:
            rest, groups = re.subn(r"\([^()]*\)", "", rest)
        assert "|" not in rest, pattern
