"""Signing in and pressing buttons, where only a real browser shows what happens."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from crawler.db.control.orders import read_orders
from tests.db.samples import DOMAIN, load_pools, pool
from tests.end_to_end.test_browser import TOKEN, browser_tab
from tests.support.loopback import free_port, is_listening
from tests.support.programs import require
from tests.support.replies import page


def test_signing_in_and_out_and_pressing_twice(web, project, opened):
    chromium, port = require("chromium"), free_port()
    home = f"http://127.0.0.1:{port}"
    chat = web.site({"/": page(links=[f"{home}/sign-in?token={TOKEN}"])})
    database_url = f"sqlite:///{project.folder / 'test.db'}"
    project.configure([], database_url=database_url)
    pool(database := opened(database_url), 2)
    project.environment["TREADLIGHT_ADMIN_TOKEN"] = TOKEN
    server = project.start("serve", "--port", port)

    def follow_the_link_from_another_site(tab):
        tab.goto(chat.url())
        tab.locator("a").click()
        expect(tab.locator("h1")).to_have_text("Domains")

    def click_twice(tab, button, then):
        """The second click lands on the button that has taken the first one's place."""
        tab.locator(button).click()
        expect(tab.locator(then)).to_be_visible()
        tab.locator(then).hover()
        expect(tab.locator(then)).to_be_enabled()
        tab.mouse.down(click_count=2)
        tab.mouse.up(click_count=2)

    def use_the_controls(tab):
        tab.goto(f"{home}/domains/{DOMAIN}?span=1d")
        click_twice(tab, "#pause", then="#resume")
        click_twice(tab, "#disable-1", then="#enable-1")
        tab.get_by_label("Priority of #2").fill("1")
        tab.locator("#priority-2 button").click()
        expect(tab.locator("#pool tbody tr").first).to_have_id("proxy-2")
        assert read_orders(database).paused == {DOMAIN}
        assert [(each.proxy.id, each.priority) for each in load_pools(database)[DOMAIN]] == [(2, 1)]
        tab.once("dialog", lambda question: question.dismiss())
        tab.locator("#remove-2").click()
        tab.once("dialog", lambda question: question.accept())
        tab.locator("#remove-1").click()
        expect(tab.locator("#proxy-1")).to_have_count(0)
        expect(tab.locator("#proxy-2")).to_be_visible()

    def lose_the_session_and_sign_out(tab):
        tab.context.clear_cookies()
        tab.locator("#resume").click()
        expect(tab.locator("#problem")).to_contain_text("your sign-in has ended")
        tab.get_by_role("link", name="Sign in again").click()
        tab.get_by_label("Admin token").fill(TOKEN)
        tab.get_by_role("button", name="Sign in").click()
        tab.get_by_role("button", name="Sign out").wait_for()
        assert tab.url == f"{home}/domains/{DOMAIN}?span=1d"
        tab.wait_for_load_state()
        tab.get_by_role("button", name="Sign out").click()
        tab.wait_for_url(f"{home}/sign-in")
        assert tab.goto(home).status == 401

    def operate():
        with browser_tab(chromium) as tab:
            server.wait_until(lambda: is_listening(port), "the server to listen")
            follow_the_link_from_another_site(tab)
            use_the_controls(tab)
            lose_the_session_and_sign_out(tab)

    # Playwright's own event loop cannot share a thread with the reactor of the tests.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(operate).result()
