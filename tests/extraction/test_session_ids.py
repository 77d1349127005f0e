import pytest

from crawler.extraction.session_ids import session_names, without_added_session, without_session

ID, OTHER = "0f3c9a7be1d24c68a5b7", "9d8e7f6a5b4c3d2e1f00"
SHOP = "https://shop.test"


def cleaned(links, on="/"):
    names = session_names(SHOP + on, links)
    return [without_session(SHOP + link, names).removeprefix(SHOP) for link in links]


@pytest.mark.parametrize(
    ("link", "plain"),
    [
        (f"/p/1;jsessionid={ID}.node1?size=L", "/p/1?size=L"),
        (f"/p/1?b=2&PHPSESSID={ID}&a=1", "/p/1?b=2&a=1"),
        (f"/p/1?osCsid={ID}", "/p/1"),
        ("/p/1?CFID=812&CFTOKEN=5531", "/p/1"),
        (f"/(S({ID}abcd))/p/1", "/p/1"),
        ("/p/1;color=red", "/p/1;color=red"),
    ],
)
def test_a_known_kind_is_removed_wherever_it_stands(link, plain):
    assert cleaned([link]) == [plain]


@pytest.mark.parametrize("name", ["sid", "SID", "session", "session_id", "s", "sitzung"])
def test_an_unsure_name_is_a_session_when_all_links_share_its_value(name):
    assert cleaned([f"/a?{name}={ID}", f"/b?x=1&{name}={ID}"]) == ["/a", "/b?x=1"]


@pytest.mark.parametrize(
    "links",
    [
        [f"/view?sid={ID}", f"/view?sid={OTHER}"],
        [f"/view?sid={ID}", f"/view?sid={ID}#reviews"],
        [f"/{page}?sid={each}" for page in ("view", "buy") for each in (ID, OTHER)],
        [f"/a?goodsId={ID}", f"/b?goodsId={ID}"],
        ["/a?sid=12", "/b?sid=12"],
        ["/a?s=stainless-steel-kettles", "/b?s=stainless-steel-kettles"],
        [f"/a?store={ID}", f"/b?store={ID}"],
    ],
)
def test_one_that_may_choose_the_content_stays(links):
    assert cleaned(links) == links


def test_so_it_is_when_each_link_has_a_fresh_one_or_all_lead_to_one_script():
    assert cleaned([f"/a?sid={ID}", f"/b?sid={OTHER}"]) == ["/a", "/b"]
    assert cleaned([f"/?t={n}&sid={ID}" for n in "123"]) == ["/?t=1", "/?t=2", "/?t=3"]


def test_one_that_a_redirect_brings_in_is_told_by_the_links_of_its_page():
    links = [f"/p/1?sid={ID}", f"/p/2?sid={ID}"]
    assert without_added_session(f"{SHOP}/shop?sid={ID}", [f"{SHOP}/"], links) == f"{SHOP}/shop"


def test_one_that_the_pages_own_url_has_stays():
    links = [f"/a?sid={ID}", f"/b?sid={ID}"]
    assert cleaned(links, on=f"/?sid={ID}") == links


def test_a_redirects_target_loses_only_what_is_surely_a_session():
    assert without_added_session(f"{SHOP}/a?sid={ID}", [f"{SHOP}/a"]) == f"{SHOP}/a"
    assert without_added_session(f"{SHOP}/b;jsessionid={ID}", [f"{SHOP}/a"]) == f"{SHOP}/b"
    assert without_added_session(f"{SHOP}/b?sid={ID}", [f"{SHOP}/a"]) == f"{SHOP}/b?sid={ID}"
    assert without_added_session(f"{SHOP}/a?PHPSESSID={ID}", []) == f"{SHOP}/a?PHPSESSID={ID}"
