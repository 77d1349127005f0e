from functools import partial

import pytest
from scrapy.settings import Settings

from crawler.config.schema import Config
from crawler.engine.http.handler import Handler
from crawler.engine.overruled import overruled


class Renamed(Handler):
    pass


class Sending(Handler):
    async def download_request(self, request):
        raise NotImplementedError


def factory():
    raise NotImplementedError


def named(settings, **config):
    return [name for name, _ in overruled(Settings(settings), Config.model_validate(config))]


@pytest.mark.parametrize(
    ("handler", "names"),
    [
        (Handler, []),
        (Renamed, []),
        (Sending, ["Sending"]),
        (factory, ["factory"]),
        (partial(factory), ["the http handler"]),
    ],
)
def test_a_handler_that_may_go_around_a_pool_is_named(handler, names):
    assert named({"DOWNLOAD_HANDLERS": {"http": handler}}) == names


@pytest.mark.parametrize(
    ("settings", "names"),
    [({}, []), ({"DOWNLOAD_DELAY": 2}, []), ({"DOWNLOAD_DELAY": 0.5}, ["DOWNLOAD_DELAY"])],
)
def test_a_delay_below_the_configs_is_named(settings, names):
    assert named(settings, fetcher={"request_delay": 2}) == names
