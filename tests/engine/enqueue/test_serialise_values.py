import json
import sys
from collections import Counter, OrderedDict, defaultdict
from dataclasses import dataclass, field
from enum import Enum, Flag, auto

import pytest
import scrapy
from hypothesis import given
from hypothesis import strategies as st

from crawler.engine.enqueue.serialise import Unstorable, from_data, to_data


class Colour(Enum):
    RED = "red"


class Access(Flag):
    READ = auto()
    WRITE = auto()


class Shelf(scrapy.Item):
    label = scrapy.Field()


@dataclass(frozen=True, slots=True)
class Box:
    content: object


@dataclass
class Price:
    amount: int
    note: str = field(init=False, compare=False, repr=False)

    def __post_init__(self):
        self.as_given, self.amount = self.amount, self.amount * 100


scalars = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(), st.binary()),
    *(
        st.decimals(allow_nan=False),
        st.uuids(),
        st.dates(),
        st.datetimes().map(lambda moment: moment.replace(fold=0)),
        st.timedeltas(),
    ),
    st.sampled_from(["__kind__", Colour.RED, Access.READ | Access.WRITE, Access(0), range(1, 9)]),
)
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.dictionaries(scalars, inner),
        st.dictionaries(st.text(), inner).map(OrderedDict),
        st.builds(Box, inner),
        st.builds(Shelf, label=inner),
    ),
    max_leaves=8,
)


def round_trip(value):
    return from_data(json.loads(json.dumps(to_data(value, "meta"))))


@given(values)
def test_a_value_comes_back_as_it_was(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [{1, "a"}, frozenset([(1, 2)]), Counter("aab"), {"__kind__": "set"}, Access(3), Shelf()],
    ids=lambda value: type(value).__name__,
)
def test_containers_keep_their_type(value):
    restored = round_trip(value)
    assert (type(restored), restored) == (type(value), value)


def test_a_dataclass_keeps_its_state_and_is_not_initialised_twice():
    assert vars(round_trip(Price(3))) == {"amount": 300, "as_given": 3}


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ({"a": [1, object()]}, "meta['a'][1] holds a object"),
        ({"box": Box(print)}, "meta['box'].content holds"),
        ({"seen": defaultdict(list)}, "meta['seen'] holds a defaultdict"),
    ],
)
def test_what_cannot_be_stored_is_named(value, named):
    with pytest.raises(Unstorable) as raised:
        to_data(value, "meta")
    assert named in str(raised.value)


def test_a_local_class_is_refused_while_its_request_can_still_be_kept_in_memory():
    @dataclass
    class Local:
        pass

    with pytest.raises(Unstorable, match="defined in a function"):
        to_data(Local(), "meta")


@pytest.mark.parametrize("name", ["this:Anything", "pathlib:Path", "os:getcwd"])
def test_stored_data_imports_nothing_and_builds_only_items(name):
    with pytest.raises(LookupError):
        from_data({"__kind__": "item", "class": name, "value": {}})
    assert "this" not in sys.modules
