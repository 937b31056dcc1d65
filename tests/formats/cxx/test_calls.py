"""Finding calls that work only in some builds, and functions that other objects can see."""

import pytest

from scons_ascend.formats.cxx.calls import notable_calls
from scons_ascend.formats.cxx.device_functions import exports_device_function
from scons_ascend.formats.cxx.lexer import Source


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('void f() {\nAscendC::printf("a");\nprintf("b"); }', {"printf": 2}),
        ('// printf("a");\nconst char* s = "assert(1)"; static_assert(1); sprintf(s);', {}),
        ("#ifdef TRACE\nDumpTensor(x);\n#endif\nassert (x);", {"assert": 4}),
        ("#ifndef H\n#define H\n#if A\nPRINTF();\n#endif\nSyncAll<false>( );\n#endif", {"SyncAll": 6}),
        ("#define LOG(x) printf(x)\nSyncAll(flags, local);", {}),
        ("CrossCoreSetFlag<0, PIPE_MTE3>(1);", {"CrossCoreSetFlag": 1}),
    ],
)
def test_calls(text, calls):
    assert notable_calls(Source.from_file(text)) == calls


@pytest.mark.parametrize(
    ("text", "exports"),
    [
        ("__aicore__ int f() { return 1; }", True),
        ('namespace a::b { extern "C" { __aicore__ void f() {} } }', True),
        ("struct S { __aicore__ void f(); };\n__aicore__ void S::f() {}", True),
        ("struct S { __aicore__ void f() {} };", False),
        ("namespace { __aicore__ void f() {} }", False),
        ("__aicore__ int f(); int on_host() { return 1; }", False),
        ("template <int n> __aicore__ void f() {}\nstatic __aicore__ void g() {}", False),
        ('extern "C" __global__ __aicore__ void k() { auto f = []() __aicore__ {}; } }', False),
    ],
)
def test_exported_functions(text, exports):
    assert exports_device_function(text) == exports
