from hypothesis import given
from hypothesis import strategies as st

from crawler.extraction.links import resolve
from crawler.spiders.site.slices import slices_of


@given(st.lists(st.sampled_from([0, 10, 2000, 30_000]), max_size=20), st.integers(1, 150))
def test_slices_hold_every_url_in_order_and_few_long_ones(lengths, repeats):
    urls = [url for url in ("x" * length for length in lengths) for _ in range(repeats)]
    slices = list(slices_of(urls))
    assert [url for some in slices for url in some] == urls
    assert all(0 < len(some) <= 100 and sum(map(len, some[:-1])) < 20_000 for some in slices)


def test_a_link_too_long_for_any_slice_leads_nowhere():
    assert resolve("/?" + "a=1&" * 50_000, "http://shop.test/") is None
