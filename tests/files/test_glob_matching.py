"""The matcher that reads no disk agrees with the expansion that does."""

import itertools
import os
import random

import pytest

from scons_ascend.files import globs
from scons_ascend.files.tracker import FileTracker

FOLDERS = ("a", "ab", ".git", "算子")
FILES = ("a.cpp", "B.cpp", "b.h", ".a.cpp", "x[1].h")
FOLDER_PARTS = (*FOLDERS, "*", "**", "**", "**", "a*", "?", ".*", "[!a]*", ".", "a**")
FILE_PARTS = (*FILES, "*", "**", "*.cpp", "?.*", ".*", "[a-b].*", "x[[]1].h", "b.cpp", "a", "**/")


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Every file in every folder, two folders deep. The working folder is 'a'."""
    paths = []
    for depth in range(3):
        for folders in itertools.product(FOLDERS, repeat=depth):
            folder = tmp_path.joinpath("top", *folders)
            folder.mkdir(parents=True, exist_ok=True)
            for name in FILES:
                (folder / name).touch()
                paths.append(str(folder / name))
    monkeypatch.chdir(tmp_path / "top/a")
    return paths


def random_pattern(rng):
    folders = rng.choices(FOLDER_PARTS, k=rng.randrange(4))
    separator = rng.choice(("/", "/", "//"))
    return separator.join([*folders, rng.choice(FILE_PARTS)])


@pytest.mark.parametrize("start", ["", "../", "{top}/"])
def test_matches_agrees_with_expand(tree, tmp_path, start):
    tracker = FileTracker(str(tmp_path / "state"), version="1")
    if start == "{top}/":
        paths = tree
    elif start == "../":
        paths = [os.path.join("..", os.path.relpath(path, "..")) for path in tree]
    else:
        paths = [*map(os.path.relpath, tree), *tree]
    rng = random.Random(1)
    with_matches = 0
    for _ in range(300):
        pattern = start.format(top=tmp_path / "top") + random_pattern(rng)
        found = globs.expand("", pattern, tracker)
        assert sorted(path for path in paths if globs.matches(path, pattern)) == found, pattern
        with_matches += bool(found)
    assert 75 < with_matches < 290


@pytest.mark.parametrize(
    ("path", "pattern", "expected"),
    [
        ("a/b/c.cpp", "**/*.cpp", True),
        ("c.cpp", "**/*.cpp", True),
        ("a/b/c.cpp", "a/**", True),
        ("a", "a/**", False),
        ("a/c.cpp", "*.cpp", False),
        (".git/c.cpp", "**/*.cpp", False),
        ("../c.cpp", ".*/c.cpp", False),
        ("x[1].h", "x[1].h", True),
        ("x1.h", "x[1].h", True),
        ("a/" * 30 + "c.h", "**/" * 2000 + "*.cpp", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_pattern_matches(path, pattern, expected):
    assert globs.matches(path, pattern) == expected
