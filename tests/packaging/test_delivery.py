"""A prefix or a source package keeps every file that is not ours."""

import json
import os
from random import Random

import pytest

from scons_ascend.errors import AscendError
from scons_ascend.packaging import wheel_files
from scons_ascend.packaging.delivery import Delivery, Destination


def delivery_of(texts):
    delivery = Delivery()
    for name, text in texts.items():
        delivery.add_text(name, text)
    return delivery


def deliver(folder, texts):
    package = wheel_files.source_package(folder)
    return package.update(delivery_of(texts), list(package.written))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != wheel_files.EDITABLE_LISTING)
    return {str(path.relative_to(folder)): path.read_text() for path in files}


@pytest.mark.parametrize("seed", range(20))
def test_random_deliveries_never_touch_a_file_of_the_users(tmp_path, seed):
    random = Random(seed)
    names = ["a", "b", "sub/c", "sub/d"]
    (tmp_path / "sub").mkdir()
    users = {}
    for _ in range(25):
        name = random.choice(names)
        if random.random() < 0.2:
            users[name] = random.choice(("mine", "mine too"))
            (tmp_path / name).write_text(users[name])
        elif users.pop(name, None):
            (tmp_path / name).unlink()
        wanted = {name: random.choice(("one", "two", "mine")) for name in random.sample(names, 2)}
        wanted = {name: text for name, text in wanted.items() if text != "mine" or users.get(name) == "mine"}
        before = contents(tmp_path)
        if any(users.get(name, text) != text for name, text in wanted.items()):
            with pytest.raises(AscendError, match="is in the way"):
                deliver(tmp_path, wanted)
            assert contents(tmp_path) == before
        else:
            deliver(tmp_path, wanted)
            assert contents(tmp_path) == {**wanted, **users}


def test_a_file_and_a_folder_of_ours_take_each_others_place(tmp_path):
    for texts in ({"x": "1"}, {"x/deep/y": "2"}, {"x": "3"}, {"x/y": "4"}):
        deliver(tmp_path, texts)
        assert contents(tmp_path) == texts
    (tmp_path / "x/notes").write_text("mine")
    with pytest.raises(AscendError, match="x is in the way"):
        deliver(tmp_path, {"x": "5"})


def test_two_files_for_one_destination_are_an_error_unless_equal(tmp_path):
    for name, text in (("one.h", "1"), ("same.h", "1"), ("two.h", "2")):
        (tmp_path / name).write_text(text)
    delivery = Delivery()
    delivery.add_copy("include/x.h", str(tmp_path / "one.h"))
    delivery.add_copy("include/x.h", str(tmp_path / "same.h"))
    with pytest.raises(AscendError, match=r"one\.h and .*two\.h would both be installed as include/x\.h"):
        delivery.add_copy("./include/x.h", str(tmp_path / "two.h"))


def test_a_listing_or_a_link_cannot_lead_out_of_the_folder(tmp_path):
    package = tmp_path / "package"
    deliver(package, {"lib/x": "ours"})
    (package / "lib").rename(tmp_path / "elsewhere")
    (package / "lib").symlink_to("../elsewhere")
    with pytest.raises(AscendError, match="is a link that leads out"):
        deliver(package, {"lib/x": "newer"})
    deliver(package, {})
    (package / wheel_files.EDITABLE_LISTING).write_text(json.dumps(["../elsewhere/x", str(tmp_path / "elsewhere/x")]))
    deliver(package, {})
    assert contents(tmp_path / "elsewhere") == {"x": "ours"}


def test_an_editable_install_that_listed_only_names_is_upgraded(tmp_path):
    for name in ("kept", "gone", "edited"):
        (tmp_path / name).write_text("old")
    listing = tmp_path / wheel_files.EDITABLE_LISTING
    listing.write_text(json.dumps(["kept", "gone", "edited"]))
    later = listing.stat().st_mtime + 5
    os.utime(tmp_path / "edited", (later, later))
    deliver(tmp_path, {"kept": "new"})
    assert contents(tmp_path) == {"kept": "new", "edited": "old"}


def test_an_interrupted_delivery_can_be_repeated_with_other_content(tmp_path):
    deliver(tmp_path / "package", {"a": "1", "b": "1"})
    (tmp_path / "source").write_text("2")
    delivery = delivery_of({"a": "2"})
    delivery.add_copy("b", str(tmp_path / "source"))
    (tmp_path / "source").unlink()
    with pytest.raises(FileNotFoundError):
        Destination(str(tmp_path / "package"), wheel_files.EDITABLE_LISTING).update(delivery, [])
    assert contents(tmp_path / "package") == {"a": "2", "b": "1"}
    assert deliver(tmp_path / "package", {"a": "3", "b": "3"}) == 2
