from crawler.robots.rules import MAX_ROBOTS_BYTES, Availability, KnownRules, Rules, note_name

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
