"""Work that is left gives exit status 3, and the next run takes it up."""

import pytest

from tests.support.outcome import Outcome
from tests.support.replies import Reply, challenge, page, rate_limited, robots

ITEMS = [f"/{number}" for number in range(1, 9)]


def mend(site):
    site.pages.update({path: page() for path in ITEMS}, **{"/robots.txt": robots()})


@pytest.fixture(scope="module")
def runs(shared_web, shared_project):
    """What each site was asked while it was broken, and the outcome once it was mended."""
    sites = {
        "blocking": shared_web.catalogue(8, dict.fromkeys(ITEMS, challenge())),
        "failing": shared_web.catalogue(8, dict.fromkeys(ITEMS, Reply(500))),
        "no_robots": shared_web.catalogue(8, {"/robots.txt": Reply(503)}),
        "healthy": shared_web.catalogue(8),
    }
    shared_project.configure(sites.values(), {"challenge_backoff": 0.02})
    shared_project.cap_learned_delay()
    first = shared_project.crawl(status=3)
    asked = {name: site.paths for name, site in sites.items()}
    for site in sites.values():
        mend(site)
    return first, asked, Outcome(shared_project, shared_project.crawl(), **sites)


def test_five_refusals_in_a_row_halt_a_domain(runs):
    first, asked, _ = runs
    assert len(asked["blocking"]) == len(["/robots.txt", "/"]) + 5
    assert "refusals in a row" in first.output


def test_three_failing_urls_in_a_row_halt_a_domain(runs):
    _, asked, _ = runs
    assert len(set(asked["failing"]).intersection(ITEMS)) == 3


def test_five_failed_tries_at_robots_txt_halt_a_domain(runs):
    first, asked, _ = runs
    assert asked["no_robots"] == ["/robots.txt"] * 5
    assert "robots.txt" in first.output


def test_other_domains_are_finished_regardless(runs):
    _, asked, _ = runs
    assert set(asked["healthy"]) >= set(ITEMS)


@pytest.mark.parametrize("name", ["blocking", "failing", "no_robots"])
def test_the_next_run_finishes_a_halted_domain(runs, name):
    *_, outcome = runs
    site = getattr(outcome, name)
    assert outcome.pages(site).keys() == {"/", *ITEMS}
    assert len(site.visits_to("/")) == 1


def test_pages_given_up_are_work_left_and_are_tried_by_the_next_run(web, project):
    site = web.catalogue(8, {"/3": Reply(500)})
    project.configure([site], {"max_retries": 2})
    project.crawl(status=3)
    assert len(site.visits_to("/3")) == 3
    assert set(site.paths) >= set(ITEMS)

    mend(site)
    assert "/3" in Outcome(project, project.crawl()).pages(site)


def test_a_wait_beyond_max_wait_ends_the_run_and_still_holds_in_the_next(web, project):
    site = web.catalogue(2, {"/1": rate_limited(3600), "/2": rate_limited(3600)})
    project.configure([site], max_wait=5)
    project.crawl(status=3)
    project.crawl(status=3)
    assert len(site.page_paths) == 2


def test_a_domain_that_forbids_every_page_is_not_a_success(web, project):
    site = web.site(fallback=Reply(403))
    project.configure([site])
    assert site.host in project.crawl(status=3).output
