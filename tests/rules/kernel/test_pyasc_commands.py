"""The real pyasc package as an oracle for command lines, and as a source of real Ascend C."""

import re
import sys

import numpy
import pytest

import published
import standin
from harness import A2, CHECKOUT, HOST, kernel_source
from scons_ascend import runtime
from scons_ascend.rules.kernel.frontends.pyasc import PYTHON_VARIABLE
from scripts import script

pytestmark = [pytest.mark.slow, pytest.mark.installs]

# Logs its name and arguments, and as the linker copies the image of that name in IMAGES to its output.
RECORDER = r"""
(IFS=$'\t'; echo "${0##*/}$IFS$*" >> "$RECORD")
while (($#)); do
    case $1 in
        -o) name=${2##*/}
            [[ $0 == *ld.lld && $IMAGES ]] && text=$IMAGES/${name%%.*}.o
            cp "${text:-$0}" "$2";;
        -E) text=k.cpp;;
        -MF) echo "object: k.cpp" > "$2";;
    esac
    shift
done
"""
# Takes the place of the Python that runs pyasc. Its "translation" is k.cpp.
TRANSLATOR = 'cp k.cpp "$4"; echo "$4: k.cpp" > "$5"'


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
    """Leave out dependency output, prefix maps and a wrapper's files, and name each source and object by its part."""
    line = re.sub(r"\t-include\t[^\t]*/gen/[^\t]+", "", line)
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
    theirs, kinds, manifest = {}, {}, "kernels:\n"
    for number, block in enumerate(recorders["RECORD"].read_text().split("# ")[1:]):
        title, *lines = block.replace("/compiler/tikcpp/../..", "").splitlines()
        kind, debug, sync, level = title.split()
        kinds[f"k{number}"] = kind
        if kind.upper().endswith("1_1"):
            # A wrapper records this ratio, and so it also names the halves.
            lines = [line.replace("\t-cce-enable-mix", "") for line in lines]
        theirs[f"k{number}"] = [comparable(line) for line in lines]
        # The define keeps equal configurations from being compiled only once.
        settings = f"type: {kind}, debug: {debug}, auto_sync: {sync}, opt_level: {level}, defines: {{ID: k{number}}}"
        manifest += f"  k{number}: {{sources: k.py, {settings}}}\n"
    assert (len(theirs), sum(map(len, theirs.values()))) == (96, 216)

    # The recording linker copies the image that the stand-in made for a kernel of the same type.
    project.write("k.cpp", kernel_source("k"))
    project.manifest(
        "kernels:\n" + "".join(f"  {kind}: {{sources: k.cpp, type: {kind}}}\n" for kind in set(kinds.values()))
    )
    project.scons("soc=a2", "build_dir=first", ASCEND_HOME_PATH=toolkit.root)
    for name, kind in kinds.items():
        project.write(f"images/{name}.o", (project / A2.replace("build", "first") / f"kernels/{kind}.o").read_bytes())

    recorders["RECORD"].unlink()
    project.write("k.py", "")
    project.manifest(manifest)
    variables = {"ASCEND_HOME_PATH": toolkit.root, PYTHON_VARIABLE: script(tmp_path / "translator", TRANSLATOR)}
    project.scons("-j1", "soc=Ascend910B1", "cache=disable", IMAGES=project / "images", **variables, **recorders)
    ours = {name: [] for name in theirs}
    for line in recorders["RECORD"].read_text().splitlines():
        if "\t-o\t" in line and "\t-E\t" not in line:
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
