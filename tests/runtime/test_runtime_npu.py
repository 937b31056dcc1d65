"""The ACL calls and argument bytes of a launch, as a recording library sees them."""

import ctypes
import struct

import numpy
import pytest

from elf_files import ElfSymbol, elf
from kernel_json import POINTER, UINT32, entry, parameter, write
from scons_ascend import runtime
from scons_ascend.errors import AscendError
from scons_ascend.runtime import acl
from standin.acl import FAILURE_CODE, FFTS_ADDRESS, Recorder

LAUNCH = "aclrtLaunchKernelWithHostArgs"
IMAGE = elf({}, [ElfSymbol(name) for name in ("add", "mixed", "keyed_1", "keyed_7")])


@pytest.fixture(autouse=True)
def no_real_toolkit(tmp_path, monkeypatch):
    for name in (*acl.VARIABLES, "ASCEND_OPP_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(acl, "FOLDERS", ())


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "cann"))
    return Recorder(tmp_path / "cann")


@pytest.fixture
def kernel(tmp_path):
    ffts = parameter("pointer", supplied="ffts")
    ffts_pointer = parameter("pointer", supplied="ffts_pointer")
    dump = parameter("pointer", supplied="dump")
    entries = [
        entry("add", [POINTER, POINTER, UINT32, UINT32]),
        entry("mixed", [ffts, POINTER, ffts_pointer, dump]),
        entry("keyed", function="keyed_1", tiling_key=1),
        entry("keyed", function="keyed_7", tiling_key=7),
    ]
    return runtime.load(write(tmp_path, IMAGE, *entries, soc="ascend910b1", runs_on=["ascend910b1", "ascend910b3"]))


def named(calls, name):
    return [call for call in calls if call["call"] == name]


def addresses(calls, name):
    return [call["address"] for call in named(calls, name) if "address" in call]


def test_a_launch_from_start_to_end(recorder, kernel):
    recorder.configure(soc="Ascend910B3", increment=8)
    source, result = numpy.frombuffer(b"\1\2", "u1"), numpy.array([5, 6, 7], "u1")
    kernel.launch("add", 8, source, result, 3, 4)
    calls = recorder.calls()
    assert " ".join(call["call"].removeprefix("aclrt") for call in calls) == (
        "aclInit GetDeviceCount GetDevice SetDevice GetSocName BinaryLoadFromData BinaryGetFunction Malloc Malloc "
        "Memcpy Memcpy CreateStream LaunchKernelWithHostArgs SynchronizeStream Memcpy DestroyStream Free Free"
    )
    (load,) = named(calls, "aclrtBinaryLoadFromData")
    (launch,) = named(calls, LAUNCH)
    assert (load["head"], load["magic"]) == (IMAGE[:64].hex(), 0x41415246)
    assert (launch["name"], launch["blocks"], launch["at_0"], launch["at_8"]) == ("add", 8, "0102", "050607")
    assert launch["arguments"] == struct.pack("<QQII", *addresses(calls, "aclrtMalloc"), 3, 4).hex()
    assert result.tolist() == [6, 7, 8]


def test_the_callers_device_is_kept_and_each_device_loads_once(recorder, kernel):
    recorder.configure(devices=4)
    caller = ctypes.CDLL(str(recorder.library))
    assert caller.aclInit(None) == 0
    for device in (2, 2, 3, 2):
        assert caller.aclrtSetDevice(device) == 0
        kernel.launch("keyed", 1, tiling_key=7)
    calls = recorder.calls()
    assert [(call["device"], call["name"]) for call in named(calls, LAUNCH)] == [(n, "keyed_7") for n in (2, 2, 3, 2)]
    assert [call["device"] for call in named(calls, "aclrtBinaryLoadFromData")] == [2, 3]


