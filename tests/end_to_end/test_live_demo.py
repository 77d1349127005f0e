import re
import signal

import httpx


def test_the_live_demo_serves_a_crawl_and_cleans_up_after_itself(project, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    project.environment["TMPDIR"] = str(scratch)
    demo = project.start("demo", "--serve")

    def link():
        return re.search(r"(http://\S+)(/sign-in\S+)", demo.output)

    try:
        demo.wait_until(link, "the sign-in link")
        with httpx.Client(base_url=link()[1], trust_env=False, timeout=60) as client:
            client.get(link()[2])
            demo.wait_until(lambda: "<rect" in client.get("/domains/bikes.test").text, "a chart")
        assert list(scratch.iterdir())
    finally:
        demo.process.send_signal(signal.SIGTERM)
        demo.finish()

    assert list(scratch.iterdir()) == []
