from crawler.db.read.rendering import latest_problem
from crawler.db.write.records import RenderProblemRecord
from crawler.db.write.rendering import prune_problems
from tests.db.samples import DOMAIN, NOON

A, B = f"https://{DOMAIN}/a", f"https://{DOMAIN}/b"


def problem(url, failure, at=NOON):
    return RenderProblemRecord(url=url, domain=DOMAIN, at=at, failure=failure, misses=[])


def test_a_problem_lasts_until_a_good_visit_or_old_age(engine, write):
    write(problem(A, "first"), problem(B, "other"))
    write(problem(A, "second\0", NOON + 1))
    assert latest_problem(engine, [A, B]).failure.startswith("second")
    write(problem(A, None, NOON + 2))
    assert latest_problem(engine, [A]) is None
    assert [prune_problems(engine, before) for before in (NOON, NOON + 1)] == [False, True]
    assert latest_problem(engine, [B]) is None
