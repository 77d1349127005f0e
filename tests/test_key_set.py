from hypothesis import given
from hypothesis import strategies as st

from crawler.key_set import KeySet

keys = st.integers(-(2**63), 2**63 - 1)


@given(st.sets(keys), st.lists(keys, min_size=60), st.lists(keys))
def test_it_holds_what_a_set_would(first, added, others):
    held = KeySet(first)
    for key in added:
        held.add(key)
    for key in (*first, *added, *others):
        assert (key in held) == (key in first or key in added)
