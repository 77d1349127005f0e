import errno
from types import SimpleNamespace

import pytest

from crawler.engine.exceptions import TryAgain
from crawler.engine.http.shortages import retry_if_starved
from crawler.politeness.retry import Decision, Fate
from crawler.politeness.ticket import Ticket


def answered(*, tries=1, may_repeat=True):
    decision = Decision(Fate.DONE, Ticket(tries=tries))
    return SimpleNamespace(decision=decision, transfer=1, may_repeat=may_repeat, has_failed=False)


def test_a_reply_that_found_no_descriptor_is_fetched_again():
    with pytest.raises(TryAgain):
        retry_if_starved(flight := answered(), OSError(errno.EMFILE, ""))
    assert flight.decision.fate is Fate.RETRY_FIRST


def test_but_not_for_ever_nor_if_forbidden_nor_after_another_error():
    for flight, number in [
        (answered(tries=10), errno.EMFILE),
        (answered(may_repeat=False), errno.EMFILE),
        (answered(), errno.ENOENT),
    ]:
        retry_if_starved(flight, OSError(number, ""))
        assert flight.decision.fate is Fate.DONE
