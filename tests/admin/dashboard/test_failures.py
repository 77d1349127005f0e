import pytest


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.mark.parametrize(
    ("path", "advice", "onward"),
    [
        ("/?state=asleep&q=shop", "'halted'", "/?q=shop"),
        ("/?page=two", "page", "/"),
        ("/domains/a.test?span=1y", "'7d'", "/domains/a.test"),
        ("/changes?before=-1", "before", "/changes"),
    ],
)
def test_a_bad_query_value_is_explained_with_a_way_on(get, path, advice, onward):
    page = get(path, 400)
    assert advice in page.xpath("string(//main)").get()
    assert page.css("main a").attrib["href"] == onward


@pytest.mark.parametrize("path", ["/changes/abc", "/no/such/page", "/dashboard/other.css"])
def test_a_bad_path_is_a_page_that_leads_back(get, path):
    assert get(path, 404).css("main a").attrib["href"] == "/"


def test_the_api_still_answers_in_json(get):
    assert '"detail"' in get("/api/admin/changes?limit=x", 422).get()
    assert '"detail"' in get("/api/admin/nothing", 404).get()
