"""Operator packages on soc=host: what they compute, what a wrong call or source is told, and what an edit rebuilds."""

import shutil

import numpy
import pytest
from numpy.testing import assert_array_equal

from harness import CHECKOUT, HOST, Project
from scons_ascend import runtime
from scons_ascend.errors import AscendError

pytestmark = pytest.mark.slow

TILING = "ops/echo/op_host/tiling.cpp"
X = numpy.array([1, 2, 3], numpy.float32)


@pytest.fixture(scope="module")
def built(tmp_path_factory, make_environment):
    """The tests only read this project. Its cache spares the others most compiles."""
    top = tmp_path_factory.mktemp("operators")
    project = Project(top / "a project", make_environment(top))
    shutil.copytree(CHECKOUT / "tests/data/cpu_operators", project / "ops")
    project.manifest("socs: [host]\npackages:\n  mine: {operators: [ops/*], opt_level: 0, check: check.py}")
    project.write("check.py", "def check(package):\n    assert package.operators == ['BumpUp', 'Echo']")
    project.scons("-j1")
    return project


@pytest.fixture
def package(built):
    return runtime.load_package(built / HOST / "vendors/mine")


@pytest.fixture
def copy(built, tmp_path):
    shutil.copytree(built.root, tmp_path / "copy", ignore=shutil.ignore_patterns("build", ".sconsign*"))
    return Project(tmp_path / "copy", built.environment)


def kernel_compiles(run):
    return [label for label in run.compiled if "(vec" in label]


def test_tiling_sees_the_call_and_the_chip_and_the_kernel_sees_its_struct(package):
    y, seen = package.run("Echo", X, count=-5)
    assert (y.shape, y.dtype, seen.dtype) == ((3,), "float32", "int64")
    assert numpy.isnan(y).all()
    assert seen.tolist() == [-5, 48, 196352, 1, 50, 3, -4, -1, 0]

    sizes = numpy.array([7, 2**40])
    _, seen = package.run("Echo", X, None, sizes, count=numpy.int8(1), axes=numpy.array([8]), ratio=1)
    assert seen.tolist() == [1, 48, 196352, 2, 100, 8, 0, 2**40, 0]
    _, seen = package.run("Echo", X, X.astype("int32"), count=0)
    assert (seen[3], seen[8], package.launches) == (2, 1, 3)


def test_a_key_has_its_own_struct_and_a_copy_may_run_into_the_padding(package):
    brought = numpy.zeros(2, numpy.float32)
    y, seen = package.run("Echo", X, count=2**40, wide=True, out=(brought, None))
    assert y is brought
    assert (y[0], numpy.isnan(y[1]), seen[0]) == (2, True, 2**40)
    y, _ = package.run("Echo", numpy.arange(16, dtype="float32")[::2], count=0, wide=True)
    assert y[:2].tolist() == [2, 14]
    with pytest.raises(AscendError, match=r"src needs bytes 0 to 64 of the launch's array 0, which has 32"):
        package.run("Echo", numpy.zeros(8, "float32"), count=16, wide=True)


@pytest.mark.parametrize("dtype", ["float16", "int32"])
def test_a_template_entry_updates_its_input_in_place(package, dtype):
    x = numpy.arange(6, dtype=dtype).reshape(2, 3)
    same, before = package.run("BumpUp", x)
    assert same is x
    assert_array_equal(before, [[0, 1, 2], [3, 4, 5]])
    assert_array_equal(x, before + 20)
    assert package.run("BumpUp", x[:0])[1].shape == (0, 3)


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([X.astype("int8")], {}, "it is not defined for x=int8\n.*It takes:\n.*x=float32$"),
        ([X], {"out": (X, X)}, "not defined for x=float32, y=float32, seen=float32"),
        ([], {}, "the input 'x' is missing"),
        ([X] * 4, {}, "it got 4 inputs, and takes 3"),
        ([[1.0]], {}, "'x' must be a NumPy array, not list"),
        ([X], {"out": X}, "out= has 1 items, and it has 2 outputs"),
        ([X], {"out": (X[::2], None)}, "writes to 'y', so that array must be writable and contiguous"),
        ([X], {"ration": 1}, "no attribute 'ration'\n.*ratio"),
        ([X], {"count": 1.5}, "'count' must be a 64-bit integer, not 1.5"),
        ([X], {"count": True}, "'count' must be a 64-bit integer"),
        ([X], {"axes": 1}, "'axes' must be a list of 64-bit integers"),
        ([X], {"count": 99}, r"gives 'seen' the shape \[-1\], which has an unknown size\n.*Pass out="),
        ([X], {"mode": "refuse"}, "its tiling function returned GRAPH_FAILED\n.*no mode refuse"),
        ([X], {"mode": "crash"}, "its tiling function crashed"),
        ([X], {"mode": "no blocks"}, "asks for 0 blocks"),
        ([X], {"mode": "other key"}, "chose the key 7, which Echo_.* was not built for\n.*has: 1, 2"),
        (
            [X],
            {"mode": "no data"},
            "with tiling key 1: .*echo.cpp:8: vector .* GET_TILING_DATA: the tiling struct needs bytes 0 to 40",
        ),
        ([X], {"mode": "no workspace"}, "SetValue: the tensor needs 8 bytes of global memory outside every array"),
    ],
)
def test_a_call_that_goes_wrong_says_why(package, inputs, options, message):
    with pytest.raises(AscendError, match=f"cannot run Echo: .*{message}"):
        package.run("Echo", *inputs, **{"count": 1, **options})
    assert package.launches == 0


