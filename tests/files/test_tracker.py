"""The file tracker never gives an answer that rests on an old state of the files."""

import random

import pytest

from scons_ascend.files.tracker import FileTracker

NAMES = "abcd"


class Folder:
    """Some files, and two layers of answers about them."""

    def __init__(self, path):
        self.path = path
        self.computed = []
        #: How many more files each answer looks at. None of them exists.
        self.absent_inputs = 0
        self.reopen()

    def reopen(self):
        self.tracker = FileTracker(str(self.path.parent / "state"), "1")

    def write(self, name, text):
        if text:
            (self.path / name).write_text(text)
        else:
            (self.path / name).unlink(missing_ok=True)
        self.tracker.wrote(str(self.path / name))

    def look_at_absent_files(self):
        for number in range(self.absent_inputs):
            self.tracker.digest(f"{self.path}/absent{number}")

    def text(self, name):
        def read():
            self.computed.append(name)
            self.look_at_absent_files()
            return self.tracker.read(str(self.path / name))

        return self.tracker.memoize(f"text {name}", "", read)

    def all_texts(self):
        def read_all():
            self.look_at_absent_files()
            return {name: self.text(name) for name in self.tracker.listing(str(self.path))}

        return self.tracker.memoize("all", "", read_all)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return Folder(tmp_path / "files")


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("absent_inputs", [0, 300])
def test_answers_follow_random_writes_within_a_run_and_across_runs(folder, absent_inputs, seed):
    folder.absent_inputs = absent_inputs
    rng = random.Random(seed)
    for _ in range(150):
        move = rng.choice(["write", "write", "ask one", "ask all", "next run"])
        name = rng.choice(NAMES)
        if move == "write":
            folder.write(name, rng.choice(["", "1", "2"]))
        elif move == "ask one":
            file = folder.path / name
            assert folder.text(name) == (file.read_bytes() if file.exists() else None)
        elif move == "ask all":
            assert folder.all_texts() == {file.name: file.read_bytes() for file in folder.path.iterdir()}
        else:
            folder.tracker.save()
            folder.reopen()


def test_only_the_answers_about_a_changed_file_are_worked_out_again(folder):
    for name in "ab":
        folder.write(name, "1")
    folder.all_texts()
    folder.computed.clear()
    folder.write("a", "2")
    folder.all_texts()
    folder.all_texts()
    folder.tracker.save()
    folder.reopen()
    folder.all_texts()
    assert folder.computed == ["a"]


def test_an_answer_whose_input_changes_while_it_is_worked_out_is_not_kept(folder):
    folder.write("a", "old")

    def read_then_change():
        text = folder.tracker.read(str(folder.path / "a"))
        folder.write("a", "new")
        return text

    def outer():
        return folder.tracker.memoize("inner", "", read_then_change)

    assert folder.tracker.memoize("outer", "", outer) == b"old"
    folder.tracker.save()
    folder.reopen()
    assert folder.tracker.memoize("outer", "", outer) == b"new"
