import pytest

from crawler.config.schema import Config
from crawler.db.pools.known import open_for_requests
from crawler.db.pools.store import import_proxies
from crawler.errors import BadInput
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL
from tests.db.samples import load_pools


def test_the_default_pool_is_made_changed_and_dropped(api, engine):
    def active(path):
        return {each["proxy_id"]: each["is_active"] for each in api.get(path).json()}

    import_proxies(engine, [Proxy("127.0.0.1", port) for port in (1, 2)], [])
    assert api.delete("/default-pool").status_code == 404
    assert api.post("/default-pool/proxies", json={"proxy_ids": [1, 2]}).json()["added"] == 2
    shop = api.post("/domains", json={"domain_name": "shop.example"}).json()
    assert api.get("/domains").json() == [shop]
    its_pool = f"/domains/{shop['id']}/proxies"
    assert api.post(f"{its_pool}/1/disable").json()["is_active"] is False
    assert active("/default-pool/proxies") == {1: True, 2: True}
    assert api.delete(f"{its_pool}/2").status_code == 409
    assert api.post("/default-pool/proxies/2/disable").json()["is_active"] is False
    assert active(its_pool) == {1: False, 2: False}
    assert api.delete("/default-pool/proxies/2").status_code == 204
    assert api.post("/default-pool/proxies/2/enable").status_code == 404
    api.post("/default-pool/proxies/1/enable")
    assert active(its_pool) == {1: True}
    assert list(load_pools(engine)) == [DEFAULT_POOL]
    assert api.delete("/default-pool").status_code == 204
    assert (load_pools(engine), active(its_pool)) == ({}, {})


@pytest.mark.parametrize("pool", ["/default-pool", "/domains/1"])
def test_a_pool_made_here_is_missed_in_another_database(api, engine, tmp_path, pool):
    import_proxies(engine, [Proxy("127.0.0.1", 1)], [])
    api.post("/domains", json={"domain_name": "shop.example"})
    assert api.post(f"{pool}/proxies", json={"proxy_ids": [1]}).is_success
    with pytest.raises(BadInput, match="knows the"):
        open_for_requests(Config(state_dir=tmp_path, database_url=f"sqlite:///{tmp_path}/new.db"))
