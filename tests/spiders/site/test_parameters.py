from types import SimpleNamespace

import pytest

from crawler.spiders.site.parameters import REPEATS_TO_DROP, REPEATS_TO_PUT_OFF, Parameters

SHOP = "https://shop.test"
LINK = f"{SHOP}/c?x=1&page=2"


def taught(visits):
    """Each visit is a path, its canonical path, its products and its new links."""
    parameters = Parameters("shop.test")
    for path, canonical, products, links in visits:
        page = SimpleNamespace(products=products)
        parameters.note(
            SHOP + path, canonical and SHOP + canonical, page, [SHOP + x for x in links]
        )
    return parameters


def filters(count, canonical="/c", links=("/c?x=more",)):
    return [(f"/c?x={n}&page={n}", canonical, [], links) for n in range(count)]


def test_a_parameter_is_put_off_and_then_dropped():
    assert not taught(filters(REPEATS_TO_PUT_OFF - 1)).should_wait(LINK)
    doubtful = taught(filters(REPEATS_TO_DROP - 1))
    assert doubtful.should_wait(LINK) and doubtful.without_useless(LINK) == LINK
    assert taught(filters(REPEATS_TO_DROP)).without_useless(LINK) == f"{SHOP}/c?page=2"


def test_a_name_is_the_same_however_it_is_escaped():
    parameters = taught([(f"/c?x%5B%5D={n}", "/c", [], ["/c?x[]=more"]) for n in range(30)])
    assert parameters.without_useless(f"{SHOP}/c?x[]=1") == f"{SHOP}/c"


def products(*queries):
    return [(f"/p/{n}{q.format(n)}", f"/p/{n}", [n], []) for n in range(30) for q in queries]


def test_on_product_pages_one_value_speaks_for_itself_and_two_for_the_name():
    one = taught(products("?x=home", ""))
    assert one.without_useless(f"{SHOP}/p/99?x=home") == f"{SHOP}/p/99"
    assert not one.should_wait(f"{SHOP}/p/99?x=XL")
    assert not taught(products("?x={}", "")).should_wait(f"{SHOP}/p/99?x=99")
    assert (
        taught(products("?x=a{}", "?x=b{}")).without_useless(f"{SHOP}/p/99?x=c") == f"{SHOP}/p/99"
    )


def test_a_useless_filter_may_still_choose_a_products_size():
    assert not taught(filters(50)).should_wait(f"{SHOP}/p/1?x=XL")


@pytest.mark.parametrize(
    "visits",
    [
        filters(50, canonical=None),
        filters(50, canonical="/pretty-url"),
        filters(50, links=["/p/new"]),
        filters(50, links=["/c?item=new"]),
        [("/c?x=0", "/c?x=0", [], []), *filters(50)],
        [("/p?x=L", "/p", ["dear"], []), ("/p", "/p", ["cheap"], []), *filters(50)],
    ],
    ids=[
        "no canonical",
        "another path",
        "new pages",
        "one script",
        "once canonical",
        "other products",
    ],
)
def test_one_that_may_choose_the_content_is_left_alone(visits):
    parameters = taught(visits)
    assert not parameters.should_wait(LINK)
    assert parameters.without_useless(LINK) == LINK