def test_other_mistakes_of_a_caller(package, built):
    with pytest.raises(AscendError, match="the attribute 'count' is missing"):
        package.run("Echo", X)
    with pytest.raises(AscendError, match=r"has no operator 'echo'\n.*Echo"):
        package.run("echo", X)
    with pytest.raises(AscendError, match="updates the input 'x' in place"):
        package.run("BumpUp", X.astype("int32"), out=(X.astype("int32"), None))
    with pytest.raises(AscendError, match=r"ascendc_assert: data.length < 100 is false \(line 10\)"):
        package.run("BumpUp", numpy.zeros(100, "int32"))
    with pytest.raises(AscendError, match="not the folder of an operator package"):
        runtime.load_package(built / HOST / "vendors")


def test_inspect_finds_one_binary_for_each_column_and_only_its_own_keys(built):
    report = built.cli("inspect", f"{HOST}/vendors/mine", "--json").json
    socs = {each["type"]: [binary["soc"] for binary in each["binaries"]] for each in report["operators"]}
    assert socs == {"BumpUp": ["host", "host"], "Echo": ["host"]}
    text = built.cli("inspect", f"{HOST}/vendors/mine").out
    assert "tiling key 257\n    (float16)" in text
    assert "tiling key 259\n    (int32)" in text


def test_a_check_must_run_an_operator(built):
    run = built.scons("check", fails=True)
    assert run.compiled == []
    assert "check(package) launched nothing" in run.text


def test_edited_tiling_logic_compiles_no_kernel_and_an_edited_struct_does(copy, package):
    assert copy.scons().compiled == []
    copy.replace(TILING, "(4) * 100", "(4) * 10")
    assert copy.scons().compiled == ["mine.echo (host)"]
    # Each package keeps its own host code, though both have the same operators.
    edited = runtime.load_package(copy / HOST / "vendors/mine")
    assert [each.run("Echo", X, count=0)[1][4] for each in (edited, package)] == [5, 50]

    copy.replace(TILING, "(uint8_t, percent)", "(uint64_t, percent)")
    assert kernel_compiles(copy.scons()) == [
        "mine.echo float32_int64 (vec, key 1)",
        "mine.echo float32_int64 (vec, key 2)",
    ]
    assert edited.run("Echo", X, count=0)[1][4:7].tolist() == [5, 3, -4]
    assert copy.scons().steps == []


BUMP = "ops/bump/op_host/bump.cpp"
KERNEL = "ops/bump/op_kernel/bump_up.cpp"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (BUMP, ".SetTiling(Tile)", "", f"{BUMP}:20: error: the operator BumpUp has no tiling function"),
        (
            BUMP,
            "return context->",
            "void gone(); gone(); return context->",
            f"{BUMP}: error: 'mine.bump' cannot be built: its host code does not load: undefined symbol: gone()",
        ),
        (BUMP, "SetBlockDim(1)", "SetAicpuBlockDim(1)", "may be outside the subset"),
        (BUMP, '("before").Follow("x")', '("before")', "the definition of BumpUp is wrong: 'before' has no DataType"),
        (KERNEL, "void bump_up", "void bumpup", f"{KERNEL}: error: the kernel of BumpUp has no entry 'bump_up'"),
        (KERNEL, "GM_ADDR workspace, ", "", f"{KERNEL}:6: error: 'bump_up' has 4 parameters, but BumpUp passes 5"),
        (KERNEL, "REGISTER_TILING_DEFAULT(BumpData);", "", "no tiling struct is registered"),
        ("ascend.yaml", "opt_level: 0", "opt_level: 0, tiling_keys: [5]", "has no tiling key 5"),
    ],
    ids=["tiling", "load", "subset", "definition", "entry", "parameters", "struct", "key"],
)
def test_a_wrong_operator_is_named_with_the_cause(copy, file, old, new, message):
    copy.replace("ascend.yaml", "ops/*", "ops/bump")
    copy.replace(file, old, new)
    assert message in copy.scons("-j1", fails=True).text
    assert not (copy / HOST / "vendors/mine").exists()


def test_a_skipped_part_is_named_when_it_appears_and_a_failed_plan_leaves_no_old_tree(copy):
    copy.replace("ascend.yaml", "ops/*", "ops/bump")
    copy.scons("-j1")
    copy.write("ops/bump/op_kernel_aicpu/bump.cpp", "\n")
    warned = copy.scons()
    assert warned.steps == []
    assert "'mine.bump' is built without its AI CPU kernel" in warned.err
    assert "AI CPU" not in copy.scons("check", fails=True).text

    copy.replace(KERNEL, "void bump_up", "void bumpup")
    assert (copy / HOST / "vendors/mine").exists()
    assert "has no entry 'bump_up'" in copy.scons(fails=True).err
    assert not (copy / HOST / "vendors/mine").exists()


def test_two_operators_of_one_type(copy):
    copy.replace("ascend.yaml", "ops/*", "ops/bump*")
    shutil.copytree(copy / "ops/bump", copy / "ops/bump_too")
    text = copy.scons("-j1", fails=True).text
    assert "ops/bump_too/op_host/bump.cpp: error: the operator type BumpUp is defined twice" in text
    assert f"The other is in {BUMP}" in text


def test_keep_going_builds_the_other_operators_and_no_tree(copy):
    (copy / KERNEL).unlink()
    run = copy.scons("-j1", "-k", fails=True)
    assert "the operator BumpUp has no kernel" in run.err
    assert "cycle" not in run.text
    assert any(step.startswith("link") and "mine.echo/Echo_" in step for step in run.steps)
    assert not (copy / HOST / "vendors/mine").exists()
