import pytest

from tests.support.replies import HANG_UP, Reply, challenge, content, in_turn, redirect, robots

RULES = robots("Disallow: /2")
OUTAGES = {"error": Reply(500), "limited": Reply(429), "challenge": challenge(), "cut": HANG_UP}


@pytest.fixture(scope="module")
def crawl(shared_web, crawl_together):
    def site(robots_txt, size=2, pages=()):
        return shared_web.catalogue(size, {"/robots.txt": robots_txt, **dict(pages)})

    keeper = shared_web.site({"/rules.txt": RULES})
    hops = {f"/hop{n}": redirect(f"/hop{n + 1}") for n in range(1, 4)}
    hops["/hop4"] = redirect(keeper.url("/rules.txt"))
    filler = ["# " + "x" * 1021] * 490
    starts = site(robots("Disallow: /", "Allow: /1"), size=6)
    main_port = site(RULES)
    other_port = shared_web.catalogue(
        2, {"/robots.txt": robots("Disallow: /1")}, host=main_port.host
    )
    own_group = "\ufeffUser-agent: testbot\nDisallow: /2\n\nUser-agent: *\nDisallow: /\n"
    outcome = crawl_together(
        plain=site(RULES, size=3, pages={"/3": redirect("/2")}),
        starts=(starts, {"start_urls": [starts.url(f"/{n}") for n in range(6, 0, -1)]}),
        own_group=site(content(own_group, "text/plain")),
        main_port=(main_port, {"start_urls": [main_port.url(), other_port.url()]}),
        redirected=site(redirect("/hop1"), pages=hops),
        forbidden=site(Reply(403)),
        huge=site(robots(*filler, "Disallow: /2", *filler, "Disallow: /1")),
        delayed=(site(robots("Crawl-delay: 0.35"), size=3), {"concurrency": 4}),
        floored=(site(robots("Crawl-delay: 0.01")), {"request_delay": 0.3}),
        allowed=(site(Reply(500)), {"robots_unreachable": "allow"}),
        **{name: site(in_turn(reply, reply, RULES)) for name, reply in OUTAGES.items()},
    )
    outcome.keeper, outcome.other_port = keeper, other_port
    return outcome


def test_rules_are_fetched_first_and_once_and_cover_redirects(crawl):
    assert crawl.plain.paths[0] == "/robots.txt"
    assert sorted(crawl.plain.paths) == ["/", "/1", "/3", "/robots.txt"]


def test_a_disallowed_url_is_logged(crawl):
    lines = [line for line in crawl.project.log_lines() if crawl.plain.url("/2") in str(line)]
    assert "disallowed" in str(lines)


def test_start_urls_wait_for_the_rules(crawl):
    assert crawl.starts.paths == ["/robots.txt", "/1"]


def test_the_group_for_our_user_agent_wins_even_after_a_byte_order_mark(crawl):
    assert crawl.own_group.page_paths == ["/", "/1"]


def test_each_port_has_its_own_rules(crawl):
    assert crawl.main_port.paths == ["/robots.txt", "/", "/1"]
    assert crawl.other_port.paths == ["/robots.txt", "/", "/2"]


def test_five_redirects_are_followed_even_to_another_host(crawl):
    assert crawl.keeper.paths == ["/rules.txt"]
    assert crawl.pages(crawl.redirected).keys() == {"/", "/1"}
    assert "/2" not in crawl.redirected.paths


def test_a_4xx_allows_everything(crawl):
    assert sorted(crawl.forbidden.paths) == ["/", "/1", "/2", "/robots.txt"]


def test_the_first_500_kib_count(crawl):
    assert crawl.huge.page_paths == ["/", "/1"]


def test_a_fractional_crawl_delay_holds_from_the_start_whatever_the_concurrency(crawl):
    assert len(crawl.delayed.page_paths) == 4
    assert min(crawl.delayed.gaps) >= 0.35


def test_a_short_crawl_delay_does_not_lower_the_configured_delay(crawl):
    assert min(crawl.floored.gaps) >= 0.3


@pytest.mark.parametrize("outage", OUTAGES)
def test_pages_wait_out_an_outage_and_none_is_dropped(crawl, outage):
    assert getattr(crawl, outage).paths == ["/robots.txt"] * 3 + ["/", "/1"]


def test_robots_unreachable_allow_proceeds_with_a_warning(crawl):
    assert crawl.pages(crawl.allowed).keys() == {"/", "/1", "/2"}
    lines = crawl.output.splitlines()
    assert any(crawl.allowed.host in line and "robots.txt" in line for line in lines)
