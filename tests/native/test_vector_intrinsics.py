"""The machine model's vector intrinsics and its copies for UB, each against NumPy."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness import CHECKOUT
from native_kernels import NATIVE, LaunchError, from_bfloat16, to_bfloat16

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

QUARTER = 8192
C_TYPES = {"f16": "half", "f32": "float", "bf16": "bfloat16_t"}
C_TYPES |= {f"s{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)} | {
    f"u{bits}": f"uint{bits}_t" for bits in (8, 16, 32)
}
#: NumPy has no bfloat16, so those are held as their bits.
DTYPES = {"f16": "f2", "f32": "f4", "bf16": "u2", "s8": "i1", "u8": "u1", "s16": "i2", "u16": "u2", "s32": "i4"}
DTYPES |= {"u32": "u4", "s64": "i8"}
REALS, NUMBERS, INTEGERS = ("f16", "f32"), ("f16", "f32", "s16", "s32"), ("s16", "u16", "s32", "u32")

TWO_SOURCES = "(D, A, B, n[0], n[1], n[2], n[3], n[4], n[5], n[6])"
ONE_SOURCE = "(D, A, n[0], n[1], n[2], n[4], n[5])"
WITH_SCALAR = "(D, A, 3, n[0], n[1], n[2], n[4], n[5])"
#: In terms of the two sources and of what the destination held.
ELEMENTWISE = {
    "vadd" + TWO_SOURCES: (NUMBERS, lambda a, b, d: a + b),
    "vsub" + TWO_SOURCES: (NUMBERS, lambda a, b, d: a - b),
    "vmul" + TWO_SOURCES: (NUMBERS, lambda a, b, d: a * b),
    "vdiv" + TWO_SOURCES: (REALS, lambda a, b, d: a / b),
    "vmax" + TWO_SOURCES: (NUMBERS, lambda a, b, d: np.maximum(a, b)),
    "vmin" + TWO_SOURCES: (NUMBERS, lambda a, b, d: np.minimum(a, b)),
    "vand" + TWO_SOURCES: (["u16"], lambda a, b, d: a & b),
    "vor" + TWO_SOURCES: (["s16"], lambda a, b, d: a | b),
    "vaddrelu" + TWO_SOURCES: (NUMBERS[:3], lambda a, b, d: np.maximum(a + b, 0)),
    "vsubrelu" + TWO_SOURCES: (NUMBERS[:3], lambda a, b, d: np.maximum(a - b, 0)),
    "vmla" + TWO_SOURCES: (REALS, lambda a, b, d: a * b + d),
    "vmadd" + TWO_SOURCES: (REALS, lambda a, b, d: a * d + b),
    "vmaddrelu" + TWO_SOURCES: (REALS, lambda a, b, d: np.maximum(a * d + b, 0)),
    "vrelu" + ONE_SOURCE: (("f16", "f32", "s32"), lambda a, b, d: np.maximum(a, 0)),
    "vabs" + ONE_SOURCE: (NUMBERS[:3], lambda a, b, d: abs(a)),
    "vexp" + ONE_SOURCE: (REALS, lambda a, b, d: np.exp(a)),
    "vln" + ONE_SOURCE: (REALS, lambda a, b, d: np.log(a)),
    "vrec" + ONE_SOURCE: (REALS, lambda a, b, d: 1 / a),
    "vsqrt" + ONE_SOURCE: (REALS, lambda a, b, d: np.sqrt(a)),
    "vrsqrt" + ONE_SOURCE: (REALS, lambda a, b, d: 1 / np.sqrt(a)),
    "vnot" + ONE_SOURCE: (["u16"], lambda a, b, d: ~a),
    "vcopy" + ONE_SOURCE: (["u16", "u32"], lambda a, b, d: a),
    "vadds" + WITH_SCALAR: (NUMBERS, lambda a, b, d: a + 3),
    "vmuls" + WITH_SCALAR: (NUMBERS, lambda a, b, d: a * 3),
    "vmaxs" + WITH_SCALAR: (NUMBERS, lambda a, b, d: np.maximum(a, 3)),
    "vmins" + WITH_SCALAR: (NUMBERS, lambda a, b, d: np.minimum(a, 3)),
    "vlrelu" + WITH_SCALAR: (REALS, lambda a, b, d: np.where(a < 0, a * 3, a)),
    "vaxpy" + WITH_SCALAR: (REALS, lambda a, b, d: a * 3 + d),
    "vshl" + WITH_SCALAR: (INTEGERS, lambda a, b, d: a << 3),
    "vshr" + WITH_SCALAR: (INTEGERS, lambda a, b, d: a >> 3),
    "vshr" + WITH_SCALAR[:-1] + ", true)": (["s16", "s32"], lambda a, b, d: (a + 4) >> 3),
    "vector_dup(D, 3, n[0], n[1], 1, n[4], 0)": ([*REALS, "u32"], lambda a, b, d: np.full_like(a, 3)),
}


def conversions():
    """Read their names from the header, so that a new one is tested too."""
    header = (NATIVE / "machine/include/scons_ascend/machine/conversions.h").read_text()
    for macro, source, result in re.findall(r"^SCONS_ASCEND_(\w+)\((\w+), (\w+)", header, re.MULTILINE):
        for letter in {"PLAIN_CONVERSION": [""], "DIRECTED_CONVERSIONS": "rfcaz", "CONVERSION": "o"}[macro]:
            yield source, result, letter


CONVERSIONS = list(conversions())
RELATIONS = {"lt": np.less, "gt": np.greater, "eq": np.equal, "le": np.less_equal, "ge": np.greater_equal}
RELATIONS["ne"] = np.not_equal
GROUP_REDUCTIONS = {"vcpadd": np.sum, "vcgadd": np.sum, "vcgmax": np.max, "vcgmin": np.min, "vcadd": np.sum}
ATOMIC_TYPES = ("f32", "f16", "bf16", "s8", "s16", "s32")
ATOMIC_OPERATIONS = {"add": np.add, "max": np.maximum, "min": np.minimum}

#: The statements of each case, by its name and element type. D, A, B and X point at the quarters of UB, G at global
#: memory, and n at the test's numbers.
CASES = {(call, kind): call for call, (kinds, _) in ELEMENTWISE.items() for kind in kinds}
for source, result, letter in CONVERSIONS:
    CASES[f"vconv_{source}2{result}{letter}", "u8"] = f"vconv_{source}2{result}{letter}(D, A, 1, 1, 1, n[0], n[1])"
for kind in REALS:
    for name in GROUP_REDUCTIONS:
        CASES[name, kind] = f"{name}(D, A, 3, 2, 2, 17{', false' if name == 'vcadd' else ''})"
    for name in ("vcmax", "vcmin"):
        CASES[name, kind] = f"{name}(D, A, 3, 2, 1, 8, Order_t(n[0])); n[0] = get_max_min_cnt()"
    for name in RELATIONS:
        CASES[f"compare {name}", kind] = (
            f"vcmpv_{name}(D, A, B, 2, 1, 1, 1, 8, 8, 8); vcmpvs_{name}(D + 128, A, 1, 2, 1, 1, 8, 8);"
            f"vcmp_{name}(A, B, 1, 1, 1, 1, 8, 8, 8); get_cmpmask(X)"
        )
    CASES["total", kind] = "vcadd(D, A, 1, 1, 1, 8, true); n[0] = get_acc_val()"
    CASES["vsel", kind] = "set_cmpmask(X); vsel(D, A, B, 2, 1, 1, 1, 8, 8, 8, n[0])"
for kind in ("u16", "u32"):
    CASES["vbrcb", kind] = "vbrcb(D, A, 2, 16, 2)"
    CASES["vgather", kind] = "vgather(D, src1.as<uint32_t>(), src0.offset, 8, 2)"
    CASES["vgatherb", kind] = "vgatherb(D, src1.as<uint32_t>(), src0.offset, 8, 1, 2)"
    CASES["vreducev2", kind] = "vreducev2(D, A, B, 2, 1, n[0], 9, 1); n[0] = get_rsvd_cnt()"
for bits in (8, 16, 32):
    CASES["in", f"u{bits}"] = f"set_mov_pad_val(9); copy_gm_to_ubuf_align_b{bits}(D, G, 0, 2, 12, n[0], n[1], 4, 1)"
    CASES["out", f"u{bits}"] = f"copy_ubuf_to_gm_align_b{bits}(G, A, 0, 2, 12, 0, n[0], 1, 4)"
for kind in ATOMIC_TYPES:
    for name in ATOMIC_OPERATIONS:
        CASES[name, kind] = f"set_atomic_{kind}(); set_atomic_{name}(); copy_ubuf_to_gm(G, A, 0, 1, 4, 0, 0)"
CASES["vtranspose", "u16"] = "vtranspose(D, A)"
CASES["vconv_deq", "u8"] = "set_deqscale(half(0.25)); vconv_deq(D, A, 1, 1, 1, 4, 8)"
CASES["widening", "f32"] = "vmla(D, src0.as<half>(), src1.as<half>(), 2, 1, 1, 1, 8, 4, 4)"
CASES["blocks in", "u8"] = "copy_gm_to_ubuf(D, G, 0, 3, 2, 1, 4)"
CASES["blocks out", "u8"] = "copy_ubuf_to_gm(G, A, 0, 3, 2, 1, 4)"
CASES["blocks within", "u8"] = "copy_ubuf_to_ubuf(D, A, 0, 3, 2, 1, 4)"
CASES["control", "f32"] = "set_ctrl(get_ctrl() | 1ul << 56); set_vector_mask(0, 3); vector_dup(D, 1, 9, 1, 1, 8, 0)"
CASES["stride mode", "f32"] = "vadd(D, A, B, 1, 1, 1, 1, 8, 8, 8, true, false)"
CASES["no such type", "s32"] = "vexp(D, A, 1, 1, 1, 8, 8)"


def source_text():
    lines = [f'#include "{CHECKOUT}/tests/data/machine/bench.h"']
    lines += ["#define D dst.as<T>()", "#define A src0.as<T>()", "#define B src1.as<T>()", "#define X spare.as<T>()"]
    lines += ["void run_case(uint32_t which, uint8_t* G, int64_t* n) {", "if (n[9]) set_mask_count();"]
    lines += ["set_vector_mask(n[8], n[7]);"]
    for index, ((_, kind), statements) in enumerate(CASES.items()):
        lines.append(f"if (which == {index}) {{ using T = {C_TYPES[kind]}; {statements}; }}")
    lines += ["}", 'extern "C" void run(uint32_t which, uint8_t* image, uint8_t* global, int64_t* numbers) {']
    return "\n".join([*lines, "run_on_image(which, image, global, numbers); }\n"])


class Bench:
    """The memory of one launch, as elements of one type."""

    def __init__(self, kernel, kind, seed=0):
        self.kernel, self.kind = kernel, kind
        self.random = np.random.default_rng(seed)
        self.dtype = np.dtype(DTYPES[kind])
        self.width = 256 // self.dtype.itemsize
        self.per_block = self.width // 8
        # Small multiples of a quarter, whose sums and products are exact.
        values = self.random.integers(-24, 25, (5, QUARTER // self.dtype.itemsize))
        values = values / 4 if kind in (*REALS, "bf16") else values * 5
        self.memory = to_bfloat16(values) if kind == "bf16" else values.astype(self.dtype)
        self.dst, self.src0, self.src1, self.spare, self.global_memory = self.memory

    def run(self, name, *numbers, lanes=None, count=None):
        """Return the first number, which the case may have changed."""
        bits = sum(1 << int(lane) for lane in (range(128) if lanes is None else lanes)) if count is None else count
        passed = np.zeros(10, np.uint64)
        passed[: len(numbers)] = numbers
        passed[7:] = np.array([bits % 2**64, bits >> 64, count is not None], np.uint64)
        which = np.uint32(list(CASES).index((name, self.kind)))
        self.kernel.launch("run", 1, which, self.memory[:4], self.global_memory, passed)
        return int(passed[0])

    def indices(self, repeats, block_stride, repeat_stride):
        """Where the lanes are, with a row for each repeat."""
        lane = np.arange(self.width)
        blocks = np.arange(repeats)[:, None] * repeat_stride + lane // self.per_block * block_stride
        return blocks * self.per_block + lane % self.per_block


@pytest.fixture(scope="module")
def bench(build, any_compiler, tmp_path_factory):
    source = tmp_path_factory.mktemp("intrinsics") / "cases.cpp"
    source.write_text(source_text())
    kernel = build(any_compiler, source, (0, 1), "-O0", "-DSCONS_ASCEND_AUTO_SYNC", hazards="error")
    return lambda kind, seed=0: Bench(kernel, kind, seed)


@pytest.mark.parametrize("call", ELEMENTWISE, ids=lambda call: call.partition("(")[0])
def test_elementwise_with_random_masks_and_strides(bench, call):
    kinds, formula = ELEMENTWISE[call]
    for seed, kind in enumerate([*kinds] * 4):
        b = bench(kind, seed)
        repeats, dst_block = b.random.integers(1, 5), b.random.integers(1, 3)
        blocks, strides = [dst_block, *b.random.integers(0, 3, 2)], [8 * dst_block + 1, *b.random.integers(0, 20, 2)]
        # A copy takes a count in a way of its own.
        if seed // len(kinds) % 2 or call.startswith("vcopy"):
            active = np.tile(b.random.random(b.width) < 0.6, (repeats, 1))
            mask, given_repeats = {"lanes": np.flatnonzero(active[0])}, repeats
        else:
            count = int(b.random.integers(0, repeats * b.width + 1))
            active = np.arange(repeats * b.width).reshape(repeats, -1) < count
            mask, given_repeats = {"count": count}, 1
        to, first, second = (b.indices(repeats, *each)[active] for each in zip(blocks, strides, strict=True))
        wide = np.float32 if kind in REALS else np.int64
        expected = b.dst.copy()
        expected[to] = formula(*(x.astype(wide) for x in (b.src0[first], b.src1[second], b.dst[to])))
        b.run(call, given_repeats, *blocks, *strides, **mask)
        tolerance = 2 * np.finfo(b.dtype).eps if call.startswith(("vexp", "vln")) else 0
        assert_allclose(b.dst, expected, rtol=tolerance, err_msg=f"{kind}, seed {seed}")


@pytest.mark.parametrize("kind", ["u16", "u32"])
@pytest.mark.parametrize(("count", "source_block_stride"), [(5, 1), (200, 0), (200, 2)])
def test_a_count_is_the_length_of_each_repeat_of_a_copy(bench, kind, count, source_block_stride):
    b = bench(kind)
    block, lane = np.divmod(np.arange(count), b.per_block)
    expected = b.dst.copy()
    for repeat in range(3):
        to = (repeat * 60 + block * 2) * b.per_block + lane
        expected[to] = b.src0[(repeat + block * source_block_stride) * b.per_block + lane]
    b.run("vcopy" + ONE_SOURCE, 3, 2, source_block_stride, 0, 60, 1, count=count)
    assert_array_equal(b.dst, expected)


def test_halves_are_multiplied_into_floats(bench):
    b = bench("f32")
    a, c = b.src0.view("f2")[:128], b.src1.view("f2")[:128]
    a[:], c[:] = 1000 + np.arange(128), 999
    expected = a.astype("f4") * c + b.dst[:128]
    b.run("widening")
    assert_array_equal(b.dst[:128], expected)


def neighbours(exact, kind):
    """The values of a type at or below, and at or above, some exact ones."""
    if kind.startswith(("s", "u")):
        return np.floor(exact), np.ceil(exact)
    digits, finest = {"f16": (11, -24), "bf16": (8, -133), "f32": (24, -149)}[kind]
    step = np.ldexp(np.longdouble(1), np.maximum(np.frexp(exact)[1] - digits, finest))
    return np.floor(exact / step) * step, np.ceil(exact / step) * step


def rounded(exact, kind, letter):
    below, above = neighbours(exact, kind)
    inward, outward = np.where(exact < 0, above, below), np.where(exact < 0, below, above)
    is_below_even = below / np.where(above == below, 1, above - below) % 2 == 0
    tie = outward if letter == "a" else np.where(is_below_even, below, above)
    nearest = np.where(exact - below == above - exact, tie, np.where(exact - below < above - exact, below, above))
    return {"f": below, "c": above, "z": inward, "o": np.where(is_below_even, above, below)}.get(letter, nearest)


@pytest.mark.parametrize(("source", "result", "letter"), CONVERSIONS)
def test_conversions(bench, source, result, letter):
    source_type, result_type = np.dtype(DTYPES[source]), np.dtype(DTYPES[result])
    count = 256 // max(source_type.itemsize, result_type.itemsize)
    for seed in range(3):
        b = bench("u8", seed)
        given = b.src0.view(source_type)[:count]
        if source.startswith(("s", "u")):
            limits = np.iinfo(source_type)
            given[:] = b.random.integers(limits.min, limits.max, count) >> b.random.integers(0, limits.bits, count)
        else:
            values = b.random.integers(-5000, 5000, count) * 2.0 ** b.random.integers(-12, 3, count)
            given[:] = to_bfloat16(values) if source == "bf16" else values
        exact = (from_bfloat16(given) if source == "bf16" else given).astype(np.longdouble)
        expected = rounded(exact, "s64" if source == result else result, letter)
        if result.startswith(("s", "u")):
            expected = expected.clip(np.iinfo(result_type).min, np.iinfo(result_type).max)
        b.run(f"vconv_{source}2{result}{letter}", 8, 8)
        got = b.dst.view(result_type)[:count]
        assert_array_equal(from_bfloat16(got) if result == "bf16" else got, expected)


def test_overflow_reaches_infinity_only_when_rounding_outward(bench):
    inf, most = np.inf, 65504
    expected = {"r": [inf, -inf], "a": [inf, -inf], "z": [most, -most], "o": [most, -most]}
    for letter, values in {**expected, "f": [most, -inf], "c": [inf, -most]}.items():
        b = bench("u8")
        b.src0.view("f4")[:3] = 70000, -70000, inf
        b.run(f"vconv_f322f16{letter}", 4, 8, lanes=range(3))
        assert b.dst.view("f2")[:3].tolist() == [*values, inf], letter


def test_dequantising(bench):
    b = bench("u8")
    b.src0.view("i4")[:64] = values = b.random.integers(-200_000, 200_000, 64)
    b.run("vconv_deq")
    assert_array_equal(b.dst.view("f2")[:64], (values / 4).astype("f2"))


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("name", GROUP_REDUCTIONS)
def test_group_reductions(bench, name, kind):
    b = bench(kind)
    group = {"vcpadd": 2, "vcadd": b.width}.get(name, b.per_block)
    active = b.random.random(b.width) < 0.7
    active[-b.per_block :] = False
    values = np.ma.array(b.src0[b.indices(3, 2, 17)].astype("f8"), mask=np.tile(~active, (3, 1)))
    results = GROUP_REDUCTIONS[name](values.reshape(3, -1, group), axis=2)
    places = np.arange(3)[:, None] * 2 * results.shape[1] + np.arange(results.shape[1])
    expected = b.dst.copy()
    expected[places[~np.ma.getmaskarray(results)]] = results.compressed()
    b.run(name, lanes=np.flatnonzero(active))
    assert_array_equal(b.dst, expected)


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize(("name", "find"), [("vcmax", np.argmax), ("vcmin", np.argmin)])
def test_extremes_and_their_indices(bench, name, find, kind):
    for order in range(4):
        b = bench(kind)
        bits = f"u{b.dtype.itemsize}"
        rows = b.src0[: 3 * b.width].reshape(3, -1)
        index = find(rows, axis=1)
        value = rows[range(3), index].view(bits)
        fields = [(value, index.astype(bits)), (index.astype(bits), value), (value,), (index.astype("u4"),)][order]
        expected = np.stack(fields, axis=1)
        register = b.run(name, order)
        assert_array_equal(b.dst.view(expected.dtype).reshape(-1, len(fields))[:6:2], expected)
        assert register == int(find(rows)) << 32 | int(rows.ravel().view(bits)[find(rows)])


@pytest.mark.parametrize("kind", REALS)
def test_a_total_adds_a_tree_for_each_repeat_in_turn(bench, kind):
    b = bench(kind)
    count = 5 * b.width - 3
    b.src0[:] = b.random.normal(size=b.src0.size)
    level = np.pad(b.src0[:count], (0, 3))
    while level.size > 5:
        level = level[0::2] + level[1::2]
    expected = sum(level, b.dtype.type(0))
    assert b.run("total", count=count) == expected.view(f"u{b.dtype.itemsize}")


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("name", RELATIONS)
def test_comparisons(bench, name, kind):
    b = bench(kind)
    b.src1[::3], b.src0[5] = b.src0[::3], np.nan
    b.run(f"compare {name}")
    for memory, right, repeats in ((b.dst, b.src1, 2), (b.dst[128:], 1, 2), (b.spare, b.src1, 1)):
        bits = np.unpackbits(memory.view("u1"), bitorder="little")
        assert_array_equal(bits[: repeats * b.width], RELATIONS[name](b.src0, right)[: repeats * b.width])


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("mode", range(3))
def test_selections(bench, mode, kind):
    b = bench(kind)
    count = 2 * b.width
    bits = b.random.random(count) < 0.5
    others = b.src1[:count]
    if mode == 0:
        bits[b.width :] = bits[: b.width]
    elif mode == 1:
        others = b.spare[0]
    else:
        b.spare.view("u4")[:2] = 3 * QUARTER + 64
    place = [b.spare.view("u1"), b.src1.view("u1"), b.spare.view("u1")[64:]][mode]
    place[: count // 8] = np.packbits(bits, bitorder="little")
    expected = np.where(bits, b.src0[:count], others)
    b.run("vsel", mode)
    assert_array_equal(b.dst[:count], expected)


@pytest.mark.parametrize("kind", ["u16", "u32"])
def test_broadcasts_and_gathers(bench, kind):
    b = bench(kind)
    b.run("vbrcb")
    assert_array_equal(b.dst[b.indices(2, 2, 16)].ravel(), b.src0[:16].repeat(b.per_block))

    picked = b.random.integers(0, 200, 2 * b.width)
    b.src1.view("u4")[: picked.size] = picked * b.dtype.itemsize
    b.run("vgather")
    assert_array_equal(b.dst[: picked.size], b.src0[picked])

    b.src1.view("u4")[:16] = picked[:16] * 32
    b.run("vgatherb")
    assert_array_equal(b.dst[: 2 * b.width], b.src0.reshape(-1, b.per_block)[picked[:16]].ravel())


@pytest.mark.parametrize("kind", ["u16", "u32"])
@pytest.mark.parametrize("count", [None, 21])
def test_compression(bench, kind, count):
    for pattern in range(8):
        b = bench(kind)
        lane = np.arange(b.width)
        given = np.unpackbits(b.src1.view("u1"), bitorder="little").reshape(-1, 256)[:2, : b.width] == 1
        kept = [given, lane % 2 == 0, lane % 2 == 1, *(lane % 4 == each for each in range(4)), lane >= 0][pattern]
        expected = b.src0[b.indices(2, 1, 9)][np.broadcast_to(kept, given.shape) & (lane < (count or b.width))]
        assert b.run("vreducev2", pattern, count=count) == expected.size
        assert_array_equal(b.dst[: expected.size], expected)


def test_transposition(bench):
    b = bench("u16")
    b.run("vtranspose")
    assert_array_equal(b.dst[:256].reshape(16, 16), b.src0[:256].reshape(16, 16).T)


@pytest.mark.parametrize(
    ("name", "to", "source"),
    [("blocks in", "dst", "global_memory"), ("blocks out", "global_memory", "src0"), ("blocks within", "dst", "src0")],
)
def test_copies_of_blocks(bench, name, to, source):
    b = bench("u8")
    expected = getattr(b, to).copy()
    expected[: 3 * 192].reshape(3, 192)[:, :64] = getattr(b, source)[: 3 * 96].reshape(3, 96)[:, :64]
    b.run(name)
    assert_array_equal(getattr(b, to), expected)


@pytest.mark.parametrize("kind", ["u8", "u16", "u32"])
def test_copies_of_bytes(bench, kind):
    for left, right in ((2, 1), (0, 0)):
        b = bench(kind)
        rows = b.global_memory.reshape(-1, 16 // b.dtype.itemsize)[:2, : 12 // b.dtype.itemsize]
        expected = b.dst.copy()
        blocks = expected.reshape(-1, b.per_block)[:4:2]
        blocks[:] = 9 if left else rows[:, :1]
        blocks[:, left : left + rows.shape[1]] = rows
        b.run("in", left, right)
        assert_array_equal(b.dst, expected)

    expected = b.global_memory.copy()
    expected.view("u1").reshape(-1, 16)[:2, :12] = b.src0.view("u1").reshape(-1, 64)[:2, :12]
    b.run("out")
    assert_array_equal(b.global_memory, expected)


@pytest.mark.parametrize("kind", ATOMIC_TYPES)
@pytest.mark.parametrize("name", ATOMIC_OPERATIONS)
def test_atomic_copies(bench, name, kind):
    b = bench(kind)
    as_numbers = from_bfloat16 if kind == "bf16" else np.copy
    count = b.width // 2
    expected = as_numbers(b.global_memory)
    expected[:count] = ATOMIC_OPERATIONS[name](expected, as_numbers(b.src0))[:count]
    b.run(name)
    assert_array_equal(as_numbers(b.global_memory), expected)


def test_the_control_register_holds_the_masks_mode(bench):
    b = bench("f32")
    b.dst[:] = 0
    b.run("control")
    assert np.flatnonzero(b.dst).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("stride mode", "f32", "vadd with a stride mode: the machine model lacks this"),
        ("no such type", "s32", "vexp: the machine model lacks this for the element type"),
        ("out", "u8", "copy_ubuf_to_gm_align_b8 with padding: the machine model lacks this"),
    ],
)
def test_what_the_model_lacks_stops_the_launch_by_name(bench, name, kind, message):
    with pytest.raises(LaunchError, match=message):
        bench(kind).run(name, 1)
