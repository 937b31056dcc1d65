"""Damage to any file that a build keeps for itself is mended, and what cannot be written fails the build."""

import json
import os
import shutil
from random import Random

import pytest

from harness import A2, kernel_source

pytestmark = pytest.mark.slow

#: Valid JSON of shapes that no reader expects.
ODD_JSON = (None, 7, [], [[1]], {"a": {}}, "text")


def flipped(data, random):
    position = random.randrange(len(data))
    return data[:position] + bytes([data[position] ^ 1 << random.randrange(8)]) + data[position + 1 :]


DAMAGES = {
    "cut": lambda data, random: data[: random.randrange(len(data))],
    "flipped": flipped,
    "noise": lambda data, random: random.randbytes(len(data)),
    "odd json": lambda data, random: json.dumps(random.choice(ODD_JSON)).encode(),
    "deep json": lambda data, random: b"[" * 100_000,
}


@pytest.fixture
def built(npu):
    """A project with a scan, a generator, an install and a view for the editor."""
    npu.write(
        "k.cpp", kernel_source("k", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); x[0] = V;", '#include "v.h"')
    )
    npu.write("v.in", "#define V 1")
    npu.manifest("""
        generated: {g: {command: [cp, v.in, "{out}/v.h"], outputs: v.h}}
        kernels: {k: {sources: k.cpp, needs: g}}
    """)
    npu.scons("install", "ide", "prefix=out")
    return npu


def state_files(project):
    """Group the files by kind, since damage to one kind may keep a build from reading another."""
    build = project / "build"
    return {
        "project": [*(build / ".state").iterdir(), project / "out/share/scons-ascend/installed.json"],
        "targets": [project / A2 / "obj/.state", *(project / A2).glob("obj/.shared/*")],
        "records": list((project / A2).glob("obj/*/*.record")),
        "findings": list((project / A2).glob("obj/*/*.json")),
        "cache": [path for path in (project.root.parent / "cache").rglob("*") if path.is_file()],
    }


def test_damage_to_each_state_file_is_mended(built):
    random = Random(int(os.environ.get("SCONS_ASCEND_TEST_SEED", "0")))
    outputs = built.outputs()
    # The mark that a killed build leaves.
    built.write("build/.state/running", "mark")
    for kinds in (["project"], ["targets", "cache"], ["records", "cache"], ["findings"]):
        for name in random.sample(list(DAMAGES), 2 if "cache" in kinds else len(DAMAGES)):
            for kind in kinds:
                paths = sorted(state_files(built)[kind])
                assert paths, kind
                for path in paths:
                    path.write_bytes(DAMAGES[name](path.read_bytes() or b"?", random))
            (built / A2 / "kernels/k.o").unlink()
            run = built.scons("install", "prefix=out")
            assert "error" not in run.err, (kinds, name, run.err)
            assert built.outputs() == outputs, (kinds, name)
    assert built.scons().steps == []


def test_a_folder_in_the_place_of_a_state_file_fails_the_build_only_if_a_record_is_lost(built):
    def replace_by_folders(paths):
        for path in paths:
            path.unlink()
            path.mkdir()

    files = state_files(built)
    replace_by_folders(path for path in files["project"] if path.name in ("project", "result.json", "editor.files"))
    replace_by_folders([built / A2 / "obj/.state"])
    assert built.scons().steps == []
    for record in sorted(files["records"]):
        data = record.read_bytes()
        replace_by_folders([record])
        run = built.scons(fails=True)
        assert "error: cannot write" in run.err
        assert "is up to date" not in run.out
        shutil.rmtree(record)
        record.write_bytes(data)
    assert "error" not in built.scons().err

    # 'scons ide' goes on after a scan that fails, but not after one that it cannot record.
    replace_by_folders(files["records"])
    built.replace("ascend.yaml", ", needs: g", "")
    built.write("v.h", "#define V 1")
    built.replace("ascend.yaml", "generated:", "x-generated:")
    assert "error: cannot write" in built.scons("ide", fails=True).err
