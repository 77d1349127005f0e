import re

import pytest
from fastapi.routing import iter_route_contexts
from parsel import Selector

from crawler.admin.auth import SESSION_SECONDS, Credentials
from crawler.admin.middleware import MAX_BODY_BYTES

DOMAINS = "/api/admin/domains"
SHOP = {"domain_name": "shop.example"}
AS_PAGE = {"Accept": "text/html"}
FROM_SCRIPT = {"X-Requested-With": "treadlight"}


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture
def browser(stranger, token):
    stranger.get("/sign-in", params={"token": token})
    return stranger


def test_every_route_but_two_refuses_a_missing_token(app, stranger):
    admitted, refused = set(), set()
    for route in iter_route_contexts(app.routes):
        path = re.sub(r"{.*?}", "1", route.path)
        for method in route.methods or ["GET"]:
            status = stranger.request(method, path).status_code
            (refused if status == 401 else admitted).add(path)
    assert admitted == {"/sign-in", "/health"}
    assert refused >= {"/docs", "/docs/swagger", "/openapi.json", "/metrics", f"{DOMAINS}/1/pause"}


@pytest.mark.parametrize("header", [b"Bearer", b"Bearer wrong", b"Bearer \xe9", b"Basic dTpw"])
def test_a_wrong_token_is_refused(stranger, header):
    reply = stranger.get(DOMAINS, headers={b"Authorization": header})
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_the_token_is_taken_from_no_other_query(stranger, token):
    assert stranger.get(DOMAINS, params={"token": token}).status_code == 401


def test_the_link_opens_a_session(stranger, token):
    reply = stranger.get("/sign-in", params={"token": token})
    assert (reply.status_code, reply.headers["Location"]) == (303, "/")
    cookie = reply.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert stranger.get(DOMAINS).status_code == 200


def test_a_browser_without_a_session_gets_a_form(stranger, token):
    page = stranger.get("/", headers={"Accept": "text/html"})
    assert page.status_code == 401 and 'action="/sign-in"' in page.text
    assert stranger.post("/sign-in", data={"token": "wrong"}).status_code == 401
    assert not stranger.cookies
    assert stranger.post("/sign-in", data={"token": token}).status_code == 303
    assert stranger.get(DOMAINS).status_code == 200


def test_the_form_has_the_dashboards_style(stranger):
    page = Selector(stranger.get("/sign-in").text)
    links = page.css("link::attr(href), [src]::attr(src)").getall()
    assert "/dashboard/dashboard.css" in links
    assert {stranger.get(link).status_code for link in links} == {200}


def test_signing_in_returns_to_the_page_asked_for_even_after_a_typo(stranger, token):
    asked = "/changes?q=caf%C3%A9+%22x%22&before=7"
    page = stranger.get(asked, headers=AS_PAGE)
    for typed in ("wrong", token):
        onward = Selector(page.text).css("[name=next]").attrib["value"]
        page = stranger.post("/sign-in", data={"token": typed, "next": onward})
    assert page.headers["Location"] == asked


@pytest.mark.parametrize(
    "onward", ["https://a.test/", "//a.test", "/\\a.test", "/\t/a.test", "javascript:1", "/\n", ""]
)
def test_signing_in_leads_to_no_other_site(stranger, token, onward):
    fields = {"token": token, "next": onward}
    assert stranger.post("/sign-in", data=fields).headers["Location"] == "/"
    assert stranger.get("/sign-in", params=fields).headers["Location"] == "/"


def test_signing_out_ends_that_session_for_good_and_no_other(browser, token):
    other = dict(browser.cookies)
    browser.get("/sign-in", params={"token": token})
    own = dict(browser.cookies)
    assert browser.post("/sign-out").status_code == 403
    assert browser.post("/sign-out", headers=FROM_SCRIPT).status_code == 204
    assert not browser.cookies

    browser.cookies = own
    assert "sign-in has ended" in browser.get("/", headers=AS_PAGE).text
    refusal = browser.post(DOMAINS, json=SHOP, headers=FROM_SCRIPT)
    assert refusal.status_code == 401 and "sign in again" in refusal.json()["detail"]
    browser.cookies = other
    assert browser.get(DOMAINS).status_code == 200


def test_only_a_script_is_told_of_bearer_tokens(stranger):
    assert "Bearer" in stranger.get(DOMAINS).text
    assert "Bearer" not in stranger.get(DOMAINS, headers=FROM_SCRIPT).text


def test_a_session_ends_and_cannot_be_extended_or_moved(token):
    credentials = Credentials(token)
    session = credentials.new_session(now=0)
    assert credentials.is_session(session, SESSION_SECONDS - 1)
    assert not credentials.is_session(session, SESSION_SECONDS)
    assert not credentials.is_session(f"9{session}", 0)
    assert not Credentials(token).is_session(session, 0)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 403),
        (FROM_SCRIPT | {"Sec-Fetch-Site": "same-site"}, 403),
        (FROM_SCRIPT | {"Origin": "http://testserver:3000"}, 403),
        (FROM_SCRIPT | {"Origin": "null"}, 403),
        (FROM_SCRIPT | {"Origin": "http://testserver"}, 201),
        (FROM_SCRIPT | {"Sec-Fetch-Site": "same-origin"}, 201),
    ],
)
def test_a_session_writes_only_from_its_own_pages(browser, headers, status):
    assert browser.post(DOMAINS, json=SHOP, headers=headers).status_code == status
    assert len(browser.get(DOMAINS).json()) == (status == 201)


def test_no_other_origin_is_allowed_to_add_the_header(browser):
    asking = {"Origin": "http://testserver:3000", "Access-Control-Request-Method": "POST"}
    assert "Access-Control-Allow-Origin" not in browser.options(DOMAINS, headers=asking).headers


def test_the_reference_loads_only_from_this_server(browser):
    page = browser.get("/docs")
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
    links = re.findall(r'(?:src|href)="(.*?)"', page.text)
    assert len(links) == 4 and all(link.startswith("/docs/") for link in links)
    assert {browser.get(link).status_code for link in links} == {200}


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MAX_BODY_BYTES, 201), (MAX_BODY_BYTES + 1, 413)])
def test_bodies_have_a_limit(api, is_chunked, size, status):
    body = b'{"domain_name": "shop.example"}'.ljust(size)
    content = iter([body[:1000], body[1000:]]) if is_chunked else body
    reply = api.post("/domains", content=content, headers={"Content-Type": "application/json"})
    assert ("Content-Length" not in reply.request.headers) == is_chunked
    assert reply.status_code == status
