"""Everything that the runtime settles before a launch: the JSON, the entry, and the bytes of the arguments."""

import copy
import ctypes
import hashlib
import json
import struct
from pathlib import Path

import numpy
import pytest

import published
from kernel_json import POINTER, UINT32, entry, parameter, write
from scons_ascend import runtime
from scons_ascend.errors import AscendError
from scons_ascend.formats.elf import find_images
from scons_ascend.formats.kernel_json import JsonEntry, JsonParameter
from scons_ascend.runtime.arguments import pack

RELEASED = Path(__file__).parents[1] / "data/released/kernel_json"
BFLOAT16 = parameter("float", 2, type="bfloat16_t")


class Tiling(ctypes.Structure):
    _fields_ = (("total", ctypes.c_uint64), ("tile", ctypes.c_uint32))


def packed(parameters, *arguments):
    if parameters is not None:
        parameters = tuple(JsonParameter(**fields) for fields in parameters)
    return pack(JsonEntry("f", "f", parameters=parameters), arguments)


def test_a_kernel_describes_itself(tmp_path):
    kernel = runtime.load(write(tmp_path, b"", entry("a", tiling_key=1), entry("a", tiling_key=2), entry("b")))
    assert (kernel.name, kernel.soc, kernel.defines, kernel.entries) == ("demo", "host", {"TILE": "128"}, ["a", "b"])


@pytest.mark.parametrize(
    ("sample", "soc", "entry_name"),
    [
        ("plain", "ascend910b1", "plain"),
        ("mixed", "ascend910b1", "mixed"),
        ("keyed", "ascend910b1", "keyed"),
        ("wrapped", "ascend910b1", "wrapped"),
        ("unsized", "ascend910b1", "unsized"),
        ("templated", "ascend910b1", "templated"),
        ("single_core", "ascend310p1", "plain"),
        ("host", "host", "wrapped"),
    ],
)
def test_a_released_json_loads(tmp_path, sample, soc, entry_name):
    # The samples come without their images, so each gets another image and its checksum.
    description = json.loads((RELEASED / f"{sample}.json").read_text())
    description["sha256"] = hashlib.sha256(b"image").hexdigest()
    (tmp_path / (description["binFileName"] + description["binFileSuffix"])).write_bytes(b"image")
    (tmp_path / "k.json").write_text(json.dumps(description))
    kernel = runtime.load(tmp_path / "k.json")
    assert (kernel.soc, kernel.entries) == (soc, [entry_name])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "cannot read the kernel's JSON"),
        (lambda path: path.write_bytes(b"\x7fELF\xff"), "not a kernel's JSON"),
        (lambda path: path.write_text("[]"), "'scons_ascend' is missing"),
        (lambda path: path.write_text('{"scons_ascend": {"format": 2}}'), "format 2"),
        (lambda path: path.with_suffix(".so").unlink(), "cannot read the image"),
        (lambda path: path.with_suffix(".so").write_text("newer"), "sha256 differs"),
        (lambda path: path.write_text(path.read_text().replace('"vec"', '"gpu"')), "'symbols' must name"),
    ],
)
def test_bad_files_are_refused(tmp_path, damage, message):
    path = write(tmp_path, b"image", entry("f"))
    damage(path)
    with pytest.raises(AscendError, match=f"demo.json: error: .*{message}"):
        runtime.load(path)


def spoiled(node):
    """Yield copies of a JSON value, each with one wrong value somewhere in it."""
    yield from (None, "", "../x", -1, 2**70, [None], {"a": 1})
    if isinstance(node, dict):
        keys = list(node)
    elif isinstance(node, list):
        keys = range(len(node))
    else:
        return
    for key in keys:
        for value in spoiled(node[key]):
            changed = copy.copy(node)
            changed[key] = value
            yield changed


def test_no_wrong_value_in_the_json_gives_a_traceback(tmp_path):
    path = write(tmp_path, b"image", entry("f", [UINT32]), soc="ascend910b1")
    for description in spoiled(json.loads(path.read_text())):
        path.write_text(json.dumps(description))
        with pytest.raises(AscendError):
            runtime.load(path).launch("f", 1, "never a valid argument")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda launch: launch("ad", 1, 1), "Did you mean 'add'"),
        (lambda launch: launch("add", 1), "takes 1 argument after the block count, not 0"),
        (lambda launch: launch("add", 1, 1, tiling_key=3), "no tiling keys"),
        (lambda launch: launch("add", 1, 1, timeout=0), "the timeout must be"),
        (lambda launch: launch("keyed", 1), "one of: 1, 7"),
        (lambda launch: launch("keyed", 1, tiling_key=3), "not built for tiling key 3"),
        *[(lambda launch, n=n: launch("add", n, 1), "from 1 to 65535") for n in (0, 65536, 1.0, True, numpy.ones(2))],
    ],
)
def test_bad_calls_are_refused(tmp_path, call, message):
    add = entry("add", [parameter("pointer", supplied="ffts"), UINT32])
    kernel = runtime.load(write(tmp_path, b"", add, entry("keyed", tiling_key=1), entry("keyed", tiling_key=7)))
    with pytest.raises(AscendError, match=message):
        call(kernel.launch)


