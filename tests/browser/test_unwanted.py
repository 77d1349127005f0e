import pytest

from crawler.browser.unwanted import Unwanted, why_unwanted

URLS = {
    Unwanted.CHALLENGE: """
        https://www.google.com/recaptcha/api.js https://js.hcaptcha.com/1/api.js
        https://challenges.cloudflare.com/turnstile/v0/api.js https://js.datadome.co/tags.js
        https://a1.eu-west-1.token.awswaf.com/a1/challenge.js https://client.px-cloud.net/PX1/main.js
        https://shop.test/cdn-cgi/challenge-platform/scripts/jsd/main.js
        https://shop.test/_Incapsula_Resource?SWJIYLWA=1""",
    Unwanted.TRACKER: """
        https://www.googletagmanager.com/gtag/js?id=G-1 https://region1.google-analytics.com./x
        https://www.facebook.com/tr/?id=1 https://www.facebook.com/tr?id=1
        https://stats.shop.test/g/collect?v=2 https://shop.test/matomo.php""",
    Unwanted.MEDIA: "https://shop.test/a.JPG?w=1 https://cdn.test/font.woff2",
    None: """
        https://shop.test/products/pixel.js https://shop.test/tracking-watch
        https://shop.test/api/products/analytics https://shop.test/api/collections/ads
        https://shop.test/assets/analytics-3f2a.js https://shop.test/api/click-and/collect
        https://shop.test/api/price?from=doubleclick.net&image=a.jpg https://shop.test/books/recaptcha/
        https://notcriteo.com/app.js https://criteo.com.shop.test/app.js
        https://shop.test/cdn-cgi/scripts/1/rocket-loader.min.js https://www.facebook.com/trade
        https://ajax.googleapis.com/ajax/libs/jquery/3/jquery.js""",
}


@pytest.mark.parametrize(
    ("url", "cause"), [(url, cause) for cause, urls in URLS.items() for url in urls.split()]
)
def test_what_is_never_fetched(url, cause):
    assert why_unwanted(url, "https://shop.test/p/1") is cause


def test_a_trackers_own_pages_get_their_scripts():
    assert (
        why_unwanted("https://static.hotjar.com/app.js", "https://www.hotjar.com/pricing") is None
    )
