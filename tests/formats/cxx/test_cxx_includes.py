"""The reader of includes, and the agreement of all that use it with each other and with a compiler."""

import os
import random
import subprocess

import pytest

from harness import need
from scons_ascend.engine.deps.tracing import StepFiles, Tracer
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include, defines_in, includes_in, names_in_macros
from scons_ascend.formats.cxx.lexer import Source
from scons_ascend.query.possible_includes import Includes
from scons_ascend.rules.common.header_search import Folder
from scons_ascend.rules.common.prescan import prescan

#: Each includes the file NAME.
INCLUDES = [
    '#include "NAME"',
    "  #  include<NAME> // why",
    '/* helpers */ #include "NAME"',
    '/* two\nlines */ # /* a */ include /* b */ "NAME"',
    '#include /* which\ninclude\n*/ "NAME"',
    '#include \\\n  "NAME"',
    "#inc\\\nlude <NAME>",
    '#import "NAME"',
    'auto s = "/*";\n#include "NAME"\n// */',
    'auto s = R"x(" /* )")x";\n#include "NAME"',
    "int n = 1'000; char c = '\"'; /* '\n*/\n#include <NAME>",
    "char c = u8'a'; auto s = \"'/*\";\n#include <NAME>",
    "#if 0\nit isn't /* a comment\n#endif\n#include <NAME>",
]
#: None of these does.
LOOKALIKES = [
    '// #include "NAME"',
    '/*\n#include "NAME"\n*/',
    '// continued \\\n#include "NAME"',
    '/\\\n*\n#include "NAME"\n*/',
    'auto s = R"(\n#include "NAME"\n)";',
    'auto s = u8R"x()"\n#include "NAME"\n)x";',
    'auto s = "\\\n#include <NAME>";',
    "int n = 0xA'B; /*\n#include <NAME>\n*/",
    "#define TEXT \\\n#include <NAME>\n#undef TEXT",
]


def read(text):
    return includes_in(Source.from_file(text))


def random_file(rng):
    """Return the bytes of a file that mentions 0.h to 7.h, and the names that it includes."""
    lines, names = [], []
    for number in range(8):
        form = rng.choice(INCLUDES + LOOKALIKES)
        lines.append(form.replace("NAME", f"{number}.h"))
        if form in INCLUDES:
            names.append(f"{number}.h")
    text = rng.choice(["", "\ufeff"]) + "\n".join(lines) + rng.choice(["", "\n"])
    return text.replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode(), names


@pytest.fixture
def headers(tmp_path, monkeypatch):
    """The folder inc/ of the current folder, with 0.h to 7.h."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inc").mkdir()
    for number in range(8):
        (tmp_path / f"inc/{number}.h").write_text(f"int header{number};\n")


@pytest.mark.parametrize("form", INCLUDES)
def test_an_include_is_found_however_it_is_written(form):
    assert [include.name for include in read(form)] == ["NAME"]


@pytest.mark.parametrize("form", LOOKALIKES)
def test_comments_and_literals_include_nothing(form):
    assert read(form) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#include <a//b.h>", Include("a//b.h", quoted=False)),
        ('#include "a\\b.h"', Include("a\\b.h")),
        ("#include_next <a.h>", Include("a.h", quoted=False, is_next=True)),
        ('#embed "a.bin" limit(4)', Include("a.bin", is_data=True)),
        ("#include PICK(a)", Include("", macro="PICK")),
        ('#if defined(__has_include) && __has_include( "a.h")', Include("a.h", is_test=True)),
        ("#if __has_include_next(<a.h>)", Include("a.h", quoted=False, is_test=True, is_next=True)),
        ("#define HAS(name) __has_include(name)", Include("", is_test=True, macro="name")),
    ],
)
def test_each_kind_of_include(text, expected):
    assert read(text) == [expected]


@pytest.mark.parametrize(
    ("text", "conditional"),
    [
        ("@ #if A @ #else @ #endif @", [False, True, True, False]),
        ("/*licence*/ #ifndef_G #define_G @ #ifdef_A @ #endif @ #endif", [False, True, False]),
        ("#ifndef_G #define_G @ #else @ #endif #if_A @ #endif @", [False, True, True, False]),
        ("#ifndef_G #define_OTHER @ #endif", [True]),
        ("int_x; #ifndef_G #define_G @ #endif", [True]),
        ("#endif #else @", [False]),
    ],
)
def test_the_include_guard_is_no_condition(text, conditional):
    """In these texts a space is a line break, an underscore is a space, and @ is an include."""
    text = text.replace(" ", "\n").replace("_", " ").replace("@", "#include <a.h>")
    assert [include.is_conditional for include in read(text)] == conditional


def test_macros_are_read_without_their_comments():
    source = Source.from_file('#define A /* "no.h" */ \\\n "a.h" // b.h\n#define F(x) <x/c.h>\n// #define D "d.h"\n')
    assert defines_in(source) == [("A", '"a.h"'), ("F", "(x) <x/c.h>")]
    assert names_in_macros(source) == {"a.h", "x/c.h"}


def test_all_users_of_the_reader_agree(headers, tmp_path):
    for seed in range(100):
        data, names = random_file(random.Random(seed))
        (tmp_path / "k.cpp").write_bytes(data)
        tracker = FileTracker("no state", "1")
        expected = ["k.cpp", *(f"inc/{name}" for name in names)]

        assert list(prescan("k.cpp", ["inc"], [], tracker).files) == expected, seed
        possible = Includes(tracker, lambda path: False).follow(["k.cpp"], [], [Folder("inc", True)], [])
        assert list(possible.files) == expected, seed
        # The tracer is told that every header was read, and must account for the included ones alone.
        paths = ["k.cpp", *(f"inc/{number}.h" for number in range(8))]
        files = StepFiles([], paths, "key", {path: os.stat(path) for path in paths})
        group = Tracer(tracker, PortablePaths({"project": str(tmp_path)})).shared_group(files, ["inc"])
        assert group.unexplained == set(paths) - set(expected[1:]), seed


def test_a_compiler_includes_the_same(headers, tmp_path):
    for seed in range(25):
        data, names = random_file(random.Random(seed))
        (tmp_path / "k.cpp").write_bytes(data)
        rule = subprocess.check_output([need("g++"), "-std=c++17", "-w", "-MM", "-Iinc", "k.cpp"], text=True)
        assert [word.removeprefix("inc/") for word in rule.split() if word.endswith(".h")] == names, seed
