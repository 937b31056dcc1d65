"""Users' own commands as steps."""

import pytest

from harness import A2, kernel_source

pytestmark = pytest.mark.slow


def test_a_generator_reruns_on_its_inputs_and_an_equal_output_compiles_nothing(npu):
    npu.write("gen.py", "import sys\nopen(sys.argv[2], 'w').write(f'#define N {int(open(sys.argv[1]).read())}')")
    npu.write("shapes.csv", "4")
    npu.write("k.cpp", kernel_source("k", "x[0] = N;", '#include "shapes.h"'))
    npu.write("other.cpp", kernel_source("other"))
    npu.manifest("""
        generated:
          shapes: {command: ["{python}", gen.py, shapes.csv, "{out}/shapes.h"], outputs: [shapes.h]}
        kernels:
          k: {sources: k.cpp, type: aiv_only, needs: [shapes]}
          other: {sources: other.cpp, type: aiv_only}
    """)
    assert npu.scons("-n", "k").ran("generate") == ["shapes"]
    assert npu.scons().compiled == ["k (vec)", "other (vec)"]
    assert (npu / f"{A2}/gen/shapes/shapes.h").read_text() == "#define N 4"
    assert not list(npu.root.glob("*.h"))
    assert npu.scons().steps == []
    npu.write("shapes.csv", "4\n\n")
    assert npu.scons().steps == ["generate shapes"]
    npu.write("shapes.csv", "5")
    assert npu.scons().compiled == ["k (vec)"]
    (npu / f"{A2}/gen/shapes/shapes.h").write_text("#error edited")
    assert npu.scons().steps == ["generate shapes"]


def test_outputs_that_are_not_known_beforehand_join_and_leave_the_link(npu):
    npu.write("template.txt", kernel_source("NAME"))
    npu.write("names.txt", "a b")
    npu.write("gen.sh", 'for name in $(cat names.txt); do sed "s/NAME/$name/" template.txt > "$1/$name.cpp"; done')
    npu.manifest("""
        generated:
          many: {command: [sh, gen.sh, "{out}"], inputs: ["*.txt"], outputs: ["*.cpp"]}
        kernels:
          k: {sources: "{many}/*.cpp", type: aiv_only}
    """)
    assert len(npu.scons().compiled) == 2
    npu.write("names.txt", "b c")
    assert npu.scons().ran("compile") == [f"k (vec) {A2}/gen/many/c.cpp"]
    assert [entry["kernelName"] for entry in npu.description("k")["kernelList"]] == ["b", "c"]
    assert not list((npu / A2).glob("*/*/a.cpp*"))
    assert npu.scons().steps == []


def test_the_generator_and_the_compiler_get_the_manifests_one_type(npu):
    npu.write("template.txt", kernel_source("k", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_KIND); x[0] = 1;"))
    npu.write("gen.sh", 'sed "s/KIND/$(echo $1 | tr a-z A-Z)/" template.txt > "$2/k.cpp"')
    npu.manifest("""
        generated:
          text: {command: [sh, gen.sh, "{type.k}", "{out}"], inputs: [template.txt], outputs: [k.cpp]}
        kernels:
          k: {sources: k.cpp, needs: [text], type: aiv_only}
    """)
    assert npu.scons().compiled == ["k (vec)"]
    npu.replace("ascend.yaml", "aiv_only", "mix_aic_1_1")
    run = npu.scons()
    assert (run.ran("generate"), run.compiled) == (["text"], ["k (cube)", "k (vec)"])
    assert "KERNEL_TYPE_MIX_AIC_1_1" in (npu / f"{A2}/gen/text/k.cpp").read_text()
    npu.replace("ascend.yaml", "mix_aic_1_1", "aiv_only, variants: {unit: {v: {}, c: {type: aic_only}}}")
    assert "the variants of 'k' have the types aic_only and aiv_only" in npu.scons(fails=True).err


def test_an_outside_build_keeps_its_work_folder_and_is_installed(npu):
    npu.write("ops/build.sh", 'echo "$3 $VENDOR" >> "$1/log"; mkdir "$2/vendors"; cp "$1/log" "$2/vendors/ops.run"')
    npu.write("ops/src/deep/op.cpp", "1")
    npu.write(
        "ops/ops.yaml",
        """
        generated:
          package:
            command: [sh, build.sh, "{work}", "{out}", "{soc}"]
            inputs: ["src/**/*.cpp"]
            environment: [VENDOR]
            outputs: [vendors]
            install: opp
        """,
    )
    npu.manifest("manifests: [ops/ops.yaml]")
    assert npu.scons(VENDOR="a").steps == ["generate package"]
    assert npu.scons(VENDOR="a").steps == []
    assert npu.scons(VENDOR="b").steps == ["generate package"]
    npu.write("ops/src/new.cpp", "2")
    npu.scons("install", "prefix=out", VENDOR="b")
    (installed,) = (npu / "out").glob("**/opp/**/ops.run")
    assert installed.read_text() == "ascend910b1 a\nascend910b1 b\nascend910b1 b\n"


def test_a_generator_that_fails_or_writes_nothing_stops_its_kernels(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("""
        generated:
          loud: {command: [sh, -c, "echo no table; exit 3"], outputs: [a.h]}
          idle: {command: [touch, "{out}/b.h"], outputs: [a.h]}
        kernels:
          a: {sources: k.cpp, type: aiv_only, needs: [loud]}
          b: {sources: k.cpp, type: aiv_only, needs: [idle]}
    """)
    for _ in range(2):
        run = npu.scons("-k", fails=True)
        assert (run.ran("generate"), run.compiled) == (["idle", "loud"], [])
        assert "no table\nascend: error: generate loud failed for ascend910b1: sh exited with status 3" in run.err
        assert "did not write 'a.h'\n  It wrote b.h." in run.err