def test_supplied_parameters(recorder, kernel):
    kernel.launch("mixed", 1, None)
    calls = recorder.calls()
    (launch,) = named(calls, LAUNCH)
    assert struct.unpack_from("<QQ", bytes.fromhex(launch["arguments"])) == (FFTS_ADDRESS, 0)
    assert (launch["at_16"], launch["at_24"]) == (struct.pack("<Q", FFTS_ADDRESS).hex(), "00" * 64)
    assert [call["size"] for call in named(calls, "aclrtMalloc")] == [8, 75 << 20]


def test_the_dump_buffer_of_a_format_1_kernel_is_decoded_even_after_a_failure(recorder, kernel):
    recorder.configure(fail="aclrtSynchronizeStream")
    with pytest.raises(AscendError, match="aclrtSynchronizeStream"):
        kernel.launch("mixed", 1, None)
    (decoding,) = named(recorder.calls(), "AdumpPrintWorkSpace")
    assert (decoding["size"], decoding["kernel"], decoding["status"]) == (75 << 20, "demo", 0)


def test_without_the_decoder_a_kernel_still_runs_and_the_loss_is_told(recorder, kernel, capsys):
    recorder.library.with_name("libascend_dump.so").unlink()
    kernel.launch("mixed", 1, None)
    assert "warning: what the kernel 'demo' printed is lost" in capsys.readouterr().err
    assert len(named(recorder.calls(), LAUNCH)) == 1


def test_overlapping_arrays_alias_on_the_device(recorder, kernel):
    recorder.configure(increment=8)
    whole = numpy.zeros(6, "u1")
    kernel.launch("keyed", 1, whole[:4], whole[2:], numpy.zeros(0), tiling_key=1)
    first, second, empty = struct.unpack("<QQQ", bytes.fromhex(named(recorder.calls(), LAUNCH)[0]["arguments"]))
    assert second - first == 2 and empty and whole.tolist() == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    "name",
    [
        "aclInit",
        "aclrtGetDeviceCount",
        "aclrtSetDevice",
        "aclrtBinaryLoadFromData",
        "aclrtBinaryGetFunction",
        "aclrtGetHardwareSyncAddr",
        "aclrtMalloc",
        "aclrtMemset",
        "aclrtMemcpy",
        "aclrtCreateStream",
        LAUNCH,
        "aclrtSynchronizeStream",
        "aclrtDestroyStream",
        "aclrtFree",
    ],
)
def test_every_failure_is_named_and_leaks_nothing(recorder, kernel, name):
    recorder.configure(fail=name)
    with pytest.raises(AscendError, match=f"{name} failed with code {FAILURE_CODE}"):
        kernel.launch("mixed", 1, numpy.zeros(4))
    calls = recorder.calls()
    assert sorted(addresses(calls, "aclrtFree")) == sorted(addresses(calls, "aclrtMalloc"))
    streams = [call for call in named(calls, "aclrtCreateStream") if not call["status"]]
    assert len(named(calls, "aclrtDestroyStream")) == len(streams)


def test_another_chip_is_refused(recorder, kernel):
    recorder.configure(soc="Ascend310P3")
    with pytest.raises(AscendError, match="cannot run demo for ascend910b1: device 0 is an Ascend310P3"):
        kernel.launch("mixed", 1, None)
    assert not named(recorder.calls(), "aclrtBinaryLoadFromData")


@pytest.mark.parametrize("fail", ["", "aclInit", "aclrtGetDeviceCount"])
def test_no_device(recorder, kernel, fail):
    recorder.configure(devices=0, fail=fail)
    with pytest.raises(AscendError, match=r"cannot run demo .*: no NPU device.*\n.*soc=host"):
        kernel.launch("mixed", 1, None)


def test_no_library(kernel, monkeypatch):
    monkeypatch.setattr(acl, "LIBRARY", "libascendcl-absent.so")
    with pytest.raises(AscendError, match=r"cannot run demo .*: no NPU device.*libascendcl.*\n.*soc=host"):
        kernel.launch("mixed", 1, None)
