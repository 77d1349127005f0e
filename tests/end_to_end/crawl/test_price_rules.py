import json

from tests.support.replies import Reply
from tests.support.shop_pages import product


def test_a_run_from_cron_sends_its_events_and_those_that_the_last_one_could_not(web, project):
    paths = [f"/{number}" for number in range(120)]
    site = web.site({path: product("29.00", sku=path) for path in paths})
    answer = [Reply(503)]
    hook = web.site(fallback=lambda visit: answer[0])
    rows = "".join(f"P{path},30,{site.url(path)}\n" for path in paths)
    project.write("list.csv", f"product,our_price,url\n{rows}")
    rules = [{"when": "undercut", "webhook": hook.url("/s3cret")}]
    project.configure([], watchlist="list.csv", alerts={"rules": rules})

    output = project.crawl().output
    assert "Not sent yet: 120 price events" in output and "s3cret" not in output
    assert "has not been sent 120 price events" in project.run("doctor", status=None).output
    answer[0] = Reply()
    project.crawl()

    sent = [json.loads(visit.body)["product"] for visit in hook.visits if visit.status == 200]
    assert sorted(sent) == sorted(f"P{path}" for path in paths)
