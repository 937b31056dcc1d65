"""The real pyasc package as an oracle for command lines, and as a source of real Ascend C."""

import re
import sys

import numpy
import pytest

import published
import standin
from harness import A2, CHECKOUT, HOST, kernel_source
from scons_ascend import runtime
from scripts import script

pytestmark = [pytest.mark.slow, pytest.mark.installs]

# Logs its name and arguments, and copies the file named in RESULT to its output.
RECORDER = r"""
(IFS=$'\t'; echo "${0##*/}$IFS$*" >> "$RECORD")
while (($#)); do
    case $1 in
        -o) if [[ $0 == *ld.lld && $RESULT ]]; then cp "$RESULT" "$2"; else echo object > "$2"; fi;;
        -MF) echo "object: k.cpp" > "$2";;
    esac
    shift
done
"""


@pytest.fixture
def recorders(tmp_path):
    tools = {name: script(tmp_path / "recorders" / name, RECORDER) for name in ("bisheng", "ld.lld")}
    return {"PYASC_COMPILER": tools["bisheng"], "PYASC_LINKER": tools["ld.lld"], "RECORD": tmp_path / "record"}


@pytest.fixture
def pyasc(project, recorders, tmp_path):
    folder = published.package("pyasc==1.1.1", "pybind11==2.13.1", "typing_extensions")

    def run(name, root):
        variables = {"PYASC_CACHE_DIR": tmp_path / "pyasc", "PYASC_DUMP_PATH": tmp_path / "dump", **recorders}
        program = CHECKOUT / "tests/data/pyasc" / name
        project.command(sys.executable, program, PYTHONPATH=folder, ASCEND_HOME_PATH=root, **variables)

    return run


def comparable(line):
    """Leave out dependency output and prefix maps, and name each source and object by its part."""
    line = re.sub(r"\t-MD\t-MF\t[^\t]+|\t-ffile-prefix-map=[^\t]+", "", line)
    line = re.sub(r"\t[^\t]+\.(cce|cpp)(?=\t)", "\tSOURCE", line)
    line = re.sub(r"\t-o\t[^\t]+", "\t-o\tOUTPUT", line)
    if len(re.findall(r"\.o\t", line)) == 2:
        return re.sub(r"\t[^\t]+(cube|vec)\.o(?=\t)", r"\t\1", line).split("\t")
    return re.sub(r"\t[^\t]+\.o(?=\t)", "\tOBJECT", line).split("\t")


def test_our_commands_equal_pyascs_in_all_96_configurations(project, pyasc, recorders, tmp_path):
    toolkit = standin.install(tmp_path / "cann", "8")
    project.write(toolkit.root / "include/version/cann_version.h", "")
    pyasc("record.py", toolkit.root)
    theirs, manifest = {}, "kernels:\n"
    for number, block in enumerate(recorders["RECORD"].read_text().split("# ")[1:]):
        title, *lines = block.replace("/compiler/tikcpp/../..", "").splitlines()
        kind, debug, sync, level = title.split()
        theirs[f"k{number}"] = [comparable(line) for line in lines]
        # The define keeps equal configurations from being compiled only once.
        settings = f"type: {kind}, debug: {debug}, auto_sync: {sync}, opt_level: {level}, defines: {{ID: k{number}}}"
        manifest += f"  k{number}: {{sources: k.cpp, {settings}}}\n"
    assert (len(theirs), sum(map(len, theirs.values()))) == (96, 216)

    # The recording linker needs an image that passes for any type: one with the entry under all three names.
    project.write("k.cpp", "".join(map(kernel_source, ("k", "k_mix_aic", "k_mix_aiv"))))
    project.manifest("kernels:\n  image: {sources: k.cpp, type: aiv_only}")
    project.scons("soc=a2", "build_dir=first", ASCEND_HOME_PATH=toolkit.root)
    image = project / A2.replace("build", "first") / "kernels/image.o"

    recorders["RECORD"].unlink()
    project.write("k.cpp", kernel_source("k"))
    project.manifest(manifest)
    project.scons("-j1", "soc=Ascend910B1", "cache=disable", ASCEND_HOME_PATH=toolkit.root, RESULT=image, **recorders)
    ours = {name: [] for name in theirs}
    for line in recorders["RECORD"].read_text().splitlines():
        if "\t-o\t" in line:
            name = re.search(r"(?:-DID=|/obj/)(k\d+)", line)[1]
            ours[name].append(comparable(line.replace(f"\t-DID={name}", "")))
    # SCons is free to compile either half first.
    assert {name: [*sorted(commands[:-1]), commands[-1]] for name, commands in ours.items()} == theirs


def test_pyascs_vector_add_builds_unchanged_and_matches_numpy(project, pyasc, tmp_path):
    toolkit = standin.install(tmp_path / "cann", headers="subset")
    pyasc("vector_add.py", toolkit.root)
    project.write("ascendc.cpp", (tmp_path / "dump/ascendc.cpp").read_bytes())
    project.manifest("kernels:\n  add: {sources: ascendc.cpp, type: aiv_only}")
    assert "warning" not in project.scons("soc=a2,host", f"cann={toolkit.root}").text
    (entry,) = project.description("add")["scons_ascend"]["entries"]
    assert entry["symbols"] == {"vec": "vector_add"}

    x, y = numpy.random.default_rng(0).standard_normal((2, 4 * 3 * 64), dtype=numpy.float32)
    z = numpy.zeros_like(x)
    # pyasc adds a last parameter, which points at the address that cores synchronise through.
    ffts = numpy.zeros(1, numpy.uint64)
    runtime.load(project / HOST / "kernels/add.json").launch("vector_add", 4, x, y, z, numpy.int32(3), ffts)
    numpy.testing.assert_array_equal(z, x + y)
