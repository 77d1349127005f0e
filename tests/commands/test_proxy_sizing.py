import pytest

from crawler.commands._proxies.reporting import proxies_needed


@pytest.mark.parametrize(
    ("rate", "limit", "buffer", "needed"), [(100, 20, 20, 6), (101, 20, 20, 7), (1000, 20, 10, 55)]
)
def test_the_size_is_rounded_up_exactly(rate, limit, buffer, needed):
    assert proxies_needed(rate, limit, buffer) == needed
