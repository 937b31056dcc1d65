"""Running an operator on an NPU, as a recording aclnn library sees it."""

import json
import os
import subprocess

import numpy
import pytest

from harness import CHECKOUT
from scons_ascend import runtime
from scons_ascend.errors import AscendError
from scons_ascend.formats.ops_info import AttributeDefinition, OperatorDefinition, TensorDefinition, as_json
from scons_ascend.runtime import acl
from standin.acl import Recorder

API = CHECKOUT / "tests/data/aclnn"
X = numpy.arange(6, dtype="int32").reshape(2, 3)


def tensor(name, presence="required", dtype="int32", depends_on_values=False):
    return TensorDefinition(name, presence, (dtype,), ("ND",), depends_on_values)


DEFINITION = OperatorDefinition(
    inputs=(tensor("x"), tensor("bias", "optional"), tensor("sizes", "optional", "int64", True), tensor("state")),
    outputs=(tensor("y"), tensor("state")),
    attributes=(
        AttributeDefinition("step", "required", "int", None),
        AttributeDefinition("ratio", "optional", "float", "0.25"),
        AttributeDefinition("mode", "optional", "str", "fast"),
        AttributeDefinition("exact", "optional", "bool", "true"),
        AttributeDefinition("axes", "optional", "listInt", "[1,2]"),
    ),
)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vendors") / "mine"
    for name in ("op_api/lib", "op_api/include", "op_impl/ai_core/tbe/config/ascend910b"):
        (folder / name).mkdir(parents=True)
    operators = {"Shift": as_json(DEFINITION, {}), "Inner": as_json(DEFINITION, {})}
    operators["HandMade"] = operators["Shift"]
    (folder / "op_impl/ai_core/tbe/config/ascend910b/aic-ascend910b-ops-info.json").write_text(json.dumps(operators))
    (folder / "op_api/include/aclnn_shift.h").write_bytes((API / "aclnn_shift.h").read_bytes())
    library = folder / "op_api/lib/libcust_opapi.so"
    subprocess.run(["gcc", "-shared", "-fPIC", API / "recording_api.c", "-o", library], check=True)
    return folder


@pytest.fixture
def package(tree, monkeypatch):
    for name in (*acl.VARIABLES, "ASCEND_OPP_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(acl, "FOLDERS", ())
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"/other:{tree}")
    return runtime.load_package(tree)


@pytest.fixture
def recorder(package, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "cann"))
    return Recorder(tmp_path / "cann")


def counts(recorder, *names):
    calls = [call["call"] for call in recorder.calls()]
    return [calls.count(name) for name in names]


def test_a_run_from_start_to_end(package, recorder, tree, capfd):
    state = numpy.zeros(1, "int32")
    y, same = package.run("Shift", X, None, numpy.array([7, 8]), state, step=-3, out=(numpy.empty_like(X), None))
    assert (y.tolist(), same is state, state.tolist()) == ((X - 3).tolist(), True, [1])
    assert capfd.readouterr().out.splitlines() == [
        "x: dtype 3, format 2, dims 2 3, strides 3 1",
        "bias: null",
        "sizes: 7 8",
        "step -3, ratio 0.25, mode fast, exact 1",
        "axes: 1 2",
        "launch with a workspace of 64",
        *["destroy"] * 5,
    ]
    assert counts(recorder, "aclrtMalloc", "aclrtFree", "aclrtSynchronizeStream", "aclrtDestroyStream") == [4, 4, 1, 1]
    assert os.environ["ASCEND_CUSTOM_OPP_PATH"] == f"{tree}:/other"


def test_a_failure_is_named_and_leaks_nothing(package, recorder, capfd):
    with pytest.raises(AscendError, match="cannot run Shift: aclnnShiftGetWorkspaceSize failed with code 561002"):
        package.run("Shift", X, None, None, X[0], step=0, out=(X.copy(), None))
    assert counts(recorder, "aclrtMalloc", "aclrtFree") == [3, 3]
    assert capfd.readouterr().out.count("destroy") == 4


@pytest.mark.parametrize(
    ("operator_type", "out", "message"),
    [
        ("Shift", None, "on an NPU the caller allocates the outputs, and 'y' is missing"),
        ("Shift", (X, None), "no NPU device is within reach"),
        ("Inner", (X, None), "no header under op_api/include declares aclnnInnerGetWorkspaceSize"),
        ("HandMade", (X, None), "the parameters of aclnnHandMadeGetWorkspaceSize do not follow from"),
    ],
)
def test_what_cannot_be_called_is_refused(package, operator_type, out, message):
    with pytest.raises(AscendError, match=message):
        package.run(operator_type, X, None, None, X[0], step=1, out=out)
