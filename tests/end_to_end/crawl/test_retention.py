import pytest

from tests.db.samples import attempt


@pytest.fixture
def database_url(project):
    return f"sqlite:///{project.state_dir}/treadlight.db"


def test_a_crawl_prunes_old_attempts_and_keeps_its_own(web, project, write):
    write(attempt("/ancient", at=0))
    site = web.catalogue(3)
    project.configure([site])
    project.crawl()
    assert [row["url"] for row in project.export("attempts")] == list(map(site.url, site.paths))
