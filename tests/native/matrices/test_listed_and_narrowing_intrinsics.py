"""The machine model's block transposes, sorting and narrowing conversions against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from matrix_script import BARRIER, pack_nibbles, quantised, quantiser

pytestmark = pytest.mark.slow

DST = 16384


def listed(first_register, blocks):
    addresses = 32 * np.asarray(blocks)
    return [("set_va_reg_sb", first_register, *addresses[:8]), ("set_va_reg_sb", first_register + 1, *addresses[8:])]


@pytest.mark.parametrize("size", [2, 4])
@pytest.mark.parametrize("repeats", [1, 3])
def test_listed_blocks_are_transposed(core, size, repeats):
    sources, targets = 4 * core.random.permutation(16), 512 + 8 * core.random.permutation(16)
    expected = core.get("UB", 0, f"u{size}", 1024, 32 // size)
    # A single repeat starts one stride further on.
    for strides in [1] if repeats == 1 else range(repeats):
        expected[targets + 2 * strides] = expected[sources + strides].T.reshape(16, -1)
    core.run(*listed(0, targets), *listed(2, sources), (f"scatter_vnchwconv_b{8 * size}", 0, 2, repeats, 2, 1))
    assert_array_equal(core.get("UB", 0, f"u{size}", 1024, 32 // size), expected)


@pytest.mark.parametrize(("to_high", "from_high"), [(0, 1), (1, 0)])
def test_half_blocks_of_bytes_are_transposed_with_addresses_from_ub(core, to_high, from_high):
    core.put("UB", 8192, 32 * np.arange(32, dtype=np.uint64))
    expected = core.get("UB", 0, np.uint8, 32, 2, 16)
    expected[:16, to_high] = expected[16:, from_high].T
    loads = [("vld_va_reg", register, 8192 + 128 * (register // 2), register % 2) for register in range(4)]
    core.run(*loads, ("scatter_vnchwconv_b8", 0, 2, 1, 0, 0, to_high, from_high))
    assert_array_equal(core.get("UB", 0, np.uint8, 32, 2, 16), expected)


def entries(dtype):
    return np.dtype({"names": ["score", "index"], "formats": [dtype, np.uint32], "offsets": [0, 4]})


SCORES = pytest.mark.parametrize(("name", "dtype"), [("half", np.float16), ("float", np.float32)])


@SCORES
def test_groups_of_32_are_sorted_and_ties_keep_their_order(core, name, dtype):
    scores = core.random.integers(-9, 9, (3, 32)).astype(dtype)
    indices = np.arange(100, 196, dtype=np.uint32).reshape(3, 32)
    core.put("UB", 0, scores)
    core.put("UB", 1024, indices)
    core.run((f"vbitsort {name}", DST, 0, 1024, 3))
    order = np.argsort(-scores, kind="stable")
    result = core.get("UB", DST, entries(dtype), 3, 32)
    assert_array_equal(result["score"], np.take_along_axis(scores, order, 1))
    assert_array_equal(result["index"], np.take_along_axis(indices, order, 1))


@SCORES
@pytest.mark.parametrize(
    ("lengths", "repeats", "stops"), [([8, 8, 8, 8], 2, False), ([5, 9, 3], 1, False), ([7, 4], 1, True)]
)
def test_sorted_lists_are_merged(core, name, dtype, lengths, repeats, stops):
    total = sum(lengths)
    lists = np.zeros((repeats, total), entries(dtype))
    lists["index"] = np.arange(total)
    starts = np.cumsum([0, *lengths])
    for start, length in zip(starts, lengths, strict=False):
        lists["score"][:, start : start + length] = -np.sort(core.random.integers(-9, 9, (repeats, length)))
    core.put("UB", 0, lists)
    packed_lengths = sum(length << 16 * index for index, length in enumerate([*lengths, 99, 99][:4]))
    config = repeats | (2 ** len(lengths) - 1) << 8 | stops << 12
    addresses = [*8 * starts, 0][:4]
    core.run((f"vmrgsort4 {name}", DST, *addresses, packed_lengths, config), ("get_vms4_sr",))

    order = np.argsort(-lists["score"], kind="stable")
    if stops:
        first_end = np.flatnonzero(np.isin(order[0], starts[1:] - 1))[0]
        order = order[:, : first_end + 1]
    assert_array_equal(core.get("UB", DST, entries(dtype), *order.shape)["index"], order)
    assert_array_equal(core.get("GM", 0, np.uint16, len(lengths)), np.histogram(order[-1], starts - 0.5)[0])


@pytest.mark.parametrize(
    ("name", "source", "target", "compute"),
    [
        ("vaddreluconv_f162s8", np.float16, np.int8, np.add),
        ("vaddreluconv_f322f16", np.float32, np.float16, np.add),
        ("vaddreluconv_s162s8", np.int16, np.int8, np.add),
        ("vsubreluconv_f162s8", np.float16, np.int8, np.subtract),
        ("vsubreluconv_f322f16", np.float32, np.float16, np.subtract),
        ("vsubreluconv_s162s8", np.int16, np.int8, np.subtract),
        ("vmulconv_f162s8", np.float16, np.int8, np.multiply),
        ("vmulconv_f162u8", np.float16, np.uint8, np.multiply),
    ],
)
def test_a_result_is_computed_and_converted(core, name, source, target, compute):
    count = 512 // np.dtype(source).itemsize
    spread = 12 if compute is np.multiply else 80
    first, second = core.random.normal(0, spread, (2, count)).astype(source)
    core.put("UB", 0, first)
    core.put("UB", 1024, second)
    core.run((name, DST, 0, 1024, 2, 1, 1, 1, 4, 8, 8))
    expected = compute(first, second)
    if "relu" in name:
        expected = np.maximum(expected, 0)
    if np.issubdtype(target, np.integer):
        expected = np.clip(np.rint(expected), np.iinfo(target).min, np.iinfo(target).max)
    assert_array_equal(core.get("UB", DST, target, count), expected.astype(target))


@pytest.mark.parametrize("half", ["l", "h"])
@pytest.mark.parametrize("by_lane", [False, True])
def test_words_are_quantised_into_one_half_of_each_block(core, half, by_lane):
    values = core.random.integers(-900, 900, (8, 16), np.int16)
    scales = np.arange(1, 17) / 32 if by_lane else np.full(16, 0.25)
    core.put("UB", 0, values)
    core.put("UB", 1024, np.array([quantiser(scale, -5) for scale in scales], np.uint64))
    expected = core.get("UB", DST, np.uint8, 8, 2, 16)
    active = np.arange(128).reshape(8, 16) < 61
    np.copyto(expected[:, "lh".index(half)], quantised(values, scales, -5), where=active)
    core.run(
        ("set_deqscale", 1024 // 32 if by_lane else quantiser(0.25, -5)),
        ("set_vector_mask", 0, 2**61 - 1),
        (f"vconv_{'v' * by_lane}deqs162b8{half}", DST, 0, 1, 1, 1, 8, 8),
    )
    assert_array_equal(core.get("UB", DST, np.uint8, 8, 2, 16), expected)


ROUNDINGS = {
    "": np.rint,
    "r": np.rint,
    "f": np.floor,
    "c": np.ceil,
    "z": np.trunc,
    "a": lambda values: np.trunc(values + np.copysign(0.5, values)),
}


@pytest.mark.parametrize("letter", ROUNDINGS)
def test_halves_become_nibbles_and_halves_again(core, letter):
    values = (core.random.integers(-40, 40, 256) / 4).astype(np.float16)
    core.put("UB", 0, values)
    core.run((f"vconv_f162s4{letter}", DST, 0, 2, 1, 1, 2, 8), BARRIER, ("vconv_s42f16", 4096, DST, 2, 1, 1, 8, 2))
    expected = np.clip(ROUNDINGS[letter](values), -8, 7).astype(np.int8)
    assert_array_equal(core.get("UB", DST, np.uint8, 128), pack_nibbles(expected))
    assert_array_equal(core.get("UB", 4096, np.float16, 256), expected)
