from urllib.parse import quote

import pytest

from crawler.robots.rules import MAX_ROBOTS_BYTES, Availability, Doubt, KnownRules, Rules, note_name

ORIGIN = "http://shop.test"
AGENT = "ExampleBot/1.0 (+https://example.org/crawler; ops@example.org)"


def test_the_group_is_chosen_by_name_not_by_contact_details():
    rules = Rules.from_body(
        b"\xef\xbb\xbfUser-agent: crawler\nAllow: /\n\nUser-agent: *\nDisallow: /\nCrawl-delay: .5",
        0,
    )
    assert not rules.allows(f"{ORIGIN}/a", AGENT)
    assert rules.crawl_delay(AGENT) == 0.5


def test_a_line_cut_by_the_size_limit_is_dropped():
    head, cut = b"User-agent: *\nDisallow: /\n#", b"\nAllow: /"
    body = head + b"-" * (MAX_ROBOTS_BYTES - len(head) - len(cut)) + cut + b"public\n"
    assert not Rules.from_body(body, 0).allows(f"{ORIGIN}/private", AGENT)


def test_a_note_keeps_the_unproven_proxy_and_may_have_none():
    rules = Rules("", 5, unproven=3)
    assert Rules.from_note(rules.to_note()) == rules
    assert Rules.from_note(b'["", 5, "fetched"]') == Rules("", 5)


def test_rules_last_a_day_and_across_runs():
    book, rules = KnownRules(run_started_at=500), Rules("User-agent: *\nDisallow: /ü", 0)
    book.read("shop.test", {note_name(ORIGIN): rules.to_note()})
    assert book.current("shop.test", ORIGIN, 86399, 900) == rules
    assert book.current("shop.test", ORIGIN, 86400, 900) is None
    assert book.current("shop.test", "https://shop.test", 1, 900) is None


def test_a_failure_is_remembered_only_for_a_while_in_its_own_run():
    failure = {note_name(ORIGIN): Rules("", 100, Availability.WAIVED).to_note()}
    this_run, next_run = KnownRules(0), KnownRules(200)
    for book in (this_run, next_run):
        book.read("shop.test", failure)
    assert this_run.current("shop.test", ORIGIN, 300, 900)
    assert not this_run.current("shop.test", ORIGIN, 1001, 900)
    assert not next_run.current("shop.test", ORIGIN, 300, 900)


def test_a_name_run_together_with_its_contact_still_counts():
    rules = Rules("User-agent: ExampleBot\nDisallow: /", 0)
    assert not rules.allows(f"{ORIGIN}/a", "ExampleBot/1.0(+https://example.org/bot)")


@pytest.mark.parametrize(
    ("agent", "group", "is_ours"),
    [
        ("PriceWatch/1.0", "pricewatch", True),
        ("PriceWatch/1.0", "PriceWatch/2.0", True),
        ("PriceWatch/1.0", "PriceWatch*", True),
        ("PriceWatch/1.0", "Other, PriceWatch", True),
        ("PriceWatch/1.0", "Price", False),
        ("PriceWatch/1.0", "PriceWatch-Images", False),
        ("PriceWatch/1.0", "ours", False),
        ("Acme Price Bot 2", "Acme Price Bot", True),
        ("PriceWatch/1.0 Scrapy/2.19", "Scrapy", False),
        ("Mozilla/5.0 (compatible; MyBot/1.0)", "MyBot", True),
        ("Mozilla/5.0 (compatible; MyBot/1.0)", "Mozilla", False),
        ("Mozilla/5.0 (compatible; MyBot/1.0)", "Mozilla/5.0 (compatible; Other/1.0)", False),
        ("Mozilla/5.0 (X11; Linux) AppleWebKit/537 Chrome/120 Safari/537 MyBot/1", "mybot", True),
        ("Mozilla/5.0 (X11; Linux; MyBot/1.0) Firefox/130", "mybot", True),
    ],
)
def test_the_group_is_chosen_by_product_token(agent, group, is_ours):
    rules = Rules(f"User-agent: *\nAllow: /\n\nUser-agent: {group}\nDisallow: /", 0)
    assert rules.allows(f"{ORIGIN}/a", agent) != is_ours


def legacy(text):
    return quote(text, encoding="cp1251")


@pytest.mark.parametrize(
    ("lines", "path", "is_allowed"),
    [
        ("Disallow: /поиск", "/a", True),
        ("Disallow: /поиск", legacy("/поиск/1"), False),
        ("Disallow: /\nAllow: /каталог", "/a", False),
        ("Disallow: /\nAllow: /каталог", legacy("/каталог"), True),
        ("Disallow: /\nAllow: /каталог", legacy("/корзина"), False),
        ("Disallow:\xa0/a\xa0 # закрыто", "/a", False),
        ("яDisallow: /a", "/a", False),
    ],
)
def test_bytes_that_are_not_utf8_mean_themselves(lines, path, is_allowed):
    rules = Rules.from_body(f"User-agent: *\n{lines}\n".encode("cp1251"), 0)
    assert Rules.from_note(rules.to_note()).allows(ORIGIN + path, AGENT) == is_allowed


@pytest.mark.parametrize("path", ["/tü", "/t%C3%BC", "/t%c3%bc/1"])
def test_utf8_matches_however_it_is_escaped(path):
    assert not Rules("User-agent: *\nDisallow: /tü", 0).allows(ORIGIN + path, AGENT)


@pytest.mark.parametrize(
    ("lines", "delay"),
    [
        ("Request-rate: 2/1m", 30),
        ("Request-rate: 1/5\nCrawl-delay: 9", 9),
        ("Request-rate: 0/5s", 0),
        ("Request-rate: 10/m", 6),
        ("request-rate: 1 / 1.5 s 0800-1200", 1.5),
        (f"Request-rate: 1/{'9' * 400}d", 86400),
    ],
)
def test_the_slower_of_request_rate_and_crawl_delay_applies(lines, delay):
    assert Rules(f"User-agent: *\n{lines}", 0).crawl_delay(AGENT) == delay


@pytest.mark.parametrize("written", ["2200-0000", "22:00 - 24:00 UTC", "2200 2400 # late"])
def test_a_visit_time_is_read_as_owners_write_it(written):
    rules = Rules(f"User-agent: *\nVisit-time: {written}", 0)
    assert str(rules.visit_time(AGENT)) == "22:00-00:00 UTC"


def test_provisional_rules_are_not_kept_for_a_later_run():
    note = {note_name(ORIGIN): Rules("", 100, doubt=Doubt(404, 3)).to_note()}
    this_run, next_run = KnownRules(0), KnownRules(200)
    for book in (this_run, next_run):
        book.read("shop.test", note)
    assert this_run.current("shop.test", ORIGIN, 5000, 900).doubt == Doubt(404, 3)
    assert not next_run.current("shop.test", ORIGIN, 300, 900)
