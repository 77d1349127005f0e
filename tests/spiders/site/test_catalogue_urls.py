import pytest

from crawler.config.load import config_from
from crawler.errors import BadInput
from crawler.extraction.catalogues.platforms import Catalogue, Platform
from crawler.spiders.site.catalogues.page_urls import plain_form, slug_of
from crawler.spiders.site.catalogues.paging import in_filters
from crawler.urls import why_unfetchable

PAGE = "https://shop.example/products/k%C3%A4nnchen"


@pytest.mark.parametrize(
    ("url", "is_same"),
    [
        ("http://www.shop.example/products/kännchen/", True),
        ("https://shop.example/collections/sale/products/k%c3%a4nnchen?variant=7#top", True),
        (f"{PAGE}?utm_source=a&_pos=1&pr_seq=b&attribute_pa_size=s", True),
        (f"{PAGE}?currency=USD", False),
        (f"{PAGE}/reviews", False),
        ("https://shop.example/en-de/products/kännchen", False),
        ("https://us.shop.example/products/kännchen", False),
    ],
)
def test_an_entry_covers_only_urls_that_show_the_same_prices(url, is_same):
    assert (plain_form(url) == plain_form(PAGE)) is is_same


def test_a_slug_is_taken_only_from_what_may_be_a_product():
    paths = ["/products/a?variant=1", "/pages/a", "/?product=a", "/?p=7", "/"]
    found = {
        platform: [slug_of(f"https://shop.example{path}", platform) for path in paths]
        for platform in Platform
    }
    assert found[Platform.SHOPIFY] == ["a", None, None, None, None]
    assert found[Platform.WOOCOMMERCE] == ["a", "a", "a", None, None]


@pytest.mark.parametrize("stem", ["k", "чайник-со-свистком-"])
def test_slugs_are_asked_for_in_urls_that_can_be_fetched(stem):
    slugs, api = [f"{stem}{n}" for n in range(500)], "https://shop.example/wp-json/"
    filters = list(in_filters(slugs))
    urls = [Catalogue(Platform.WOOCOMMERCE, api).chosen_url(slugs=some) for some in filters]
    assert [slug for some in filters for slug in some] == slugs
    assert max(map(len, filters)) <= 100 and not any(map(why_unfetchable, urls))


def test_the_key_is_a_switch_or_a_platform():
    domains = {
        "a.example": {},
        "b.example": {"catalogue": "Shopify"},
        "c.example": {"catalogue": "no"},
    }
    config = config_from({"fetcher": {"catalogue": True}, "domains": domains})
    assert [each.catalogue for each in config.domains.values()] == [True, "shopify", False]
    with pytest.raises(BadInput, match="should be true, false, shopify or woocommerce"):
        config_from({"fetcher": {"catalogue": "magento"}})
