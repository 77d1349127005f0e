from itertools import permutations

import pytest

from crawler.db.read.duplicates import TRUSTED_FOR, folded_urls
from crawler.db.write.records import GoneRecord
from crawler.urls import url_key
from tests.db.samples import DOMAIN, NOON, column, lamp, page

SHOP = f"https://{DOMAIN}"
NEXT_RUN = 3600


def seen(path, second, *products, canonical="/lamp", **changes):
    run_started_at = NOON + second // NEXT_RUN * NEXT_RUN
    given = {"is_listed": False, "run_started_at": run_started_at, **changes}
    products = given.pop("products", products or [lamp("10")])
    return page(
        path,
        products=products,
        canonical=canonical and SHOP + canonical,
        checked_at=NOON + second,
        content_hash=f"{path} {second}",
        **given,
    )


def stored(engine, table="pages"):
    return sorted(url.removeprefix(SHOP) for url in column(engine, table, "url"))


@pytest.mark.parametrize("is_one_batch", [True, False])
def test_duplicates_end_as_one_row_at_the_canonical_url_in_any_order(engine, write, is_one_batch):
    orders = list(permutations(["/lamp", "/sale/lamp", "/new/lamp"]))
    for n, order in enumerate(orders):
        records = [seen(f"/{n}{path}", at, canonical=f"/{n}/lamp") for at, path in enumerate(order)]
        for batch in [records] if is_one_batch else [[each] for each in records]:
            write(*batch)
    expected = [f"/{n}/lamp" for n in range(len(orders))]
    assert stored(engine) == stored(engine, "products") == expected
    assert set(folded_urls(engine, [DOMAIN], NOON).values()) == {SHOP + each for each in expected}


def test_the_first_stands_for_a_canonical_page_that_never_comes(engine, write):
    write(seen("/a", 0), seen("/b", 1))
    assert stored(engine) == ["/a"]
    assert folded_urls(engine, [DOMAIN], NOON + 5) == {url_key(f"{SHOP}/b"): f"{SHOP}/a"}
    assert folded_urls(engine, [DOMAIN], NOON + 5 + TRUSTED_FOR) == {}


@pytest.mark.parametrize(
    "products",
    [
        [lamp("12")],
        [lamp("10", sku="L2")],
        [lamp("10", availability="OutOfStock")],
        [lamp("10", fields={"colour": "red"})],
        [],
    ],
)
def test_pages_whose_products_differ_are_never_folded(engine, write, products):
    write(seen("/a", 0, products=products))
    write(seen("/lamp", 1))
    write(seen("/b", 2, products=products, text="Other words"))
    assert {"/a", "/lamp"} <= set(stored(engine))


def test_pages_without_products_are_folded_only_if_their_text_is_the_same(engine, write):
    paths_and_texts = [("/lamp", "One"), ("/lamp?ref=1", "One"), ("/lamp?page=2", "Two")]
    write(*(seen(path, 0, products=[], text=text) for path, text in paths_and_texts))
    assert stored(engine) == ["/lamp", "/lamp?page=2"]


def test_a_listed_url_keeps_its_row(engine, write):
    write(seen("/a", 0, is_listed=True))
    write(seen("/lamp", 1), seen("/b", 2, is_listed=True))
    assert stored(engine) == ["/a", "/b"]


def test_no_row_of_an_earlier_run_is_deleted(engine, write):
    write(seen("/a", 0), seen("/b", 1, canonical=None))
    write(seen("/lamp", NEXT_RUN), seen("/b", NEXT_RUN + 1))
    assert stored(engine) == ["/a", "/b"]


def test_a_new_price_since_the_last_run_makes_no_duplicate(engine, write):
    write(seen("/lamp", 0))
    write(seen("/a", NEXT_RUN, lamp("9")))
    write(seen("/lamp", NEXT_RUN + 1, lamp("9")))
    assert stored(engine) == ["/lamp"]


def test_a_dearer_size_found_in_a_later_run_keeps_its_row(engine, write):
    write(seen("/lamp", 0))
    write(seen("/lamp?size=XL", NEXT_RUN, lamp("14")))
    write(seen("/lamp", NEXT_RUN + 1, lamp("9")))
    assert stored(engine) == ["/lamp", "/lamp?size=XL"]


def test_nothing_is_folded_into_a_page_that_has_gone(engine, write):
    write(seen("/lamp", 0))
    write(GoneRecord(f"{SHOP}/lamp", 301, NOON + 1), seen("/a", 2))
    assert stored(engine) == ["/a", "/lamp"]
