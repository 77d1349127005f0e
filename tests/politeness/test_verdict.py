import pytest

from crawler.politeness.stated_waits import (
    LONGEST_RESET,
    LONGEST_RETRY_AFTER,
    UNSTATED_RESET,
    parse_rate_limit,
    parse_retry_after,
)
from crawler.politeness.verdict import judge_response

NOON = 1_767_268_800  # 2026-01-01 12:00 UTC


@pytest.mark.parametrize(
    ("status", "headers", "proxied", "verdict", "doubtful"),
    [
        (200, {}, False, "ok", False),
        (304, {}, False, "not_modified", False),
        (301, {}, False, "redirect", False),
        (410, {}, True, "gone", False),
        (403, {}, False, "forbidden", False),
        (403, {}, True, "forbidden", True),
        (400, {}, True, "forbidden", False),
        (429, {}, True, "rate_limited", False),
        (503, {"retry-after": "5"}, False, "rate_limited", False),
        (503, {"retry-after": "soon"}, False, "server_error", False),
        (408, {}, False, "server_error", False),
        (502, {}, True, "server_error", True),
        (430, {}, False, "rate_limited", False),
        (403, {"retry-after": "5"}, True, "rate_limited", False),
        (404, {"retry-after": "5"}, False, "rate_limited", False),
        (404, {"retry-after": "0"}, False, "gone", False),
        (403, {"x-ratelimit-remaining": "0"}, False, "rate_limited", False),
        (402, {}, True, "forbidden", True),
        (402, {"crawler-price": "USD 0.01"}, True, "forbidden", False),
    ],
)
def test_statuses(status, headers, proxied, verdict, doubtful):
    judgement = judge_response(status, headers, None, proxied=proxied, now=NOON)
    assert (judgement.verdict, judgement.doubtful) == (verdict, doubtful)


@pytest.mark.parametrize("status", [200, 302, 403, 404, 429, 503])
def test_a_challenge_is_one_at_any_status(status):
    assert judge_response(status, {}, "captcha", proxied=True, now=NOON).verdict == "challenge"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": " 120 "}, 120),
        ({"retry-after": "Thu, 01 Jan 2026 12:01:00 GMT"}, 60),
        ({"retry-after": "Thu Jan  1 12:01:00 2026"}, 60),
        ({"retry-after": "Thu, 01 Jan 2026 11:00:00 GMT"}, 0),
        (
            {
                "retry-after": "Thu, 01 Jan 2026 11:00:30 GMT",
                "date": "Thu, 01 Jan 2026 11:00:00 GMT",
            },
            30,
        ),
        ({"retry-after": "9" * 400}, LONGEST_RETRY_AFTER),
        ({"retry-after": "-5"}, None),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert parse_retry_after(headers, NOON) == seconds


def spent(reset, prefix="x-ratelimit", **more):
    return {f"{prefix}-remaining": "0", f"{prefix}-reset": str(reset), **more}


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"ratelimit": '"default";r=0;t=30'}, 30),
        ({"ratelimit": '"default";r=5;t=30'}, None),
        ({"ratelimit": '"a,r=0";r=9;t=99, "b";t=7;r=0, "c";r=0;t=3'}, 7),
        ({"ratelimit": "limit=10, remaining=0, reset=4"}, 4),
        ({"ratelimit": '"default";r=0'}, UNSTATED_RESET),
        (spent(3), 3),
        (spent(3, "ratelimit"), 3),
        (spent(2.5, "x-rate-limit"), 2.5),
        (spent(NOON + 20), 20),
        (spent((NOON + 20) * 1000), 20),
        (spent(NOON - 3590, date="Thu, 01 Jan 2026 11:00:00 GMT"), 10),
        (spent("2026-01-01T12:00:09Z"), 9),
        (spent(NOON - 5), 0),
        (spent(60, age="45"), 15),
        (spent(86400), LONGEST_RESET),
        (spent("9" * 400), LONGEST_RESET),
        ({"x-ratelimit-remaining": "-1", "x-ratelimit-reset": "9"}, None),
        ({"x-ratelimit-remaining": "10", "x-ratelimit-reset": "9"}, None),
    ],
)
def test_a_rate_limit_with_nothing_left(headers, seconds):
    assert parse_rate_limit(headers, NOON) == seconds


def test_retry_after_overrules_a_rate_limits_reset():
    headers = spent(60) | {"retry-after": "2"}
    assert judge_response(429, headers, None, proxied=False, now=NOON).retry_after == 2
