import pytest
from fastapi.testclient import TestClient
from parsel import Selector
from sqlalchemy import insert

from crawler.admin.app import create_app
from crawler.config.schema import Config


@pytest.fixture
def add(engine):
    def add_rows(model, *rows):
        with engine.begin() as connection:
            connection.execute(insert(model), list(rows))

    return add_rows


@pytest.fixture
def get(engine, tmp_path):
    app = create_app(Config(state_dir=tmp_path), engine, "token")
    client = TestClient(app, headers={"Authorization": "Bearer token"})

    def get_page(path, status=200):
        response = client.get(path)
        assert response.status_code == status, path
        return Selector(response.text, type="html")

    return get_page
