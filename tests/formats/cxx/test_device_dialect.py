"""Rewriting the device compiler's dialect in preprocessed text."""

import random

import pytest

from scons_ascend.formats.cxx.device_dialect import as_plain_cxx

TO_UB = "(::scons_ascend::emu::UbAddress)"
UB_CAST = "::scons_ascend::emu::ub_cast"

REWRITTEN = {
    "f((__ubuf__ half*)x.Get(1), 2);": f"f((half*){TO_UB}x.Get(1), 2);",
    "return (const __ubuf__ A<B, 2>*)(p + 1);": f"return (const A<B, 2>*){TO_UB}(p + 1);",
    "if (a) *(__ubuf__ int*)0 = 1;": f"if (a) *(int*){TO_UB}0 = 1;",
    "y = (uint64_t)(__ubuf__ int* __restrict)&x;": f"y = (uint64_t)(int* __restrict){TO_UB}&x;",
    "p = reinterpret_cast<__ubuf__ A<B<C>>*>(x);": f"p = {UB_CAST}<A<B<C>>*>(x);",
    "p = reinterpret_cast < volatile __ubuf__ int *>(x);": f"p = {UB_CAST}<volatile int*>(x);",
    "__ubuf__ unsigned int x[2][N + 1];": (
        "typedef unsigned int x_in_ub[2][N + 1]; thread_local auto& x = ::scons_ascend::emu::ub_array<x_in_ub>();"
    ),
    "[[block_local]] inline int x;": "thread_local inline int x;",
    "[aicore] inline void f();": "inline void f();",
    "template <class T> [ host, aicore ] T f();": "template <class T> T f();",
    'asm volatile("MOV %0, SYS_CNT\\n" : "+l"(now));': "now = ::get_sys_cnt();",
    '__asm__ __volatile__("MOV %0, SYS_CNT" : "=l"(now));': "now = ::get_sys_cnt();",
    'c ? void(0) : __assert_fail("c", f, 1, g);': 'c ? void(0) : scons_ascend::emu::fail_assertion("c", f, 1, g);',
}
ONLY_WITHOUT_KEYWORD = [
    "void f(__ubuf__ int*) const;",
    "void f(__ubuf__ int* x, __ubuf__ int*);",
    "void operator()(__ubuf__ int*) const;",
    "void (*f)(__ubuf__ int*) noexcept;",
    "auto f = [](__ubuf__ int*) mutable {};",
    "n = sizeof(__ubuf__ int*) * 2;",
    "p = (__ubuf__ int**)list;",
    "p = reinterpret_cast<__ubuf__ int**>(list);",
    "r = reinterpret_cast<__ubuf__ int&>(x);",
    "p = static_cast<__ubuf__ void*>(q);",
    "__ubuf__ int* list[4];",
    "f<__ubuf__ int*>(q);",
    "x = table[aicore] + my__ubuf__;",
    "extern void __assert_fail(const char*);",
]


def without_spaces(text):
    return "".join(text.split())


@pytest.mark.parametrize("text", REWRITTEN)
def test_what_no_macro_can_serve_is_rewritten(text):
    assert without_spaces(as_plain_cxx(text)) == without_spaces(REWRITTEN[text])


@pytest.mark.parametrize("text", ONLY_WITHOUT_KEYWORD)
def test_what_only_looks_like_that_stays(text):
    assert without_spaces(as_plain_cxx(text)) == without_spaces(text.replace("__ubuf__ ", ""))


@pytest.mark.parametrize("text", REWRITTEN)
def test_text_in_a_literal_stays(text):
    literal = f'auto text = R"x({text})x";'
    assert as_plain_cxx(literal) == literal


def test_line_markers_may_stand_anywhere_and_stay():
    generator = random.Random(16)
    marker = '\n# 7 "toolkit.h" 3 4\n'
    for text, expected in REWRITTEN.items():
        if "asm" in text:
            continue
        for _ in range(10):
            words = text.split(" ")
            broken = "".join(word + generator.choice([" ", "\n", marker]) for word in words)
            rewritten = as_plain_cxx(broken)
            assert rewritten.count("\n") == broken.count("\n")
            assert rewritten.count(marker) == broken.count(marker)
            assert without_spaces(rewritten.replace(marker, "")) == without_spaces(expected)


def test_a_hook_names_the_parameter_of_the_definition_alone():
    declaration = "T GetValue(int) const; T x = LocalTensor<T>::GetValue(1);"
    definition = "T LocalTensor<U>::GetValue(const uint32_t place) const {"
    hook = "::scons_ascend::emu::read_element(*this, place);"
    assert as_plain_cxx(f"{declaration} {definition} }}") == f"{declaration} {definition}{hook} }}"
