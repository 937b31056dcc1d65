"""Values that the build folder keeps come back whole, and reading them runs nothing."""

import marshal
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scons_ascend.errors import Position
from scons_ascend.files import stored_values
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Located, SettingsLayer

SCALARS = st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.binary(max_size=3)
POSITIONS = st.builds(Position, st.text(max_size=3), st.integers())
KEYS = SCALARS | st.builds(Located, st.text(max_size=3), POSITIONS)


def containers_of(items):
    return st.one_of(
        st.lists(items, max_size=3),
        st.lists(items, max_size=3).map(tuple),
        st.frozensets(KEYS, max_size=1),
        st.dictionaries(KEYS, items, max_size=3),
        st.builds(SettingsLayer, st.text(max_size=3), POSITIONS, items),
    )


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.recursive(KEYS, containers_of, max_leaves=8))
def test_a_value_keeps_its_types_and_order(value):
    assert repr(stored_values.from_bytes(stored_values.to_bytes(value))) == repr(value)


def test_a_shared_list_is_stored_once():
    words = ["-O3"]
    first, second = stored_values.from_bytes(stored_values.to_bytes([Located(words, None), Located(words, None)]))
    assert first.text is second.text


@pytest.mark.parametrize(
    "type_name",
    [
        "os:mkdir",
        ".:__doc__",
        "files.io:write_atomically",
        "files.tracker:FileTracker",
        "x:Y",
    ],
)
def test_bytes_that_name_anything_but_a_record_are_refused(type_name):
    with pytest.raises(ValueError):
        stored_values.from_bytes(marshal.dumps((..., type_name, ["marker"])))


def test_an_answer_whose_value_cannot_be_read_is_worked_out_again(tmp_path, monkeypatch):
    file = str(tmp_path / "state")
    with monkeypatch.context() as patch:
        patch.setattr(stored_values, "to_bytes", pickle.dumps)
        tracker = FileTracker(file, "1")
        tracker.memoize("key", "", lambda: "old")
        tracker.save()
    assert FileTracker(file, "1").memoize("key", "", lambda: "new") == "new"
