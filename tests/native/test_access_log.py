"""The checker's record of accesses, in a C++ test of its own."""

from harness import CHECKOUT
from native_kernels import NATIVE, run


def test_spans_give_the_conflicts_that_single_bytes_would(any_compiler, tmp_path):
    source = CHECKOUT / "tests/data/machine/access_log_check.cpp"
    folders = ["-I", NATIVE / "machine", "-I", NATIVE / "machine/include"]
    run(any_compiler, "-std=c++17", "-D_GLIBCXX_ASSERTIONS", *folders, source, "-o", tmp_path / "check")
    conflicts_compared = int(run(tmp_path / "check"))
    assert conflicts_compared > 10_000
