import signal

from sqlalchemy import select

from crawler.db.connection import open_database
from crawler.db.control import orders
from crawler.db.models import DomainStateRow, WorkerRow
from tests.support.replies import Reply, page


def test_a_running_crawl_obeys_an_operator_and_reports_its_state(web, project, database_url):
    busy, sick = (
        web.catalogue(2000),
        web.catalogue(3, dict.fromkeys(["/1", "/2", "/3"], Reply(500))),
    )
    sick.pages["/unlinked"] = page()
    project.configure({busy: {"request_delay": 0.05}, sick: {}}, database_url=database_url)
    database = open_database(database_url)

    def row(model, **key):
        with database.connect() as connection:
            return connection.execute(select(model).filter_by(**key)).first()

    def reason(site):
        return getattr(row(DomainStateRow, domain=site.host), "reason", None) or ""

    crawl = project.start("crawl", "site", "-a", "watch=1")
    crawl.wait_until(lambda: "3 URLs failed" in reason(sick), "the halt to be reported")
    orders.pause_domain(database, busy.host)
    crawl.wait_until(lambda: "operator" in reason(busy), "the pause to be reported")
    paused_at = len(busy.visits)

    sick.pages.update(dict.fromkeys(["/1", "/2", "/3"], page()))
    assert orders.add_urls(database, [sick.url("/unlinked")] * 2) == 1
    orders.resume_domain(database, sick.host)
    crawl.wait_until(lambda: "/unlinked" in sick.paths, "the halt to be lifted")
    assert len(busy.visits) == paused_at

    crawl.process.send_signal(signal.SIGTERM)
    crawl.finish()
    assert row(WorkerRow).stopped_at and row(DomainStateRow, domain=busy.host).queued > 0
    assert f"treadlight resume {busy.host}" in project.crawl(status=3).output
    assert len(busy.visits) == paused_at
    database.dispose()
