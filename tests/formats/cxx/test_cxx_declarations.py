"""The reading of entries, their parameters and their namespaces."""

import json
import random
import re

import pytest

from scons_ascend.formats.cxx.declarations import from_json, read_preprocessed, read_source
from scons_ascend.formats.cxx.includes import includes_in
from scons_ascend.formats.cxx.launch_syntax import rewrite
from scons_ascend.formats.cxx.lexer import Source

TYPES = [
    "GM_ADDR",
    "const __gm__ uint8_t*",
    "unsigned long",
    "a::Shape",
    "Tile<1 << 2>",
    "Tile<(8 >> 1), 2>",
    "Tile<(1 > 2)>",
    "Tile<N <= 4, N >= 2>",
    "Tile<2, N < 4>",
    "Tile<p->n, a[1]>",
    "Pair<Tile<1>, Tile<2>>",
    "Pair<Tile<1> const, int>",
    "Tag<',', '>'>",
    "Config<Options{1, 2}>",
    "decltype(f(1, 2))",
]
DEFAULTS = ["{}", "{1, 2}", "f(1, 2)", "1 << 2", "a < b", "a > b", "make<1, 2>()", "','", '")"']
GAPS = [" ", "\n", " /* , ) { */ ", " // ;\n", " \\\n"]
ATTRIBUTES = {"": (0, 0), "__vector__": (0, 1), "__cube__": (1, 0), "__mix__(1, 2)": (1, 2), "__mix__(1u,1u)": (1, 1)}
RATIOS = {"aiv_only": (0, 1), "aic_only": (1, 0), "mix_aic_1_2": (1, 2), "mix_aic_1_1": (1, 1)}


def only_entry(text):
    (entry,) = read_source(text, "k.cpp").entries
    return entry


def parameters(text):
    return [(one.type, one.name) for one in only_entry(f"__global__ void k({text}) {{}}").parameters]


@pytest.mark.parametrize("type_name", TYPES)
def test_a_type_does_not_swallow_the_next_parameter(type_name):
    assert parameters(f"int a, {type_name} t, Tile<2> n") == [("int", "a"), (type_name, "t"), ("Tile<2>", "n")]


@pytest.mark.parametrize("default", DEFAULTS)
def test_a_default_value_is_dropped(default):
    assert parameters(f"P p = {default}, Tile<2> n = {default}") == [("P", "p"), ("Tile<2>", "n")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("void", []),
        ("unsigned int, const Shape, a::b", [("unsigned int", "arg0"), ("const Shape", "arg1"), ("a::b", "arg2")]),
        ("float* __restrict__, Tile<2>", [("float* __restrict__", "arg0"), ("Tile<2>", "arg1")]),
        ("int n[4], char *s", [("int*", "n"), ("char *", "s")]),
        ("[[maybe_unused]] int a, int b __attribute__((unused))", [("int", "a"), ("int", "b")]),
    ],
)
def test_other_forms_of_parameters(text, expected):
    assert parameters(text) == expected


@pytest.mark.parametrize(
    ("opening", "namespace"),
    [
        ("namespace a::inline b {", "a::b"),
        ("namespace [[deprecated]] a {", "a"),
        ('namespace [[deprecated("{")]] a { inline namespace b {', "a::b"),
        ('namespace a __attribute__((visibility("default"))) {', "a"),
        ("namespace a :: b { namespace {", "a::b"),
        ("namespace a::b {} using namespace a; namespace c = a; namespace d { struct S {};", "d"),
    ],
)
def test_namespaces(opening, namespace):
    assert only_entry(f"{opening} __global__ void k() {{}}").namespace == namespace


@pytest.mark.parametrize(
    ("head", "is_template"),
    [
        ("template <Options o = Options{}, int n = 1> __global__ void k", True),
        ("template <> __global__ void k<sizeof(int), 1 << 2>", True),
        ("template <int n> __global__ std::enable_if_t<(n > 1)> k", True),
        ("template <int n> void f() {} __global__ void k", False),
    ],
)
def test_templates(head, is_template):
    entry = only_entry(head + "(int a) {}")
    assert (entry.name, entry.is_template, entry.parameters[0].name) == ("k", is_template, "a")


def test_keys_are_numbers_where_they_can_be():
    text = "TILING_KEY_IS(010) TILING_KEY_IS((0b11u)) TILING_KEY_IS(019) TILING_KEY_IS(A + 1) TILING_KEY_VAR == 1'0"
    assert [key for key, _ in read_source(text, "k.cpp").keys] == [8, 3, "019", "A + 1", 10]


def test_positions_follow_line_markers_and_other_files_are_left_out():
    text = '# 1 "/usr/x.h"\n__global__ void theirs() {}\n# 7 "\\303\\251 \\"a\\".h" 2\n\n__global__ void k() {}\n'
    (entry,) = read_preprocessed(text, lambda path: None if path.startswith("/usr") else f"p\\{path}").entries
    assert str(entry.at) == 'p\\é "a".h:8'


def test_random_entries_are_read_as_they_were_written():
    for seed in range(300):
        rng = random.Random(seed)
        text, expected, ratios = "", [], []
        for name in ("first", "second"):
            written = [(rng.choice(TYPES), f"p{index}") for index in range(rng.randint(0, 4))]
            declared = [type_name + rng.choice(GAPS) + word for type_name, word in written]
            if declared and rng.random() < 0.5:
                declared[-1] += f" = {rng.choice(DEFAULTS)}"
            attribute = rng.choice(list(ATTRIBUTES))
            text += rng.choice(GAPS).join([f"namespace {name}_space {{", attribute, "__global__", "void", ""])
            expected.append((f"{name}_space::{name}", text.count("\n") + 1, written))
            ratios.append(ATTRIBUTES[attribute])
            text += f"{name}({(',' + rng.choice(GAPS)).join(declared)}) {{ f('}}'); }} }}\n"

        found = read_source(text.replace("\n", rng.choice(["\n", "\r\n"])), "k.cpp")
        read = [(one.full_name, one.at.line, [(p.type, p.name) for p in one.parameters]) for one in found.entries]
        assert read == expected, seed
        assert from_json(json.dumps(found).encode(), str) == found, seed
        # The rewriter of launches gives each kernel the type that the reader of declarations does.
        assert [RATIOS[one.types[0].type] if one.types else (0, 0) for one in found.entries] == ratios, seed
        rewritten = rewrite(text.replace("\\\n", "\n"), str, None, RATIOS)
        runs = re.findall(r'run_kernel\("\w+", (\d), (\d)', rewritten)
        assert [(int(cubes), int(vectors)) for cubes, vectors in runs] == ratios, seed


def test_the_rewriter_takes_the_ratios_that_it_is_given():
    assert 'run_kernel("k", 2, 4,' in rewrite(
        "__global__ __mix__(2, 4) void k() {}", str, None, {"mix_aic_2_4": (2, 4)}
    )


def test_any_text_can_be_read():
    words = [*"(){}<>[];,=\"'\n#\\ k", "/*", "*/", "//", 'R"(', "__global__ void k(", "){}", "namespace ", "#include "]
    rng, entries = random.Random(3), 0
    for _ in range(3000):
        text = "".join(rng.choices(words, k=rng.randint(1, 20)))
        source = Source.from_file(text)
        assert len(source.text) == len(source.code) == len(source.statements), text
        assert len(includes_in(source)) <= text.count("#include"), text
        for entry in read_source(text, "k.cpp").entries:
            assert "k" in text.split("\n")[entry.at.line - 1], text
            entries += 1
    assert entries > 10
