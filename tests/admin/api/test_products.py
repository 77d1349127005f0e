from prometheus_client.parser import text_string_to_metric_families

A, B, C = (f"https://{name}.test/kettle" for name in "abc")


def test_a_product_with_its_history_and_evidence(api, market):
    body = "<meta charset=windows-1252><script>go()</script>27,50 €".encode("cp1252")
    market.list(f"a/7,30.00,EUR,{A}", f"a/7,30.00,EUR,{B}", f"T,1000,EUR,{C}")
    market.offer(A, "3.1E+2", hours_ago=2)
    market.offer(A, "27.50", hours_ago=1, body=body)
    market.offer(B, "29", hours_ago=30)

    first = api.get("products", params={"limit": 1}).json()
    assert (first["total"], first["next_offset"]) == (2, 1)
    (kettle,) = first["items"]
    compared = [kettle[name] for name in ("our_price", "lowest_price", "gap", "gap_percent")]
    assert compared == ["30.00", "27.50", "2.50", "9.09"]
    stale = kettle["offers"][1]
    shown = [stale[name] for name in ("price", "availability", "last_price", "cause")]
    assert shown == [None, None, "29", "stale"]
    assert api.get("products?only=dearer&q=KETT").json()["items"] == [kettle]

    one = api.get("product", params={"code": "a/7"}).json()
    assert [each["price"] for each in one["history"]] == ["27.50", "310", "29"]
    assert one["record_lows"] == one["history"][:1]

    path = f"changes/{one['history'][0]['change_id']}/evidence"
    evidence = api.get(path).json()
    assert (evidence["new"], evidence["body_size"]) == ("27.50", len(body))
    page = api.get(f"{path}/body")
    assert page.content == body and page.text.endswith("€")
    assert page.headers["content-type"].startswith("text/plain")
    assert page.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    for unknown in ("product?code=a", "changes/99/evidence", "changes/99/evidence/body"):
        assert api.get(unknown).status_code == 404


def test_stored_products(api, market):
    market.offer(A, "12", hours_ago=2, is_listed=False)
    market.offer(A, "11", hours_ago=1, is_listed=False)
    market.offer(A, None)

    (found,) = api.get("stored-products?q=kettle").json()["items"]
    assert (found["price"], found["last_price"], found["cause"]) == (None, "11", "gone")
    changes = api.get(f"stored-products/{found['key']}/0").json()["changes"]
    assert [each["new"] for each in changes] == ["404", "11"]
    assert "not kept" in api.get(f"changes/{changes[0]['id']}/evidence").json()["why_no_body"]
    assert api.get(f"stored-products/{found['key']}/1").status_code == 404


def test_listings_are_added_listed_and_removed(api, market):
    market.list(f"K,30,EUR,{A}")
    assert api.post("listings", json={"urls": [B, "ftp://c.test/"]}).status_code == 422
    (added,) = api.post("listings", json={"urls": [B], "product": "K"}).json()
    assert api.post("listings", json={"urls": [B]}).json() == [added]
    market.offer(B, "27")
    assert api.get("product?code=K").json()["gap"] == "3.00"

    def urls(query=""):
        return [each["url"] for each in api.get(f"listings?{query}").json()["items"]]

    assert urls() == [B, A]
    assert urls("added=true") == urls("domain=b.test") == urls("limit=1") == [B]
    before = api.get("listings?limit=1").json()["next_before"]
    assert urls("unpriced=true") == urls(f"before={before}") == [A]

    assert api.delete(f"listings/{added['id']}").status_code == 204
    assert urls() == [A]
    assert api.get("product?code=K").json()["removed"][0]["url"] == B
    refusal = api.delete("listings/1")
    assert refusal.status_code == 409 and "row 2 of the watchlist" in refusal.json()["detail"]
    assert api.delete("listings/99").status_code == 404


def test_start_urls_are_listed_and_removed(api):
    api.post("urls", json={"urls": [A, B]})
    first, second = api.get("urls").json()
    assert api.delete(f"urls/{first['id']}").status_code == 204
    assert api.get("urls").json() == [second] and second["url"] == B
    assert api.delete(f"urls/{first['id']}").status_code == 404


def test_coverage(api, market):
    market.list(f"K,30,EUR,{A}", f"K,30,EUR,{B}")
    market.offer(A, "27")

    coverage = api.get("coverage").json()
    assert coverage.pop("domains")["a.test"] == {"listed": 1, "priced": 1, "unpriced": {}}
    assert coverage == {"listed": 2, "priced": 1, "unpriced": {"unvisited": 1}}
    samples = {
        (each.name.removeprefix("treadlight_"), *each.labels.values()): each.value
        for family in text_string_to_metric_families(api.get("http://testserver/metrics").text)
        for each in family.samples
    }
    assert (samples["listed_urls",], samples["priced_urls",]) == (2, 1)
    assert samples["unpriced_urls", "unvisited"] == samples["domain_listed_urls", "b.test"] == 1
    assert samples["domain_priced_urls", "b.test"] == 0
