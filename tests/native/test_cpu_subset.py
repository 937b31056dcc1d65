"""The CPU subset of Ascend C, and the sample kernels on it."""

import re
import runpy
import shutil
import subprocess
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness import CHECKOUT
from native_kernels import COMMON, COMPILERS, LaunchError, failure, from_bfloat16, run, to_bfloat16

pytestmark = pytest.mark.slow

DATA = CHECKOUT / "tests/data/subset"
u32 = np.uint32


@pytest.fixture(scope="module", params=COMPILERS)
def compiler(request):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def vector(build, compiler):
    return build(compiler, DATA / "vector.cpp", (0, 1), "-DASCENDC_DUMP=1")


@pytest.fixture
def mixed(build, compiler):
    return build(compiler, DATA / "mixed.cpp", (1, 2))


@pytest.fixture
def compiled_once(build, any_compiler):
    return build(any_compiler, DATA / "mixed.cpp", (0, 0), "-O0")


@pytest.fixture
def random():
    return np.random.default_rng(0)


ELEMENTWISE = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Max": np.maximum,
    "Min": np.minimum,
    "Adds": lambda x, y: x + 3,
    "Muls": lambda x, y: x * 3,
    "Maxs": lambda x, y: np.maximum(x, 3),
    "Mins": lambda x, y: np.minimum(x, 3),
    "Duplicate": lambda x, y: np.full_like(x, 3),
    "Relu": lambda x, y: np.maximum(x, 0),
    "Div": np.divide,
    "LeakyRelu": lambda x, y: np.where(x < 0, x / 4, x),
    "Abs": lambda x, y: abs(x),
    "Exp": lambda x, y: np.exp(x),
    "Ln": lambda x, y: np.log(y),
    "Sqrt": lambda x, y: np.sqrt(y),
    "Rsqrt": lambda x, y: 1 / np.sqrt(y),
    "Reciprocal": lambda x, y: 1 / y,
}


@pytest.mark.parametrize(("dtype", "cases", "ulps"), [("float16", 19, 2), ("float32", 19, 4), ("int32", 11, 0)])
def test_elementwise_operations(vector, random, dtype, cases, ulps):
    scale = 1e8 if dtype == "int32" else 1
    x, y = ((random.uniform(low, 8, 320) * scale).astype(dtype) for low in (-8, 0.5))
    for which, (name, reference) in enumerate(list(ELEMENTWISE.items())[:cases]):
        z = np.full(320, 77, dtype)
        vector.launch(f"elementwise_{dtype}", 1, u32(which), x, y, z)
        tolerance = ulps * np.finfo(dtype).eps if name in ("Exp", "Ln", "Rsqrt") else 0
        assert_allclose(z[:301], reference(x, y)[:301], rtol=tolerance, err_msg=name)
        assert_array_equal(z[301:], 77, err_msg=name)


def test_fused_and_bitwise_operations_reductions_masks_and_atomics(vector, random):
    x, y, z = random.integers(1, 99, (3, 128)).astype(np.float32)
    x -= 50
    a, b = x.view(np.uint16), y.view(np.uint16)
    blocks, repeats = x.reshape(-1, 8), x.reshape(-1, 64)
    beginnings = [
        *(3 * x + z, np.maximum(x + y, 0), np.maximum(x - y, 0), x * y + z, x * z + y, x + y, x - y, x * y, x / y),
        *(bits.view(np.float32) for bits in (a & b, a | b, ~a, a << 2, a >> 2)),
        *(blocks.max(1), blocks.min(1), repeats.sum(1), repeats.max(1), repeats.min(1)),
        *((x + y)[:70], (x + y)[:5], 2 * z, z, np.float32([3.5, 32768 + 8])),
    ]
    for which, beginning in enumerate(beginnings):
        out, expected = z.copy(), z.copy()
        expected[: beginning.size] = beginning
        vector.launch("more_operations", 1, u32(which), x, y, out)
        assert_array_equal(out, expected, err_msg=f"case {which}")


