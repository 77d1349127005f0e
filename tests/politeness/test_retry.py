from crawler.politeness.retry import Fate, RetryRules, decide
from crawler.politeness.ticket import RobotsTicket, Ticket
from crawler.politeness.verdict import Judgement, Verdict


def decisions(verdict, ticket=None, *, others_succeed=False, rules=None):
    ticket, made = ticket or Ticket(), []
    while not made or made[-1].fate in (Fate.RETRY_FIRST, Fate.RETRY_LAST):
        successes = len(made) if others_succeed else 0
        made.append(
            decide(Judgement(verdict), ticket, rules or RetryRules(), domain_successes=successes)
        )
        ticket = made[-1].ticket
    return made


def test_server_errors_wait_1_2_4_and_give_up():
    made = decisions(Verdict.SERVER_ERROR)
    assert [decision.wait for decision in made[:-1]] == [1, 2, 4]
    assert made[-1].fate is Fate.GIVE_UP
    assert made[-1].ticket.for_next_run() == Ticket(counted_toward_halt=True)


def test_robots_txt_gets_five_tries():
    made = decisions(Verdict.CHALLENGE, RobotsTicket(origin="http://a.test", domain="a.test"))
    assert [decision.wait for decision in made] == [1, 2, 4, 8, 0]


def test_a_refused_url_goes_to_the_back_and_keeps_its_retries():
    made = decisions(Verdict.RATE_LIMITED, others_succeed=True)
    assert [d.fate for d in made] == [Fate.RETRY_LAST, Fate.RETRY_LAST, Fate.GIVE_UP]
    assert made[-1].ticket.server_errors == 0


def test_when_everything_is_refused_a_url_lasts_until_the_halt():
    assert len(decisions(Verdict.CHALLENGE)) == 5


def test_proxy_errors_cost_no_retries_and_let_other_urls_go_between():
    made = decisions(Verdict.PROXY_ERROR, others_succeed=True)
    assert [d.fate for d in made[:3]] == [Fate.RETRY_FIRST, Fate.RETRY_FIRST, Fate.RETRY_LAST]
    assert not any(d.wait or d.ticket.server_errors for d in made)


def test_dont_retry_repeats_only_what_never_reached_the_site():
    once = RetryRules(may_repeat=False)
    assert [d.fate for d in decisions(Verdict.CHALLENGE, rules=once)] == [Fate.ABANDON]
    unsent = Judgement(Verdict.PROXY_ERROR, reached_site=False)
    assert decide(unsent, Ticket(), once, domain_successes=0).fate is Fate.RETRY_FIRST
