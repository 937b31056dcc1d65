"""The machine model's cube side against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from matrix_script import (
    BARRIER,
    PIPE_FIX,
    PIPE_M,
    PIPE_MTE1,
    TYPE_OF_BITS,
    Core,
    pack_nibbles,
    padded,
    quantised,
    quantiser,
    tiles,
    unpack,
)
from native_kernels import LaunchError, to_bfloat16

pytestmark = pytest.mark.slow

QUANTISATIONS = ("NoQuant", "F322F16", "F322BF16", "DEQF16", "VDEQF16", "QF322B8", "VQF322B8", "REQ8", "VREQ8")


# Copies.


def test_runs_go_into_l1_and_back_with_their_gaps(core):
    expected_l1, expected_gm = core["L1"].copy().reshape(-1, 32), core["GM"].copy().reshape(-1, 32)
    for run in range(3):
        expected_l1[2 + 6 * run :][:2] = expected_gm[1 + 3 * run :][:2]
        expected_gm[100 + 5 * run :][:2] = expected_l1[2 + 6 * run :][:2]
    core.run(("copy_gm_to_cbuf", 64, 32, 0, 3, 2, 1, 4, 0), BARRIER, ("copy_cbuf_to_gm", 3200, 64, 0, 3, 2, 4, 3))
    assert_array_equal(core["L1"], expected_l1.ravel())
    assert_array_equal(core["GM"], expected_gm.ravel())


@pytest.mark.parametrize(("suffix", "size"), [("b8", 1), ("b16", 2), ("b32s", 4)])
def test_row_major_matrices_become_columns_of_blocks_filled_up_with_zeros(core, suffix, size):
    rows, columns, width = 5, 37, 32 // size
    source = core.get("GM", 0, f"u{size}", 2, 10, 50)[:, :rows, :columns]
    expected = core.get("L1", 0, f"u{size}", 1024, width)
    for matrix, row in itertools.product(range(2), range(rows)):
        for index, block in enumerate(padded(source[matrix], 1, width)[row].reshape(-1, width)):
            expected[100 * matrix + 12 * index + 2 * row] = block
    core.run((f"copy_gm_to_cbuf_multi_nd2nz_{suffix}", 0, 0, 0, 2, rows, columns, 500, 50, 12, 2, 100 * width))
    assert_array_equal(core.get("L1", 0, f"u{size}", 1024, width), expected)


def test_bias_and_quantisation_tables_are_filled_from_l1(core):
    halves = core.random.normal(size=96).astype(np.float16)
    core.put("L1", 0, halves)
    core.run(
        ("copy_cbuf_to_bt", 0, 0, 1, 2, 1, 2, 1),
        ("copy_cbuf_to_bt", 512, 64, 0, 1, 2, 0, 0),
        ("copy_cbuf_to_fbuf", 128, 32, 2, 1, 1, 1),
    )
    assert_array_equal(core.get("BT", 0, np.float32, 32), halves[:32])
    assert_array_equal(core.get("BT", 192, np.float32, 32), halves[64:])
    assert_array_equal(core["BT"][512:640], core["L1"][64:192])
    assert_array_equal(core["FB"][128:256], core["L1"][32:160])
    assert_array_equal(core["FB"][384:512], core["L1"][192:320])


@pytest.mark.parametrize(("letters", "memory", "unit"), [("cbuf", "L1", 32), ("ca", "L0A", 512), ("cb", "L0B", 512)])
def test_filling_repeats_a_value_of_each_type(core, letters, memory, unit):
    values = {"": np.uint32(3), " half": np.float16(3), " bfloat16_t": to_bfloat16(np.array([3]))[0]}
    expected = core[memory].copy()
    calls = []
    for index, (ending, value) in enumerate(values.items()):
        start = 10 * index * unit
        calls.append((f"create_{letters}_matrix{ending}", start, 3 | 2 << 16 | 1 << 32, 3))
        for repeat in range(3):
            expected[start + 3 * repeat * unit :][: 2 * unit].view(value.dtype)[:] = value
    core.run(*calls)
    assert_array_equal(core[memory], expected)


# Fractals.


@pytest.mark.parametrize(
    ("name", "source", "target"),
    [
        ("load_gm_to_cbuf", "GM", "L1"),
        ("load_gm_to_ca", "GM", "L0A"),
        ("load_gm_to_cb", "GM", "L0B"),
        ("load_cbuf_to_ca float", "L1", "L0A"),
        ("load_cbuf_to_cb int8_t", "L1", "L0B"),
        ("load_cbuf_to_ca_s4 void", "L1", "L0A"),
        ("load_cbuf_to_cb_s4 void", "L1", "L0B"),
    ],
)
def test_fractals_are_loaded_forward_and_backward(core, name, source, target):
    fractals, expected = core[source].reshape(-1, 512), core[target].copy().reshape(-1, 512)
    expected[[1, 3, 5]] = fractals[[2, 5, 8]]
    expected[[10, 11, 12]] = fractals[[9, 7, 5]]
    transposes = [0] if source == "L1" else []
    core.run((name, 512, 0, 2, 3, 3, 1, 0, *transposes, 0), (name, 5120, 0, 9, 3, 2, 0, 0, *transposes, 1))
    assert_array_equal(core[target], expected.ravel())


def test_a_plain_load_transposes_halves_and_nothing_else(core):
    core.run(("load_cbuf_to_cb half", 0, 0, 1, 2, 1, 0, 0, 1, 0))
    assert_array_equal(core.get("L0B", 0, "u2", 2, 16, 16), core.get("L1", 512, "u2", 2, 16, 16).swapaxes(1, 2))
    with pytest.raises(LaunchError, match="transposes only elements of 16 bits"):
        core.run(("load_cbuf_to_cb float", 0, 0, 1, 2, 1, 0, 0, 1, 0))


@pytest.mark.parametrize(("letters", "bits"), [*itertools.product(["ca", "cb"], [8, 16, 32]), ("cb", 4)])
def test_squares_of_fractals_are_transposed(core, letters, bits):
    width = 256 // bits
    side = max(16, width)
    count = side * side // (16 * width)
    name = f"load_cbuf_to_{letters}_transpose{'_s4' * (bits == 4)} {TYPE_OF_BITS[bits]}"
    core.run((name, 0, 0, 1, 2, 2, 0, 0, 1))
    squares = unpack(core["L1"], bits).reshape(-1, count, 16, width)
    loaded = unpack(core[f"L0{letters[1].upper()}"], bits).reshape(-1, 16, width)
    for repeat in range(2):
        square = np.concatenate(squares[1 + 2 * repeat], axis=int(bits == 32))
        assert_array_equal(loaded[repeat : 2 * count : 2], tiles(square.T, width).reshape(count, 16, width))


def unfolded(planes, filter_size, stride, dilation, pads, pad_value):
    """Image to column. Each plane has the axes row, column and channel, and each pair is for across and down."""
    left, right, top, bottom = pads
    parts = []
    for plane in planes:
        image = np.pad(plane, ((top, bottom), (left, right), (0, 0)), constant_values=pad_value)
        reach = [(filter_size[axis] - 1) * dilation[axis] + 1 for axis in (1, 0)]
        windows = np.lib.stride_tricks.sliding_window_view(image, reach, axis=(0, 1))
        windows = windows[:: stride[1], :: stride[0], :, :: dilation[1], :: dilation[0]]
        parts.append(windows.transpose(0, 1, 3, 4, 2).reshape(windows.shape[0] * windows.shape[1], -1))
    return np.concatenate(parts, axis=1)


def assert_window_equal(loaded, matrix, width, order):
    """Only the elements of the matrix count, and not those that fill up its last fractals."""
    expected = tiles(matrix, width).transpose(order)
    present = tiles(np.ones_like(matrix), width).transpose(order).astype(bool)
    assert_array_equal(loaded[: expected.size].reshape(expected.shape)[present], expected[present])


@pytest.mark.parametrize(
    ("bits", "layout"),
    [(4, "A"), (8, "A"), *itertools.product([16, 32], ["A", "A transposed", "B"])],
)
@pytest.mark.parametrize("has_narrow_plane", [False, True])
def test_windows_of_an_image_are_unfolded(script_kernel, bits, layout, has_narrow_plane):
    core = Core(script_kernel, seed=bits)
    width = 256 // bits
    filter_size, stride, dilation = core.random.integers([2, 1, 1], [4, 3, 3], (2, 3)).T
    pads = core.random.integers(0, 3, 4)
    pixels = unpack(core["L1"][64:], bits)
    planes = list(pixels[: 2 * 15 * 17 * width].reshape(2, 15, 17, width))
    if has_narrow_plane:
        planes[1] = planes[1].ravel()[: planes[1].size // 2].reshape(15, 17, width // 2)
    matrix = unfolded(planes, filter_size, stride, dilation, pads, unpack(np.full(4, 0x33, np.uint8), bits)[0])
    window = matrix[3:30, 2 * width :]
    if layout == "A transposed":
        window = matrix[3:35, 2 * width :]

    is_b = layout == "B"
    shape = 17 | 15 << 16 | sum(int(pad) << (32 + 8 * index) for index, pad in enumerate(pads))
    name = f"img2colv2_cbuf_to_c{'ab'[is_b]}{'_s4' * (bits == 4)} {TYPE_OF_BITS[bits]}"
    part = (*window.shape[::-1], 2 * width, 3)
    channels = sum(plane.shape[2] for plane in planes)
    core.run(
        ("set_fmatrix_b" if is_b else "set_fmatrix", shape),
        ("set_padding", 0x33333333),
        (name, 0, 64, *part, *stride, *filter_size, *dilation, 0, 0, layout == "A transposed", is_b, channels),
    )
    loaded = unpack(core["L0B" if is_b else "L0A"], bits)
    assert_window_equal(loaded, window if layout == "A" else window.T, width, (1, 0, 2, 3) if is_b else (0, 1, 2, 3))


@pytest.mark.parametrize("is_across", [False, True])
def test_repeats_of_a_window_make_one_matrix_and_wrap_at_the_boundary(core, is_across):
    wrapped = np.tile(core.get("L1", 0, "u2", 2, 64, 16), (2, 1, 1))
    matrix = np.concatenate(wrapped, axis=1)
    taken = [*range(16), *range(32, 48)]
    core.run(
        ("set_fmatrix", 64 | 1 << 16),
        ("set_l3d_rpt", 2 | 2 << 16 | is_across << 24),
        ("set_l1_3d_size", 4096),
        ("img2colv2_cbuf_to_ca half", 0, 0, 16, 16, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 64),
    )
    window = matrix[:16, taken] if is_across else matrix[taken, :16]
    assert_window_equal(unpack(core["L0A"], 16), window, 16, (0, 1, 2, 3))


# Products. Small whole numbers make each sum exact in any order.

ENCODINGS = {
    "half": (16, lambda values: values.astype(np.float16)),
    "bfloat16_t": (16, to_bfloat16),
    "float": (8, lambda values: values.astype(np.float32)),
    "int8_t": (32, lambda values: values.astype(np.int8)),
    "s4": (64, pack_nibbles),
}


def put_factors(core, factor, m, k, n, k_unit=1):
    width, encode = ENCODINGS[factor]
    a, b = core.random.integers(-8, 8, (m, k)), core.random.integers(-8, 8, (k, n))
    # What lies beyond k must not count.
    whole_a = padded(a, 1, max(width, k_unit), value=5)
    core.put("L0A", 0, encode(whole_a if m == 1 else tiles(whole_a, width)))
    core.put("L0B", 0, encode(tiles(padded(b.T, 1, width, value=5), width).swapaxes(0, 1)))
    return a @ b


def put_result(core, matrix, offset=0):
    core.put("L0C", offset, tiles(matrix, 16).swapaxes(0, 1))


def result_in_l0c(core, dtype, m, n):
    bands = core.get("L0C", 0, dtype, -(-n // 16), -(-m // 16) * 16, 16)
    return np.concatenate(bands, axis=1)[:m, :n]


@pytest.mark.parametrize("factor", ENCODINGS)
@pytest.mark.parametrize(("m", "k", "n"), [(30, 70, 40), (1, 100, 20)])
def test_products_start_from_zero_or_add_up(core, factor, m, k, n):
    product = put_factors(core, factor, m, k, n)
    name = "mad_s4" if factor == "s4" else f"mad {factor}"
    core.run((name, 0, 0, 0, m, k, n, 0, 0, 0, 1), BARRIER, (name, 0, 0, 0, m, k, n, 0, 0, 0, 0))
    dtype = np.int32 if factor in ("int8_t", "s4") else np.float32
    assert_array_equal(result_in_l0c(core, dtype, m, n), 2 * product)


def test_a_long_sum_of_bytes_is_exact(core):
    k = 2047
    core.put("L0A", 0, np.full(2048, 127, np.int8))
    core.put("L0B", 0, np.full(32768, -127, np.int8))
    core.run(("mad int8_t", 0, 0, 0, 1, k, 16, 0, 0, 0, 1))
    assert_array_equal(result_in_l0c(core, np.int32, 1, 16), -127 * 127 * k)


@pytest.mark.parametrize("start", [("mad with bias half", 0, 0, 0, 128), ("mad half", 128 << 32, 0, 0)])
def test_a_product_starts_from_the_bias(core, start):
    product = put_factors(core, "half", 20, 16, 24)
    bias = np.arange(32, dtype=np.float32)
    core.put("BT", 128, bias)
    core.run((*start, 20, 16, 24, 0, 0, 1, 0))
    assert_array_equal(result_in_l0c(core, np.float32, 20, 24), product + bias[:24])


def test_floats_may_have_k_aligned_to_16(core):
    product = put_factors(core, "float", 32, 36, 16, k_unit=16)
    core.run(("mad float", 0, 0, 0, 32, 36, 16, 0, 1, 0, 1))
    assert_array_equal(result_in_l0c(core, np.float32, 32, 16), product)


@pytest.mark.parametrize(("control", "steps"), [(0, [0.5, 1.5, 1.75]), (1 << 46, [0, 2, 2]), (3 << 46, [0, 1, 2])])
def test_hf32_rounds_the_factors(core, control, steps):
    step = 2.0**-11
    core.put("L0A", 0, np.ones(8, np.float32))
    core.put("L0B", 0, padded(1 + step * np.float32([[0.5], [1.5], [1.75]]), 16, 8))
    core.run(("set_ctrl", control), ("mad float", 0, 0, 0, 1, 1, 3, 0, 0, 0, 1))
    assert_array_equal(result_in_l0c(core, np.float32, 1, 3)[0], 1 + step * np.array(steps))


def test_a_product_of_other_types_stops_with_its_name(core):
    with pytest.raises(LaunchError, match="mad for these element types"):
        core.run(("mad of other types", 0, 0, 0, 16, 16, 16, 0, 0, 0, 1))


# Fixpipe.


def fixpipe(name, dst, m, n, dst_stride, mode="NoQuant", relu=0, splits=0, row_major=1, unit_flag=0):
    src_stride = -(-m // 16) * 16
    quantisation = QUANTISATIONS.index(mode)
    return (name, dst, 0, 0, n, m, dst_stride, src_stride, unit_flag, quantisation, relu, splits, row_major)


@pytest.mark.parametrize("relu", [0, 1])
@pytest.mark.parametrize(
    ("to", "mode", "convert"),
    [
        ("float", "NoQuant", np.float32),
        ("half", "F322F16", np.float16),
        ("bfloat16_t", "F322BF16", to_bfloat16),
    ],
)
def test_results_become_rows_of_several_matrices(core, to, mode, convert, relu):
    matrices = core.random.normal(size=(2, 20, 23)).astype(np.float32)
    put_result(core, matrices[0])
    put_result(core, matrices[1], offset=5120)
    converted = convert(np.maximum(matrices, 0) if relu else matrices)
    expected = core.get("GM", 0, converted.dtype, 2, 25, 30)
    expected[:, :20, :23] = converted
    core.run(("set_nd_para", 2 | 5 << 16 | 750 << 32), fixpipe(f"to GM {to} float", 0, 20, 23, 30, mode, relu))
    assert core.get("GM", 0, converted.dtype, 2, 25, 30).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("memory", "to", "mode", "splits", "widths"),
    [
        ("GM", "float", "NoQuant", 0, [16, 16, 16]),
        ("GM", "float", "NoQuant", 1, [8] * 6),
        ("L1", "half", "F322F16", 0, [16, 16, 16]),
        ("L1", "int8_t", "QF322B8", 0, [32, 16]),
    ],
)
def test_results_stay_in_columns_of_whole_blocks(core, memory, to, mode, splits, widths):
    matrix = core.random.integers(-100, 100, (20, 48)).astype(np.float32)
    put_result(core, matrix)
    copy = fixpipe(f"to {memory} {to} float", 0, 20, 48, 50, mode, splits=splits, row_major=0)
    core.run(("set_quant_pre", quantiser(1)), copy)
    dtype = {"float": np.float32, "half": np.float16, "int8_t": np.int8}[to]
    columns = [core.get(memory, index * 50 * 32, dtype, 20, width) for index, width in enumerate(widths)]
    assert_array_equal(np.concatenate(columns, axis=1), matrix)


@pytest.mark.parametrize("mode", QUANTISATIONS[3:])
@pytest.mark.parametrize(("is_signed", "shift"), [(True, 0), (False, 2)])
def test_results_are_quantised_by_matrix_or_by_column(core, mode, is_signed, shift):
    source = "float" if "F322" in mode else "int32_t"
    matrix = core.random.integers(-3000, 3000, (16, 32), np.int32)
    put_result(core, matrix.astype(np.float32) if source == "float" else matrix)
    by_column = mode.startswith("V")
    scales = np.arange(1, 33) / 128 if by_column else np.full(32, 0.125)
    offsets = np.arange(32) - 9 if by_column else np.full(32, -9)
    # The low 13 bits of a scale do not count.
    table = [quantiser(scales[column], int(offsets[column]), is_signed, shift) | 0x1FFF for column in range(32)]
    core.put("FB", 256, np.array(table, np.uint64))
    to = "half" if "DEQ" in mode else "int8_t"
    registers = [("set_nd_para", 1), ("set_quant_pre", table[0]), ("set_fpc", 2 << 8)]
    core.run(*registers, fixpipe(f"to GM {to} {source}", 0, 16, 32, 32, mode))
    values = matrix if source == "float" else matrix >> shift
    expected = np.float16(values * scales) if to == "half" else quantised(values, scales, offsets, is_signed)
    assert_array_equal(core.get("GM", 0, expected.dtype, 16, 32), expected)


def test_a_result_is_added_atomically(core):
    matrix, before = core.random.normal(size=(2, 16, 16)).astype(np.float32)
    put_result(core, matrix)
    core.put("GM", 0, before)
    core.run(("set_nd_para", 1), ("set_atomic_f32",), fixpipe("to GM float float", 0, 16, 16, 16))
    assert_array_equal(core.get("GM", 0, np.float32, 16, 16), before + matrix)


def test_a_mode_that_does_not_suit_the_types_stops_the_launch(core):
    with pytest.raises(LaunchError, match="does not suit the types"):
        core.run(("set_nd_para", 1), fixpipe("to GM half float", 0, 16, 16, 16))


# Hazards: each has a planted bug and a clean twin.


def product(size, starts=1, unit_flag=0):
    return ("mad half", 0, 0, 0, size, 16, size, unit_flag, 0, 0, starts)


LOAD = ("load_cbuf_to_ca half", 0, 0, 0, 1, 1, 0, 0, 0, 0)
OUT = fixpipe("to GM float float", 0, 16, 16, 32, row_major=0)
FLAGGED = [fixpipe("to GM float float", dst, 16, 16, 32, row_major=0, unit_flag=3) for dst in (0, 4096)]


@pytest.mark.parametrize(
    ("buggy", "clean", "words"),
    [
        ([LOAD, product(16)], [LOAD, ("flag", PIPE_MTE1, PIPE_M), product(16)], "MTE1_M"),
        ([product(16), OUT], [product(16), ("flag", PIPE_M, PIPE_FIX), OUT], "M_FIX"),
        (
            [OUT, product(16)],
            [FLAGGED[0], product(16, unit_flag=3), FLAGGED[1]],
            "FIX_M",
        ),
        ([product(48), product(48, 0)], [product(48), ("pipe_barrier", PIPE_M), product(48, 0)], "PIPE_M"),
        ([product(48), product(48, 0)], [product(64), product(64, 0)], "PIPE_M"),
    ],
)
def test_missing_order_on_the_cube_core_is_reported(core, buggy, clean, words):
    core.run(*clean)
    with pytest.raises(LaunchError, match=words):
        core.run(*buggy)


def test_an_unwritten_row_is_reported_only_if_it_reaches_global_memory(core):
    core["L1"][8 * 32 : 512] = 0xFF
    multiply = [LOAD, BARRIER, product(16), BARRIER]
    core["L0A"][:] = 0xFF
    core.run(*multiply, fixpipe("to GM float float", 0, 8, 16, 32, row_major=0))
    core["L0A"][:] = 0xFF
    with pytest.raises(LaunchError, match="unwritten memory"):
        core.run(*multiply, fixpipe("to GM float float", 0, 9, 16, 32, row_major=0))
