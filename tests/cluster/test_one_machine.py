import signal

from redis import Redis

from tests.cluster.watching import SAMPLES
from tests.support.loopback import wait_until


def test_workers_share_a_crawl_and_stop_together(web, cluster):
    site = web.catalogue(5)
    cluster.configure([site])
    team = cluster.start("crawl", "site", "--workers", "2", "-a", "watch=1", "-L", "INFO")
    try:
        team.wait_until(lambda: team.stderr.count("Crawled 0 pages") >= 2, "both to start")
        team.wait_until(lambda: len(site.visits) >= 7, "the pages")
    finally:
        team.process.send_signal(signal.SIGINT)
    lines = team.finish().stderr.splitlines()
    signalled = [line for line in lines if "Received SIG" in line]
    assert sorted(line[:4] for line in signalled) == ["[1] ", "[2] "]
    assert len(site.paths) == len(set(site.paths)) == 7


def test_workers_do_not_outlive_the_process_that_started_them(web, cluster):
    cluster.configure([web.catalogue(1)])
    team = cluster.start("crawl", "site", "--workers", "2", "-a", "watch=1", "-L", "INFO")
    team.wait_until(lambda: team.stderr.count("Crawled 0 pages") >= 2, "both to start")
    with Redis.from_url(cluster.redis.url) as client:
        assert client.zcard("treadlight:workers") == 2
        team.kill()
        wait_until(lambda: not client.exists("treadlight:workers"), "both to leave")


def test_a_spider_in_a_file_can_have_workers_too(web, cluster):
    site = web.catalogue(3)
    cluster.configure([site])
    walker = ("runspider", SAMPLES / "walker.py", "-a", f"shop={site.url()}")
    cluster.start(*walker, "--workers", "2").finish()
    assert set(site.page_paths) == {"/", "/1", "/2", "/3"}


def test_workers_need_redis_and_a_number(web, project):
    project.configure([web.catalogue(1)])
    assert "redis_url" in project.crawl("--workers", "2", status=2).stderr
    assert "from 1 to" in project.crawl("--workers", "0", status=2).stderr
