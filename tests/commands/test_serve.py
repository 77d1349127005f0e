import re
import signal
import socket
from threading import Event

import httpx
import pytest

from crawler.admin.checks import Checks
from crawler.admin.server import announce
from crawler.errors import ServiceUnavailable


def test_it_prints_a_link_checks_alerts_and_logs_no_token(project):
    project.write("treadlight.yaml", "domains: {shop.example: {}}\nalerts: {check_every: 0.1}")
    server = project.start("serve", "--port", "0", "-L", "DEBUG")
    server.wait_until(lambda: "token=" in server.stdout, "the link")
    link, url, token = re.search(
        r"((http://127.0.0.1:\d+)/sign-in\?token=(\S+))", server.stdout
    ).groups()
    headers = {"X-Requested-With": "treadlight"}
    with httpx.Client(base_url=f"{url}/api/admin", headers=headers, trust_env=False) as browser:
        assert browser.get(link).status_code == 303
        browser.post("/proxies", json={"proxy_url": "gateway.example", "proxy_port": 8000})
        assert browser.post("/domains/1/proxies", json={"proxy_ids": [1]}).status_code == 200
        server.wait_until(lambda: browser.get("/alerts").json()["items"], "an alert")
    server.process.send_signal(signal.SIGTERM)
    assert server.finish(0).output.count(token) == 1


def test_a_chosen_token_works_and_is_not_printed(project):
    token = project.environment["TREADLIGHT_ADMIN_TOKEN"] = "the-token-of-this-test"
    server = project.start("serve", "--port", "0")
    server.wait_until(lambda: "Sign in" in server.stdout, "the address")
    url = re.search(r"http://\S+", server.stdout)[0]
    headers = {"Authorization": f"Bearer {token}"}
    assert httpx.get(f"{url}/metrics", headers=headers, trust_env=False).status_code == 200
    server.process.send_signal(signal.SIGINT)
    assert token not in server.finish(0).output


def test_it_takes_up_edits_and_shows_one_that_is_broken(project):
    token = project.environment["TREADLIGHT_ADMIN_TOKEN"] = "the-token-of-this-test"
    project.write("treadlight.yaml", "watchlist: list.csv")
    project.write("list.csv", "url\nhttps://first.example/p")
    server = project.start("serve", "--port", "0")
    server.wait_until(lambda: "Sign in" in server.stdout, "the address")
    url, headers = re.search(r"http://\S+", server.stdout)[0], {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=url, headers=headers, trust_env=False) as browser:
        assert "first.example" in browser.get("/").text
        project.write("treadlight.yaml", "<b>: 1")
        server.process.send_signal(signal.SIGHUP)
        server.wait_until(lambda: "older config" in browser.get("/").text, "the mistake")
        assert "treadlight.yaml:1: &lt;b&gt;: unknown key" in browser.get("/").text
        project.write("treadlight.yaml", "watchlist: list.csv\ndomains: {shop.example: {}}")
        project.write("list.csv", "url\nhttps://second.example/p")
        server.wait_until(lambda: "second.example" in browser.get("/").text, "the edits")
        shown = browser.get("/").text
    assert "shop.example" in shown and "older config" not in shown
    server.process.send_signal(signal.SIGTERM)
    assert "Traceback" not in server.finish(0).output


def test_a_port_that_cannot_be_used_is_one_line(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = project.run("serve", "--port", str(taken.getsockname()[1]), status=1)
    assert "it is in use" in run.stderr and run.output.count("\n") == 1
    assert "--port must be" in project.run("serve", "--port", "70000", status=2).stderr


@pytest.mark.parametrize(("host", "warns"), [("127.0.0.1", False), ("::1", False), ("::", True)])
def test_it_warns_unless_on_loopback(caplog, host, warns):
    announce(host, 8000, generated_token=None)
    assert ("not loopback" in caplog.text) == warns


def test_alert_checks_outlast_failures():
    failures, recovered = [ServiceUnavailable("away"), KeyError("a bug")], Event()

    def check():
        if failures:
            raise failures.pop()
        recovered.set()

    with Checks(check, every=lambda: 0.001).running():
        assert recovered.wait(60)
