import json

from tests.support.replies import Reply
from tests.support.shop_pages import product


def test_a_run_from_cron_sends_its_events_and_those_that_the_last_one_could_not(web, project):
    paths = [f"/{number}" for number in range(20)]
    site = web.site({path: product("29.00", sku=path) for path in paths})
    answer = [Reply(503)]
    hook = web.site(fallback=lambda visit: answer[0])
    rows = "".join(f"P{path},30,{site.url(path)}\n" for path in paths)
    project.write("list.csv", f"product,our_price,url\n{rows}")
    rules = [{"when": "undercut", "webhook": hook.url("/s3cret")}]
    project.configure([], watchlist="list.csv", alerts={"rules": rules})

    output = project.crawl().output
    assert "Not sent yet: 20 price events" in output and "s3cret" not in output
    assert "has not been sent 20 price events" in project.run("doctor", status=None).output
    answer[0] = Reply()
    project.crawl()

    sent = [json.loads(visit.body)["product"] for visit in hook.visits if visit.status == 200]
    assert sorted(sent) == sorted(f"P{path}" for path in paths)


def test_a_watch_takes_up_a_new_rule_and_our_new_price(web, project):
    site, hook = web.site({"/a": product("29.00")}), web.site(fallback=Reply())
    project.write("list.csv", f"product,our_price,url\nA,28,{site.url('/a')}\n")
    project.configure([], watchlist="list.csv")
    watch = project.start("crawl", "site", "-a", "watch=1")
    watch.wait_until(lambda: site.page_paths, "the first visit")

    rules = [{"when": "undercut", "webhook": hook.url()}]
    project.configure([], watchlist="list.csv", alerts={"rules": rules})
    watch.wait_until(lambda: "Took up the config" in watch.output, "the rule")
    project.write("list.csv", f"product,our_price,url\nA,30,{site.url('/a')}\n")
    watch.wait_until(lambda: hook.visits, "the event")

    [event] = (json.loads(visit.body) for visit in hook.visits)
    assert (event["price"], event["our_price"], site.page_paths) == ("29.00", "30.00", ["/a"])
