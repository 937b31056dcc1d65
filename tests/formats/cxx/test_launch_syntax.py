"""The rewriting of preprocessed single-source text. test_host_programs.py compiles and runs its result."""

import random
import re

import pytest

from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.launch_syntax import rewrite

TEST = "if (::scons_ascend_core_type()) {}"
RATIOS = {
    "aiv_only": (0, 1),
    "aic_only": (1, 0),
    "mix_aiv_1_0": (0, 1),
    "mix_aic_1_1": (1, 1),
    "mix_aic_1_2": (1, 2),
}


def rewritten(text, default=None):
    users_files = {"k.asc": "k.asc"}
    return rewrite(f'# 1 "k.asc"\n{text}', users_files.get, default, RATIOS)


def declares(name, key="default"):
    return f"auto __enable_feature_for_compile_{key} = KERNEL_TYPE_{name};"


@pytest.mark.parametrize(
    ("text", "default", "cores"),
    [
        ("__global__ void f() {}", None, ["0, 0"]),
        ("__global__ void f() {} __cube__ __global__ void g() {}", "mix_aic_1_1", ["1, 1", "1, 0"]),
        (f"__global__ void f() {{ {TEST} }} __global__ void g() {{}}", None, ["1, 2", "0, 0"]),
        (f"void helper() {{ {TEST} }} __global__ void f() {{}}", None, ["1, 2"]),
        (f'# 1 "/usr/x.h"\nvoid helper() {{ {TEST} }}\n# 2 "k.asc"\n__global__ void f() {{}}', None, ["0, 0"]),
        ("__global__ __mix__(0, 1) void f(); __global__ void f() {}", None, ["0, 1"]),
        (f"void helper() {{ {declares('AIC_ONLY')} }} __global__ void f() {{}}", "aiv_only", ["1, 0"]),
        (f"__global__ void f() {{ {declares('AIC_ONLY')} {declares('AIV_ONLY', 0)} }}", None, ["0, 1"]),
        (f"__global__ void f() {{ {declares('AIC_ONLY')} {declares('AIV_ONLY', 7)} }}", None, ["1, 0"]),
    ],
)
def test_a_kernels_cores(text, default, cores):
    result = rewritten(text, default)
    assert re.findall(r'run_kernel\("\w+", (\d, \d)', result) == cores
    assert not re.search(r"__(global|cube|mix)__|KERNEL_TYPE", result)


@pytest.mark.parametrize(
    ("before", "callee"),
    [
        *(("return ", "::a::f"), ("if (x) ", "(f)"), ("else ", "A<B<int>>::template f<(1 > 2), 1 << 3>")),
        *(("(void)", "f"), ("x ? g() : ", "table[a < b].f"), ("{ ", "pick(1)"), ("a, ", "self->f")),
    ],
)
def test_the_callee_is_found(before, callee):
    expected = f"{before}(::scons_ascend::Chevrons(n, g(1, 2), cast<A, B>(s)), {callee}(x));"
    assert rewritten(f"{before}{callee}<<<n, g(1, 2), cast<A, B>(s)>>>(x);").endswith(expected)


def test_lines_stay_where_they_are():
    text = 'f<<<1,\n# 2 "k.asc" 3\n__null\n# 2 "k.asc"\n,\ns>>>(x,\ny);\n__mix__(1,\n2) __global__ void g() {\n} end'
    lines = rewritten(text).splitlines()[1:]
    assert len(lines) == len(text.splitlines())
    assert [lines[index] for index in (1, 3, 5)] == ['# 2 "k.asc" 3', '# 2 "k.asc"', "(x,"]


def test_other_text_is_left_alone():
    text = """out << ':' << "<<<" << u8'<' << 1'000 << R"x(f<<<1>>>() )")x"; operator<< <T>(a); A<B<C<int>>>(1);"""
    assert rewritten(text).endswith(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f<<<1>>>;", "incomplete"),
        ("f<<<>>>();", "incomplete"),
        ("x = <<<1>>>();", "no kernel's name"),
        ("void f(int); f<<<1>>>(2);", "'f' is launched, but is no kernel"),
        ("__global__ __mix__(2, 1) void f() {}", "no pair of cube and vector"),
        ("__global__ int x;", "must be followed by a function"),
        ("__global__ void f() {", "never closed"),
        (f"__global__ void f() {{ {declares('MIX_VECTOR_CORE')} }}", "cannot run 'f'"),
        (f"__global__ __cube__ void f() {{ {declares('AIV_ONLY')} }}", "aiv_only here, but aic_only at k.asc:3"),
        ("__global__ __mix__(1, 2) void f() { g_coreType; }", "this file has type aiv_only"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(AscendError, match=f"^k.asc:3: error: .*{message}"):
        rewritten(f"\n#pragma once\n{text}", "aiv_only")


def test_any_text_is_rewritten_or_refused():
    words = [*"(){}<>[];,\"'\n#", "<<<", ">>>", "f", "::", "__global__", "__mix__", "if constexpr", " ", TEST]
    rng, refused = random.Random(5), 0
    for _ in range(3000):
        text = "".join(rng.choices(words, k=rng.randint(1, 12)))
        try:
            assert rewritten(text).count("\n") == text.count("\n") + 1
        except AscendError:
            refused += 1
    assert 200 < refused < 2800
