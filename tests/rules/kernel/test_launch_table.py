"""What the device gets for every kernel type of every family, by the loader rules of each CANN release."""

import os
import struct

import pytest

import standin
from harness import Project
from scons_ascend import runtime
from standin.acl import FFTS_ADDRESS

pytestmark = pytest.mark.slow

SPLIT_TASKS = {
    "aiv_only": "vector 0:1",
    "aic_only": "cube 1:0",
    "mix_aiv_1_0": "mix 0:1",
    "mix_aic_1_0": "mix 1:0",
    "mix_aiv_hard_sync": "mix 0:1",
    "mix_aic_hard_sync": "mix 1:0",
    "mix_aic_1_1": "mix 1:1",
    "mix_aic_1_2": "mix 1:2",
}
SINGLE_TASKS = dict.fromkeys(("aicore", "vectorcore", "aiv_only", "aic_only"), "aicore")
#: One chip of each family, and the task that each of its types must start.
CHIPS = {
    "Ascend910B1": SPLIT_TASKS,
    "Ascend950PR_9599": SPLIT_TASKS,
    "Ascend310P3": {**SINGLE_TASKS, "mix_vector_core": "aicore"},
    "Ascend310B1": SINGLE_TASKS,
    "Ascend910A": SINGLE_TASKS,
}
#: CANN 8.5 does not know the 950.
TABLE = [(release, chip) for release in ("8.5.0", "9.0.0", "9.1.0") for chip in CHIPS]
TABLE.remove(("8.5.0", "Ascend950PR_9599"))
LAUNCH = "aclrtLaunchKernelWithHostArgs"
#: The bytes of the arguments (null, 7).
OWN_ARGUMENTS = struct.pack("<QI4x", 0, 7)
HEADER = '#include "kernel_operator.h"\n'


def entry(name, body):
    return f'extern "C" __global__ __aicore__ void {name}(GM_ADDR x, uint32_t n) {{ {body} x[n] = 1; }}\n'


def write_project(project, types):
    """Each plain kernel has one type. In the other forms one kernel has them all, which saves many steps."""
    project.write("plain.cpp", HEADER + entry("plain", ""))
    entries = keys = calls = headers = ""
    for number, name in enumerate(types):
        declared = f"KERNEL_TYPE_{name.upper()}"
        entries += entry(f"e{number}", f'KERNEL_TASK_TYPE_DEFAULT({declared}); AscendC::printf("text");')
        keys += f"KERNEL_TASK_TYPE({number}, {declared}); if (TILING_KEY_IS({number})) x[0] = {number};"
        headers += f'#include "aclrtlaunch_e{number}.h"\n'
        calls += f" || aclrtlaunch_e{number}(3, nullptr, nullptr, 7)"
    project.write("entries.cpp", HEADER + entries)
    project.write("keyed.cpp", HEADER + entry("first", keys) + entry("second", keys))
    project.write("main.cpp", f'#include "acl/acl.h"\n{headers}int main() {{ return aclrtSetDevice(0){calls}; }}')
    manifest = """\
programs:
  demo: {host_sources: main.cpp, kernels: [embedded], opt_level: 0}
kernels:
  embedded: {sources: entries.cpp}
  printing: {sources: entries.cpp, dump: true}
  keyed: {sources: keyed.cpp, tiling_keys: auto}
"""
    for name in types:
        manifest += f"  {name}: {{sources: plain.cpp, type: {name}}}\n"
    project.manifest(manifest)


class Device:
    """A chip under one release, and all the kernels built for it."""

    def __init__(self, folder, release, chip):
        self.release, self.chip, self.tasks = release, chip, CHIPS[chip]
        self.root = standin.install(folder / "cann", version=release).root
        self.acl = standin.Recorder(self.root)
        self.acl.configure(soc=chip)
        variables = {"PATH": os.environ["PATH"], "HOME": folder, "SCONS_ASCEND_SYSROOT": folder / "system"}
        self.project = Project(folder / "project", {**variables, "LD_LIBRARY_PATH": self.root / "lib64"})
        write_project(self.project, self.tasks)
        self.build_text = self.project.scons(f"soc={chip}", f"cann={self.root}", "cache=disable").text
        assert "warning" not in self.build_text
        self.out = self.project / f"build/{chip.lower()}/release"

    def kernel(self, name):
        return runtime.load(self.out / f"kernels/{name}.json")

    def launches(self):
        calls = [call for call in self.acl.calls() if call["call"] == LAUNCH]
        assert {call["blocks"] for call in calls} == {3}
        return [(call["task"], bytes.fromhex(call["arguments"])) for call in calls]


@pytest.fixture(scope="module", params=TABLE, ids="-".join)
def device(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        built = Device(tmp_path_factory.mktemp("table"), *request.param)
        patch.setenv("ASCEND_HOME_PATH", str(built.root))
        yield built


def check_plain(device):
    for name in device.tasks:
        device.kernel(name).launch("plain", 3, None, 7)
    assert device.launches() == [(task, OWN_ARGUMENTS) for task in device.tasks.values()]


def check_keyed(device):
    for name in ("first", "second"):
        for key in range(len(device.tasks)):
            device.kernel("keyed").launch(name, 3, None, 7, tiling_key=key)
        assert device.launches() == [(task, OWN_ARGUMENTS) for task in device.tasks.values()]


def check_embedded(device):
    assert device.project.command(device.out / "bin/demo").out == ""
    expected = []
    for task in device.tasks.values():
        takes_ffts = task.startswith("mix") and device.chip == "Ascend910B1"
        ffts = struct.pack("<Q", FFTS_ADDRESS) if takes_ffts else b""
        expected.append((task, ffts + OWN_ARGUMENTS))
    assert device.launches() == expected


def can_print(device):
    """The vendor's headers have no way to print on the first generation, nor on the 310B from 9.1 on."""
    return device.chip != "Ascend910A" and (device.chip, device.release) != ("Ascend310B1", "9.1.0")


def takes_buffer(device):
    return can_print(device) and (device.release == "8.5.0" or device.chip == "Ascend310B1")


def check_printing(device, capfd):
    size = 24 if takes_buffer(device) else 16
    for number, task in enumerate(device.tasks.values()):
        device.kernel("printing").launch(f"e{number}", 3, None, 7)
        ((started, arguments),) = device.launches()
        assert (started, arguments[:16], len(arguments)) == (task, OWN_ARGUMENTS, size)
        assert capfd.readouterr().out.count("printed") == int(can_print(device))
    assert ("has no way to print on" in device.build_text) != can_print(device)


def check_failed_assert(device, capfd):
    device.acl.configure(soc=device.chip, fail="aclrtSynchronizeStream")
    with pytest.raises(runtime.AscendError, match="aclrtSynchronizeStream"):
        device.kernel("printing").launch("e0", 3, None, 7)
    assert capfd.readouterr().out == "assertion failed\nprinting printed\n"


def test_each_type_starts_as_itself_in_each_form(device, capfd):
    """This is one test, so that parallel test runs do not each build the project."""
    check_plain(device)
    check_keyed(device)
    check_embedded(device)
    check_printing(device, capfd)
    if takes_buffer(device):
        check_failed_assert(device, capfd)
