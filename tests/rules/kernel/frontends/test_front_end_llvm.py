"""LLVM IR from clang 19, rewritten until the real llvm-as-15 takes it, and then built."""

import random
import re
import subprocess
import sys

import pytest

from front_end_tools import IR_COMPILER
from harness import CHECKOUT, need
from scons_ascend.formats.llvm15 import rewrite
from scripts import script

ENTRY = "define void @{}(ptr writable %x, i32 range(i32 0, 9) %n) memory(argmem: write) {{\n  ret void\n}}\n"


def objections(text):
    """What llvm-as-15 says. It only warns when it throws debug information away."""
    argv = [need("llvm-as-15"), "-opaque-pointers", "--disable-output"]
    done = subprocess.run(argv, input=text, capture_output=True, text=True)
    return done.stderr or ("failed" if done.returncode else "")


def from_clang(*flags):
    argv = [need("clang++-19"), "-w", "-S", "-emit-llvm", "-o", "-", *flags]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("flags", [*(f"-O{n}{g}" for n in range(4) for g in ("", " -g")), "-O2 -ffast-math"])
def test_llvm_15_refuses_clang_19s_ir_before_the_rewrite_and_accepts_it_after(flags):
    text = from_clang(CHECKOUT / "tests/data/front_ends/newer.cpp", *flags.split())
    assert "error" in objections(text)
    old = rewrite(text)
    assert objections(old) == ""
    assert not re.search(r"@llvm\.(stack(save|restore)|va_\w+)\.", old)
    assert 'c"memory(none) nneg ; range(i32 0, 1)\\00"' in old
    assert rewrite(old) == old
    assert [line[:6] for line in old.splitlines()[: text.count("\n")]].count("define") == text.count("\ndefine")


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("memory(none)", "readnone"),
        ("memory(read)", "readonly"),
        ("memory(argmem: write)", "argmemonly writeonly"),
        ("memory(inaccessiblemem: readwrite)", "inaccessiblememonly"),
        ("memory(argmem: read, inaccessiblemem: write)", "inaccessiblemem_or_argmemonly"),
        ("memory(read, argmem: none)", "readonly"),
        ("memory(read, argmem: readwrite)", ""),
        ("ptr captures(none) %p, ptr captures(address) %q", "ptr nocapture %p, ptr %q"),
        ("add <2 x i32> %a, splat (i32 7)", "add <2 x i32> %a, <i32 7, i32 7>"),
    ],
)
def test_new_spellings_become_old_ones_that_promise_no_more(new, old):
    assert rewrite(new) == old


def random_module(rng):
    """Return a module, and the texts in it that only look like newer syntax."""
    words = ["memory(none)", "nneg", "range(i32 0, 2)", "@llvm.stacksave.p0", "writable", "; x", "splat (i8 1)", "7"]
    lines, kept = [], []
    for n in range(rng.randint(1, 5)):
        text = " ".join(rng.choices(words, k=rng.randint(1, 3)))
        word = rng.choice(["nneg", "disjoint", "writable", "memory", "range"])
        access = [rng.choice(["none", "read", "write", "readwrite"]) for _ in range(3)]
        listed = [f"{place}{how}" for place, how in zip(("", "argmem: ", "inaccessiblemem: "), access, strict=True)]
        memory = ", ".join([part for part in listed if rng.random() < 0.6] or listed)
        kept += [f'c"{text}"', f'@"{n} {text}"(', f'; " {text}\n', f"\n{word}:\n", f"%{word}.{n} = or"]
        lines += [
            f'@text{n} = constant [{len(text)} x i8] c"{text}"',
            f'define i64 @"{n} {text}"(i32 {rng.choice(["", "range(i32 0, 9)"])} %a) #{n} {{ ; " {text}',
            f"{word}:",
            f"  %{word}.{n} = or {rng.choice(['', 'disjoint'])} i32 %a, 1",
            f"  %wide = zext {rng.choice(['', 'nneg'])} i32 %{word}.{n} to i64",
            f"  ret i64 %wide\n}}\nattributes #{n} = {{ memory({memory}) }}",
        ]
    return "\n".join(lines) + "\n", kept


def test_random_modules_assemble_and_keep_their_strings_names_and_lines():
    for seed in range(60):
        text, kept = random_module(random.Random(seed))
        old = rewrite(text)
        assert objections(old) == "", seed
        assert [piece for piece in kept if piece not in old] == [], seed
        assert (old.count("\n"), rewrite(old)) == (text.count("\n"), old), seed


@pytest.fixture
def ir(npu, toolkit, tmp_path):
    text = IR_COMPILER.format(compiler=toolkit.compiler, llc=need("llc-15"), python=sys.executable)
    npu.environment["PYASC_COMPILER"] = script(tmp_path / "ir/bisheng", text)
    return npu


def test_ir_is_rewritten_compiled_linked_and_described(ir):
    source = 'extern "C" void fill(float* x, float y, long n) { while (n--) x[n] = y; }'
    ir.write("fill.ll", from_clang(ir.write("fill.cpp", source), "-O1", "-g").encode())
    ir.write("cube.ll", ENTRY.format("pair_mix_aic"))
    ir.write("vec.ll", ENTRY.format("pair_mix_aiv"))
    ir.manifest("""
        kernels:
          fill: {sources: fill.ll, type: aiv_only}
          pair: {sources: [cube.ll, vec.ll], type: mix_aic_1_2}
    """)
    assert ir.scons().ran("compile") == ["fill (vec) fill.ll", "pair (cube) cube.ll", "pair (vec) vec.ll"]
    calls = (ir / "ir.log").read_text().splitlines()
    assert [("=dav-c220-cube" in call) == ("/cube.ll" in call) for call in calls] == [True] * 3
    (fill,), (pair,) = (ir.description(name)["scons_ascend"]["entries"] for name in ("fill", "pair"))
    assert [(p["kind"], p["offset"]) for p in fill["parameters"]] == [("pointer", 0), ("float", 8), ("int", 16)]
    assert (pair["name"], pair["symbols"]) == ("pair", {"cube": "pair_mix_aic", "vec": "pair_mix_aiv"})
    assert ir.scons().steps == []
    ir.replace("vec.ll", "ret void", "store i32 %n, ptr %x\n  ret void")
    assert ir.scons().compiled == ["pair (vec)"]


def test_ir_that_does_not_fit_its_kernel_is_refused(ir):
    ir.write("k.ll", ENTRY.format("k"))
    ir.write("a5.ll", ENTRY.format("k") + 'attributes #0 = { "target-cpu"="dav-c310-vec" }')
    ir.write("binary.ll", b"BC\xc0\xde")
    ir.write("k.cpp", "")
    ir.manifest("""
        kernels:
          untyped: {sources: k.ll}
          mixed: {sources: k.ll, type: mix_aic_1_2}
          foreign: {sources: a5.ll, type: aiv_only}
          binary: {sources: binary.ll, type: aiv_only}
          both: {sources: [k.ll, k.cpp], type: aiv_only}
          keyed: {sources: k.ll, type: aiv_only, tiling_keys: [1]}
    """)
    run = ir.scons("-k", fails=True)
    assert run.compiled == []
    for message in (
        "'untyped' has no kernel type",
        "k.ll: error: nothing tells which core",
        "a5.ll:4: error: this module is for dav-c310-vec, but aiv_only on Ascend910B1 needs dav-c220-vec",
        "it is bitcode",
        "'both' mixes IR with k.cpp",
        "takes neither 'tiling_keys'",
    ):
        assert message in run.err