@pytest.mark.parametrize(
    ("wanted", "value", "message"),
    [
        (UINT32, numpy.uint64(1), "must have 4 bytes, and numpy.uint64 has 8"),
        (UINT32, numpy.zeros(1, "u4"), "must be an integer, not an array"),
        (UINT32, numpy.float32(1), "must be an integer"),
        (UINT32, 1.5, "must be an integer"),
        (UINT32, None, "not None"),
        (UINT32, -1, "does not fit"),
        (UINT32, numpy.int32(-1), "does not fit"),
        (parameter("int", 1), 128, "does not fit"),
        (parameter("int"), 1, "unknown size"),
        (parameter("float", 4), numpy.float64(1), "must have 4 bytes"),
        (parameter("float", 4), 10**400, "does not fit"),
        (parameter("float", 2), 1e6, "does not fit"),
        (BFLOAT16, numpy.float16(1), "is a bfloat16"),
        (BFLOAT16, 3.4e38, "does not fit"),
        (parameter("bool", 1), 2, "True or False"),
        (parameter("struct", 8), Tiling(), "must have 8 bytes"),
        (parameter("unknown"), 1, "numpy.uint32"),
        (POINTER, 4096, "must be a NumPy array"),
        (POINTER, [1, 2], "not list"),
        (POINTER, numpy.zeros((4, 2))[:, 0], "not contiguous"),
        (POINTER, numpy.zeros((2, 3)).T, "not contiguous"),
        (POINTER, numpy.array([None]), "cannot read"),
        (POINTER, numpy.zeros(1, ">f4"), "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_arguments_are_refused(wanted, value, message):
    with pytest.raises(AscendError, match=rf"argument 1 \(p\) of 'f' .*{message}"):
        packed([wanted], value)


def test_python_values_take_the_type_of_their_parameter():
    kinds = [("bool", 1), ("int", 1), ("float", 2), ("float", 8), ("float", 4), ("uint", 4)]
    parameters = [*(parameter(*kind) for kind in kinds), BFLOAT16, parameter("struct", 2, type="half"), POINTER]
    data = packed(parameters, True, -2, 0.5, 3, 1.5, numpy.int32(9), 1.01171875, 2.0, None).data
    assert data == struct.pack("<?3xb3xe6xdfIH2xe2xQ", True, -2, 0.5, 3, 1.5, 9, 0x3F82, 2.0, 0)


def test_unknown_parameters_take_the_type_of_their_value():
    record = numpy.array([(5, 6, 7)], [("a", "u8"), ("b", "u4"), ("c", "u4")])[0]
    data = packed(None, numpy.uint8(1), Tiling(2, 3), numpy.int16(4), record, b"abc").data
    assert data == struct.pack("<B7xQI4xh6xQII3s5x", 1, 2, 3, 4, 5, 6, 7, b"abc")
    assert packed(None).data == bytes(8)
    with pytest.raises(AscendError, match="aligned to 4 or to 8"):
        packed(None, numpy.uint32(1), bytes(16))


def test_a_recorded_offset_wins():
    assert packed([UINT32, parameter("uint", 4, offset=8)], 1, 2).data == struct.pack("<QQ", 1, 2)


def test_overlapping_arrays_share_a_buffer_and_neighbours_do_not():
    whole = numpy.zeros(16, "u4")
    buffers = packed(None, whole[4:8], whole[:6], whole[7:10], whole[10:], whole[:6]).buffers
    layout = []
    for buffer in buffers:
        offsets = sorted((array.pointer_offset, array.buffer_offset) for array in buffer.arrays)
        layout.append((buffer.size, offsets))
    assert layout == [(40, [(0, 16), (8, 0), (16, 28), (32, 0)]), (24, [(24, 0)])]


@pytest.mark.installs
def test_packing_gives_the_offsets_that_published_images_record():
    library = published.package("pto-kernels==0.1.7") / "lib64/libno_workspace_kernel.so"
    symbols = [symbol for image in find_images(library.read_bytes(), library.name) for symbol in image.symbols]
    assert len(symbols) == 37
    for symbol in symbols:
        slots = symbol.parameters
        values = [numpy.frombuffer(bytes([n]) * slot.size, f"u{slot.size}")[0] for n, slot in enumerate(slots, 1)]
        data = packed(None, *values).data
        assert [data.index(value.tobytes()) for value in values] == [slot.offset for slot in slots], symbol.name
