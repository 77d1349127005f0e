import json
from datetime import UTC, datetime, timedelta

import pytest

from crawler.client import Fetcher, FetchError
from tests.support.project import QUICK
from tests.support.replies import page, robots


def window(starts_in, ends_in, form="%H:%M"):
    now = datetime.now(UTC)
    return "-".join((now + timedelta(hours=h)).strftime(form) for h in (starts_in, ends_in))


def test_request_rate_and_a_spent_rate_limit_are_obeyed(web, project):
    slow = web.catalogue(1, {"/robots.txt": robots("Request-rate: 2/1s")})
    spent = web.catalogue(1, {"/": page(links=["/1"], headers={"RateLimit": '"a";r=0;t=1'})})
    project.configure([slow, spent])
    assert project.crawl().output.count("0 refused") == 2
    assert min(slow.gaps) >= 0.5 and spent.gaps[1] >= 1


@pytest.mark.parametrize("by", ["hours", "Visit-time"])
def test_a_closed_domain_is_waiting_and_not_overdue(web, project, by):
    site, other = web.catalogue(1), web.catalogue(1)
    own, alerts = {"recrawl": 0.01}, {"overdue_after": 0.01}
    project.configure({site: own | {"hours": window(-1, 1)}, other: {}}, alerts=alerts)
    project.crawl()
    if by == "hours":
        own["hours"] = [window(2, 3)]
    else:
        site.pages["/robots.txt"] = robots(f"Visit-time: {window(2, 3, '%H%M')}")
    project.configure({site: own, other: {}}, alerts=alerts)
    site.visits.clear()
    assert by in project.crawl("-a", "refresh=1", status=3).output.splitlines()[-1]
    assert site.paths == ([] if by == "hours" else ["/robots.txt"])
    assert len(other.visits_to("/1")) == 2
    status = json.loads(project.run("status", "--json").stdout)
    (closed,) = (each for each in status["domains"] if each["domain"] == site.host)
    assert (closed["state"], closed["overdue"], status["alerts"]) == ("waiting", 0, [])


def test_a_fetcher_keeps_to_its_hours_too(web, tmp_path):
    site, config = web.catalogue(1), QUICK | {"hours": window(2, 3), "cache_dir": tmp_path}
    with Fetcher(config) as fetcher, pytest.raises(FetchError, match="outside its hours"):
        fetcher.fetch(site.url())
    assert not site.visits
