import pytest
from starlette.testclient import TestClient

from crawler.admin.app import create_app
from crawler.config.schema import Config


@pytest.fixture
def token():
    return "the-token-of-these-tests"


@pytest.fixture
def app(engine, token, tmp_path):
    return create_app(Config(state_dir=tmp_path), engine, token)


@pytest.fixture
def stranger(app):
    with TestClient(app, follow_redirects=False) as client:
        yield client


@pytest.fixture
def api(app, token):
    headers = {"Authorization": f"Bearer {token}"}
    with TestClient(app, "http://testserver/api/admin", headers=headers) as client:
        yield client
