from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright
from sqlalchemy import select

from crawler.db.connection import open_database
from crawler.db.models import DomainStateRow
from crawler.db.pools.store import import_proxies
from proxies.formats import parse_url
from tests.support.loopback import free_port, is_listening
from tests.support.programs import require
from tests.support.shop_pages import product

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
TOKEN = "a-token-that-is-long-enough"


@contextmanager
def browser_tab(chromium):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_page()
        browser.close()


def test_a_running_crawl_obeys_the_dashboard(web, project, tinyproxy):
    chromium, proxy, port = require("chromium"), tinyproxy(), free_port()
    shop, other = web.catalogue(3000), web.catalogue(3000)
    database_url = f"sqlite:///{project.folder / 'test.db'}"
    project.configure([shop, other], {"request_delay": 0.1}, database_url=database_url)
    database = open_database(database_url)
    import_proxies(database, [parse_url(proxy.url)], [])
    project.environment["TREADLIGHT_ADMIN_TOKEN"] = TOKEN
    server, crawl = project.start("serve", "--port", port), project.start("crawl", "site")

    def reason():
        with database.connect() as connection:
            return connection.scalar(select(DomainStateRow.reason).filter_by(domain=shop.host))

    def operate():
        with browser_tab(chromium) as tab:
            server.wait_until(lambda: is_listening(port), "the server to listen")
            tab.goto(f"http://127.0.0.1:{port}/")
            tab.get_by_label("Admin token").fill(TOKEN)
            tab.get_by_role("button", name="Sign in").click()
            complaints = []
            tab.get_by_role("link", name=shop.host, exact=True).click()
            tab.on("pageerror", lambda error: complaints.append(error))
            expect(tab.locator("h1 .badge")).to_have_text("crawling")

            tab.get_by_label("Proxy").select_option(index=1)
            tab.get_by_label("Priority").fill("7")
            pages = tab.locator(".tiles b").first
            expect(pages).not_to_have_text(pages.inner_text())
            expect(tab.get_by_label("Priority")).to_be_focused()
            tab.get_by_role("button", name="Assign").click()
            expect(tab.get_by_label("Priority of #1")).to_have_value("7")
            crawl.wait_until(lambda: shop.visits[-1].peer == proxy.outgoing, "the proxy's use")

            tab.get_by_role("button", name="Mark rotating").click()
            expect(tab.locator("#proxy-1 small").first).to_contain_text("rotating")

            tab.get_by_role("button", name="Pause").click()
            expect(tab.locator("h1 .badge")).to_have_text("paused")
            assert not complaints

    # Playwright's own event loop cannot share a thread with the reactor of the tests.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(operate).result()

    crawl.wait_until(lambda: reason() == "paused by an operator", "the pause")
    paused_at, others = len(shop.visits), len(other.visits)
    crawl.wait_until(lambda: len(other.visits) >= others + 10, "the other domain to go on")
    assert len(shop.visits) == paused_at
    database.dispose()


def test_a_pasted_url_gets_a_price_a_chart_and_evidence(web, project):
    chromium, port = require("chromium"), free_port()
    extras = "</p><img src=/pixel><script>document.title = 'ran'</script><p>"
    shop = web.site({"/lamp": product("1299000", links=["/more"])})
    rival = web.site({"/lamp": product("1299003")})
    project.write("list.csv", f"product,our_price,url\nL/1,1299001,{rival.url('/lamp')}")
    project.configure([], {"recrawl": "0.5s"}, watchlist="list.csv")
    project.environment["TREADLIGHT_ADMIN_TOKEN"] = TOKEN
    server = project.start("serve", "--port", port)

    def operate():
        with browser_tab(chromium) as tab:
            complaints = []
            tab.on("pageerror", lambda error: complaints.append(error))
            tab.on("dialog", lambda dialog: dialog.accept())
            server.wait_until(lambda: is_listening(port), "the server to listen")
            tab.goto(f"http://127.0.0.1:{port}/sign-in?token={TOKEN}&next=/products")
            tab.get_by_label("Watch a URL").fill(shop.url("/lamp"))
            tab.get_by_label("Our code").fill("L/1")
            tab.get_by_role("button", name="Watch").click()
            expect(tab.locator("h1")).to_have_text("L/1")
            expect(tab.get_by_text("No watch is running")).to_be_visible()

            project.start("crawl", "site", "-a", "watch=1")
            expect(tab.locator("#cheapest")).to_contain_text("1,299,000")
            expect(tab.locator("#gap")).to_contain_text("dearer")

            shop.pages["/lamp"] = product("1298999", text=extras)
            expect(tab.locator("#record-low")).to_contain_text("1,298,999")
            expect(tab.locator(".chart .shop")).to_have_count(2)
            card = tab.locator(".card:has(.chart)").bounding_box()
            label = tab.locator(".chart text", has_text="1,299,000").bounding_box()
            assert label["x"] > card["x"]

            tab.locator("#history").get_by_role("link", name="Evidence").click()
            expect(tab.locator("mark")).to_have_text("1298999")
            tab.get_by_role("link", name="View its source").click()
            expect(tab.locator("pre")).to_contain_text(extras)
            assert tab.title() != "ran" and not tab.locator("img").count()

            tab.go_back()
            tab.get_by_role("link", name="L/1").click()
            tab.get_by_role("button", name="Remove").click()
            expect(tab.locator("#cheapest")).to_contain_text("1,299,003")

            rival.pages["/desk"] = product("55.50")
            tab.get_by_role("link", name="Products").first.click()
            tab.get_by_label("Find a product").fill(rival.url("/desk"))
            tab.keyboard.press("Enter")
            expect(tab.get_by_text("This URL is not watched yet")).to_be_visible()
            tab.get_by_role("button", name="Watch").click()
            expect(tab.locator("#cheapest")).to_contain_text("55.50")
            assert not complaints

    with ThreadPoolExecutor(1) as thread:
        thread.submit(operate).result()

    assert set(shop.page_paths) == {"/lamp"}