def test_reduce_sum_adds_the_repeats_in_turn(vector):
    values = np.zeros(256, np.float32)
    values[[0, 128, 192]] = 2**24, 1, 1
    vector.launch("sum", 1, values)
    assert values[0] == 2**24


def test_dump_tensor_prints_the_elements(vector, capfd):
    vector.launch("dumps", 1, np.int32([0x3E00 << 16, -2, 3, 4, 5, 6, 7, 8]))
    assert capfd.readouterr().out.splitlines() == [
        *("DumpTensor: desc=7, position=UB, dump_size=3", f"[{0x3E00 << 16}, -2, 3]"),
        *("DumpTensor: desc=8, position=GM, dump_size=1", "[1.500000]"),
    ]


def lanes(active, repeats, block_stride, repeat_stride):
    """The indices of float32 lanes, a row for each repeat."""
    lane = np.array(active)
    return (np.arange(repeats)[:, None] * repeat_stride + lane // 8 * block_stride) * 8 + lane % 8


def test_masks_strides_and_sums(vector, random):
    x = random.integers(-99, 99, 512).astype(np.float32)
    first20, even, full = range(20), range(0, 64, 2), range(64)
    blocks = np.pad(x[lanes(first20, 3, 1, 8)], ((0, 0), (0, 4))).reshape(3, 3, 8)
    cases = [
        (lanes(first20, 3, 2, 16), x[lanes(first20, 3, 1, 8)] - x[8 + lanes(first20, 3, 3, 0)]),
        (lanes(even, 2, 1, 9), 2 * x[lanes(even, 2, 2, 1)]),
        (lanes(full, 2, 1, 8), abs(x[lanes(full, 2, 0, 1)])),
        (lanes(range(12), 2, 3, 10), 7),
        (lanes(range(3), 3, 1, 2), blocks.sum(2)),
        (lanes(range(32), 2, 1, 4), x[lanes(full, 2, 2, 16)].reshape(2, 32, 2).sum(2)),
        (3, x[:301].sum()),
        (lanes(full, 2, 1, 8), x[lanes(full, 2, 1, 16)]),
    ]
    for which, (where, values) in enumerate(cases):
        z, expected = np.full((2, 512), 0.5, np.float32)
        expected[where] = values
        vector.launch("strided", 1, u32(which), x, z)
        assert_array_equal(z, expected, err_msg=f"case {which}")


PAIRS = ["half>float", "bf16>float", "float>half", "float>bf16", "float>int32", "float>float", "half>int8", "int>float"]
MODES = ["NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"]
TO_INTEGER = {
    "RINT": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "ROUND": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "TRUNC": np.trunc,
}


def cast(kernel, pair, mode, values, dtype):
    padded = np.resize(values, -(-values.size // 4096) * 4096)
    out = np.zeros(padded.size, dtype)
    kernel.launch("casts", 1, u32(PAIRS.index(pair)), u32(MODES.index(mode)), padded, out, u32(padded.size))
    return out[: values.size]


def test_every_16_bit_float_widens(vector):
    bits = np.arange(65536).astype(np.uint16)
    assert_array_equal(cast(vector, "half>float", "NONE", bits, np.float32), bits.view(np.float16).astype(np.float32))
    assert_array_equal(cast(vector, "bf16>float", "NONE", bits, np.float32), from_bfloat16(bits))


@pytest.mark.filterwarnings("ignore:overflow")
def test_narrowing_rounds_to_nearest_even(vector, random):
    x = random.integers(0, 2**32, 65536, dtype=u32)
    # Half of the numbers lose their low bits, which makes ties common.
    x[: len(x) // 2] &= u32(0xFFFFF000)
    x = np.append(x.view(np.float32), np.float32([0, np.inf, -np.inf, 65519, 65520, 2**-25]))
    x = x[~np.isnan(x)]
    assert_array_equal(cast(vector, "float>half", "NONE", x, np.uint16), x.astype(np.float16).view(np.uint16))
    assert_array_equal(cast(vector, "float>bf16", "RINT", x, np.uint16), to_bfloat16(x))
    assert np.isnan(cast(vector, "float>half", "NONE", np.float32([np.nan]), np.float16)).all()


@pytest.mark.parametrize("fraction", [0, 0.25, 0.5, 0.75])
def test_directed_rounding_to_half(vector, fraction):
    bits = np.arange(0, 0x7BFF, 9, dtype=np.uint16)
    low, high = bits.view(np.float16), (bits + (fraction > 0)).view(np.float16)
    x = low.astype(np.float32) * (1 - fraction) + high.astype(np.float32) * fraction
    nearest, odd = high if fraction >= 0.5 else low, np.where(bits % 2, low, high)
    sizes = {"FLOOR": (low, high), "CEIL": (high, low), "TRUNC": (low, low), "ROUND": (nearest,) * 2, "ODD": (odd, odd)}
    for mode, (positive, negative) in sizes.items():
        result = cast(vector, "float>half", mode, np.append(x, -x), np.float16)
        assert_array_equal(result, np.append(positive, -negative), err_msg=mode)


@pytest.mark.parametrize("mode", TO_INTEGER)
def test_casts_to_integers_round_and_saturate(vector, mode):
    x = np.append(np.arange(-200, 200, 0.25), [2.0**40, -(2.0**40)])
    whole = TO_INTEGER[mode](x)
    assert_array_equal(cast(vector, "float>float", mode, x.astype(np.float32), np.float32), whole)
    assert_array_equal(cast(vector, "float>int32", mode, np.float32(x), np.int32), whole.clip(-(2**31), 2**31 - 1))
    assert_array_equal(cast(vector, "half>int8", mode, np.float16(x[:-2]), np.int8), whole[:-2].clip(-128, 127))
    large = np.arange(2**25, 2**25 + 16, dtype=np.int32)
    assert_array_equal(cast(vector, "int>float", mode, large, np.float32), TO_INTEGER[mode](large / 4) * 4)


def test_copies(vector):
    gapped = {0: range(8), 16: range(24, 32)}
    padded = {0: [99, 99, 1, 2, 3, 99, 99, 99], 16: [99, 99, 5, 6, 7, 99, 99, 99]}
    trimmed = {1: [0, 1, 2], 5: [16, 17, 18]}
    cases = [*[gapped] * 3, {8: range(16, 24)}, padded, padded, {0: [5, 6, 7, 5, 5, 5, 5, 5]}, trimmed, trimmed]
    for which, written in enumerate(cases):
        out, expected = np.full((2, 64), -7, np.int32)
        for start, values in written.items():
            expected[start : start + len(values)] = values
        vector.launch("copies", 1, u32(which), np.arange(64, dtype=np.int32), out)
        assert_array_equal(out, expected, err_msg=f"case {which}")


def test_tensors_and_workspace(vector):
    out = np.zeros(32, np.int64)
    vector.launch("tensors", 1, out)
    assert out[:13].tolist() == [32, 128, 56, 8, -1, 0x3F800000, 10, 4, 1, 128, 2, 1, 16 << 20]


def test_queues_buffers_and_events(vector):
    out = np.zeros(11, np.int64)
    vector.launch("queues", 1, out)
    assert out.tolist() == [2, 0, 11, 16, 22, 16, 33, 5, 1, 0, 192 << 10]


def test_arguments_follow_the_kernel_abi(vector):
    tiling = np.array([(7, -(2**40))], np.dtype([("rows", "u2"), ("offset", "i8")], align=True))[0]
    out = np.zeros(6)
    vector.launch("arguments", 1, np.int8(-3), np.float16(1.5), np.True_, tiling, np.float32(0.25), out)
    assert out.tolist() == [-3, 1.5, 1, 7, -(2**40), 0.25]


def test_printf_prints_block_by_block(vector, capfd):
    vector.launch("prints", 2)
    expected = [f"block {block}: {2**40} ffff  1.50 0.250000 ok 100%\n-3\n" for block in range(2)]
    assert capfd.readouterr().out == "".join(expected)


def test_printf_is_silent_without_dump(build, any_compiler, tmp_path, capfd):
    source = tmp_path / "quiet.cpp"
    source.write_text(f'#include "{DATA}/support.h"\nKERNEL quiet() {{ printf("plain"); PRINTF("%d", 1); }}\n')
    build(any_compiler, source, (0, 1), "-DASCENDC_DUMP=0").launch("quiet", 1)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(("m", "n", "k"), [(16, 16, 16), (48, 32, 64), (30, 40, 70)])
def test_matrix_products(mixed, random, m, n, k):
    a, b = (random.integers(-9, 10, shape).astype(np.float32) for shape in ((m, k), (k, n)))
    cases = [
        (np.float16, a @ b),
        (np.float16, np.maximum(2 * a @ b, 0).astype(np.float16)),
        (to_bfloat16, to_bfloat16(a @ b)),
    ]
    for which, (narrow, expected) in enumerate(cases):
        c = np.ones_like(expected)
        mixed.launch("products", 1, u32(which), narrow(a), narrow(b), c, u32(m), u32(n), u32(k))
        assert_array_equal(c, expected, err_msg=f"case {which}")


def test_nd_to_nz_pads_rows_with_zeros(mixed):
    out, expected = np.full((2, 8, 8), -7, np.int32)
    written_rows = [0, 2, 4, 6]
    expected[written_rows] = 0
    expected[written_rows, :3] = np.add.outer([0, 4, 10, 14], [1, 2, 3])
    mixed.launch("nd_to_nz", 1, np.arange(1, 18, dtype=np.int32), out)
    assert_array_equal(out, expected)


def identities(kernel, ratio):
    out = np.full((6, 6), -1)
    kernel.launch("identify", 2, out, ratio=ratio)
    return [row for row in out.tolist() if row[0] >= 0]


@pytest.mark.parametrize(("cubes", "vecs"), [(1, 2), (1, 1), (1, 0), (0, 1)])
def test_cores_know_who_they_are(mixed, compiled_once, cubes, vecs):
    expected = []
    for block in range(2):
        expected += [[1, block, 2, 0, 1, 2] for _ in range(cubes)]
        expected += [[2, block * vecs + sub, 2, sub, vecs, 2] for sub in range(vecs)]
    assert identities(mixed, (cubes, vecs)) == expected
    assert identities(compiled_once, (cubes, vecs)) == expected


def test_a_core_skips_the_other_kinds_operations(mixed):
    out = np.ones((3, 32), np.float32)
    mixed.launch("unguarded", 1, out)
    assert_array_equal(out[:, [0, 8, 16]], [[1, 0, np.nan], [5, 6, 1], [5, 6, 1]])


def test_an_aicore_has_both_abilities(compiled_once):
    out = np.ones(32, np.float32)
    compiled_once.launch("unguarded", 1, out)
    assert_array_equal(out[[0, 8, 16]], [5, 6, np.nan])
    assert identities(compiled_once, (0, 0)) == [[0, 0, 2, 0, 1, 2], [0, 1, 2, 0, 1, 2]]


@pytest.mark.parametrize(("which", "seen"), list(enumerate([[72, 72, 72], [0, 48, 48], [24, 48, 48], [0, 2, 2]])))
def test_barriers_hold_their_whole_group(mixed, which, seen):
    out = np.zeros((24, 3), np.int32)
    mixed.launch("meet", 24, u32(which), np.zeros(24, np.int32), out)
    assert out.tolist() == [seen] * 24


@pytest.mark.parametrize("vecs", [1, 2])
def test_flags_go_both_ways(mixed, vecs):
    values = np.arange(3)
    mixed.launch("ping_pong", 3, values, ratio=(1, vecs))
    assert_array_equal(values, (np.arange(3) + vecs) * 2**20 - vecs)


def test_a_core_that_polls_lets_others_run(mixed):
    memory = np.zeros(7, np.int32)
    mixed.launch("poll_memory", 3, memory)
    assert_array_equal(memory, 9)


VEC, CUBE = "vector core 0 of block 0: ", "cube core of block 0: "


@pytest.mark.parametrize(
    ("which", "timeout", "message"),
    [
        (0, 600, VEC + "CrossCoreWaitFlag: timed out on flag 2: no core is left to set it (6 waiting, 0 ended)"),
        (1, 0.05, VEC + "CrossCoreWaitFlag: timed out on flag 7 after 50 ms"),
        (2, 600, CUBE + "Trap: the kernel stopped itself"),
        (3, 0.05, VEC + "GetValue: timed out after polling one address for 50 ms"),
        (4, 600, VEC + "CrossCoreSetFlag: flag 6 arrived 16 times with no wait; its counter holds 15"),
        (5, 600, CUBE + "CrossCoreWaitFlag: timed out on flag 8: no core is left to set it (2 waiting, 4 ended)"),
    ],
    ids=["deadlock", "busy peer", "failed peer", "endless polling", "overflow", "one of two vector cores"],
)
def test_a_wait_that_cannot_end_fails(mixed, which, timeout, message):
    start = time.monotonic()
    text = failure(mixed, "stall", 2, u32(which), np.zeros(1, np.int32), timeout=timeout)
    assert re.fullmatch(rf"mixed\.cpp:\d+: {re.escape(message)}", text)
    assert time.monotonic() - start < 60


def test_bad_jobs_are_refused(mixed, vector):
    out = np.zeros(64, np.int64)
    assert "block count" in failure(mixed, "identify", 0, out)
    assert "cores per block" in failure(mixed, "identify", 1, out, ratio=(2, 1))
    assert "no entry function" in failure(vector, "queues", 1, out, ratio=(1, 2))
    assert "needs a kernel type with cube and vector cores" in failure(mixed, "ping_pong", 1, out, ratio=(1, 0))


def test_a_job_without_ranges_is_not_checked_against_them(vector):
    out = np.zeros(11, np.int64)
    assert "the launch's array 0, which has 8" in failure(vector, "queues", 1, out[:1])
    vector.launch("queues", 1, out[:1], ranges=False)
    assert out[-1] == 192 << 10


def mistakes():
    text = (DATA / "mistakes.cpp").read_text()
    for match in re.finditer(r"// (vec|cube)(?:, line (\d+))?: (.*)\n *case (\d+):", text):
        core, other_line, message, which = match.groups()
        line = other_line or text.count("\n", 0, match.end()) + 1
        yield pytest.param(which, f"mistakes.cpp:{line}: {VEC if core == 'vec' else CUBE}{message}", id=which)


@pytest.mark.parametrize(("which", "message"), list(mistakes()))
def test_a_mistake_fails_with_its_line_and_message(build, compiler, which, message):
    kernel = build(compiler, DATA / "mistakes.cpp", (1, 2), "-DASCENDC_DUMP=1")
    first, second = np.zeros((2, 64), np.float32)
    assert failure(kernel, "mistake", 1, u32(which), first, second) == message
    assert not first.any() and not second.any()


def test_what_is_outside_the_subset_does_not_compile(compiler):
    def diagnostics(source):
        command = [compiler, "-fsyntax-only", *COMMON, *COMPILERS[compiler], "-I", DATA, "-"]
        errors = subprocess.run(command, input=source, capture_output=True, text=True).stderr
        return "\n".join(line for line in errors.splitlines() if "error:" in line)

    # After an unknown name, clang no longer instantiates the function's templates.
    source = (DATA / "outside.cpp").read_text()
    errors = diagnostics(source) + diagnostics(re.sub(r".*; +// \w+\n", "", source))
    expected = re.findall(r"; +// (.*)", source)
    assert len(expected) == 11
    assert [text for text in expected if text not in errors] == []


def test_a_source_needs_no_include(build, compiler):
    values = np.float16([3, 6, 9])
    build(compiler, DATA / "bare.cpp", (0, 1)).launch("div", 3, values, np.int32(2))
    assert values.tolist() == [1.5, 3, 4.5]


def test_declarations_expand_for_the_build_and_vanish_after(compiler):
    def expand(flag):
        source = """#include "kernel_operator.h"
            #define KEY 7
            START KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); KERNEL_TASK_TYPE(KEY, KERNEL_TYPE_AIC_ONLY);
            TILING_KEY_IS(KEY); TILING_KEY_LIST(1, KEY, 3); TILING_KEY_LIST(4)
        """
        text = run(compiler, "-E", "-P", *COMMON, COMPILERS[compiler][0], flag, "-", input=source)
        return "".join(text.rpartition("START")[2].split()).split(";")

    assert expand("-D__CHECK_FEATURE_AT_PRECOMPILE") == [
        "auto__enable_feature_for_compile_default=KERNEL_TYPE_AIV_ONLY",
        "auto__enable_feature_for_compile_7=KERNEL_TYPE_AIC_ONLY",
        "(g_tilingKey==(7))",
        '(g_tilingKey==(1)||g_tilingKey==(7)||g_tilingKey==(3))"TILING_KEY_LIST"',
        '(g_tilingKey==(4))"TILING_KEY_LIST"',
    ]
    assert expand("-DTILING_KEY_VAR=3") == ["", "", "(3==(7))", "(3==(1)||3==(7)||3==(3))", "(3==(4))"]


def check_of(sample):
    return runpy.run_path(CHECKOUT / "kernels" / sample / "check.py")["check"]


@pytest.mark.parametrize(("sample", "ratio"), [("add", (0, 1)), ("matmul", (1, 0)), ("matmul_relu", (1, 2))])
def test_samples_pass_their_checks(build, compiler, sample, ratio):
    check_of(sample)(build(compiler, CHECKOUT / "kernels" / sample / f"{sample}.cpp", ratio, hazards="error"))


@pytest.mark.parametrize("blocks", [1, 7, 300])
def test_add_takes_any_length(build, compiler, blocks, capfd):
    kernel = build(compiler, CHECKOUT / "kernels/add/add.cpp", (0, 1), hazards="error")
    for length in [0, 1, 7, 8, 9, 2047, 2048, 2049, 2057, 30001]:
        x, z = np.arange(length, dtype=np.float32), np.full(length, -1, np.float32)
        kernel.launch("add", blocks, x, 2 * x, z, u32(length))
        assert_array_equal(z, 3 * x)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("old", "new", "error", "text"),
    [
        ("0, 0, true, 0", "0, 0, false, 0", AssertionError, "Not equal"),
        ("Relu(out, in, HALF_TILE)", "Abs(out, in, HALF_TILE)", AssertionError, "Not equal"),
        ("CrossCoreWaitFlag(TILE_READY);", "", LaunchError, "race between cores"),
        ("CrossCoreSetFlag<2, PIPE_FIX>(TILE_READY);", "", LaunchError, "timed out on flag 0"),
    ],
    ids=["cube", "vec", "no wait", "no set"],
)
def test_a_broken_mixed_sample_fails_its_check(build, any_compiler, tmp_path, old, new, error, text):
    source = tmp_path / "broken.cpp"
    source.write_text((CHECKOUT / "kernels/matmul_relu/matmul_relu.cpp").read_text().replace(old, new))
    kernel = build(any_compiler, source, (1, 2), "-O0", hazards="error")
    with pytest.raises(error, match=text):
        check_of("matmul_relu")(kernel)
