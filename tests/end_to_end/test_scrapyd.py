"""The egg on two scrapyd servers, which share crawls through Redis and Postgres."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg2
import pytest

from tests.support.loopback import wait_until
from tests.support.paths import ROOT
from tests.support.project import Project
from tests.support.replies import page
from tests.support.scrapyd import Scrapyd, worker_python


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worker")
    python, environment = worker_python(folder / "venv"), Project(folder).environment
    del environment["PYTHONPATH"]
    probe = subprocess.run([python, "-c", "import crawler"], cwd=folder, env=environment)
    assert probe.returncode, "an installed copy would shadow the egg"
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        pair = [stack.enter_context(closing(Scrapyd(python, environment))) for _ in range(2)]
        list(threads.map(lambda server: server.start().deploy(), pair))
        yield pair


def column(database_url, query):
    with closing(psycopg2.connect(database_url)) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return [value for (value,) in cursor]


def test_two_servers_share_a_crawl_and_one_is_cancelled(servers, project, web, postgres, redis):
    # Each page links to the next, for as long as the test needs the crawl to last.
    is_endless = True

    def chain(visit):
        number = int(visit.path[1:] or 0)
        return page(f"Page {number}", [f"/{number + 1}"] if is_endless else [])

    site = web.site({"/robots.txt": page()}, fallback=chain)
    database_url = postgres.new_database()
    project.configure(
        [site], {"request_delay": 0.05}, database_url=database_url, redis_url=redis.url
    )
    first, second = servers
    jobs = [server.schedule(project.folder / "treadlight.yaml") for server in servers]

    def jobs_seen():
        workers = column(database_url, "SELECT DISTINCT worker FROM attempts")
        return {worker.rpartition(":")[2] for worker in workers}

    wait_until(lambda: site.page_paths, "the first page")
    wait_until(lambda: jobs_seen() == set(jobs), "both jobs to fetch")
    assert first.cancel(jobs[0]) == "running"
    cancelled = first.finish(jobs[0])
    so_far = len(site.page_paths)
    wait_until(lambda: len(site.page_paths) > so_far + 2, "the other job to go on")
    is_endless = False
    finished = second.finish(jobs[1])

    assert len(set(site.paths)) == len(site.paths)
    assert min(site.gaps) >= 0.05
    urls = sorted(map(site.url, site.page_paths))
    assert sorted(column(database_url, "SELECT url FROM pages")) == urls
    assert column(database_url, "SELECT count(*) FROM cache_entries") == [len(urls)]
    assert "has ended (shutdown)" in cancelled and "has ended (finished)" in finished
    for job, log in zip(jobs, (cancelled, finished), strict=True):
        assert job in log and " fetched, " in log
        assert "ERROR" not in log and "Traceback" not in log


def test_two_jobs_at_once_on_one_server_keep_one_pace_without_redis(servers, project, web):
    is_endless = True

    def chain(visit):
        part, number = visit.path[1], int(visit.path[2:])
        return page(f"Page {number}", [f"/{part}{number + 1}"] if is_endless else [])

    site, server = web.site({"/robots.txt": page()}, fallback=chain), servers[0]
    project.configure([site], {"request_delay": 0.05})
    config = project.folder / "treadlight.yaml"
    jobs = [server.schedule(config, url=site.url(f"/{part}0")) for part in "ab"]
    wait_until(lambda: {"/a10", "/b10"} <= set(site.paths), "both jobs to fetch")
    twice = server.finish(server.schedule(config, url=site.url("/a0")))
    is_endless = False

    assert "same spider and arguments" in twice
    for log in map(server.finish, jobs):
        assert "has ended (finished)" in log and "ERROR" not in log
    assert len(set(site.paths)) == len(site.paths)
    assert min(site.gaps) >= 0.05
    assert len(project.export("pages")) == len(site.page_paths)


def test_a_mistake_in_the_config_is_in_the_log_of_the_job(servers, project):
    job = servers[0].schedule(project.write("treadlight.yaml", "max_wiat: 1"))
    assert "treadlight.yaml:1: max_wiat: unknown key" in servers[0].finish(job)


def test_a_worker_needs_scrapyd_and_the_dependencies_only():
    wanted = subprocess.check_output([sys.executable, ROOT / ".ci/requirements.py"], text=True)
    assert {"scrapyd", "pyyaml>=6"} <= set(wanted.splitlines())
    assert "treadlight" not in wanted and "pytest" not in wanted
