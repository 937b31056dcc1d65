"""scons-ascend init --operator"""

import numpy
import pytest

from harness import HOST
from scons_ascend import runtime
from scons_ascend.cli.main import main
from scons_ascend.manifest.yaml_tree import read_yaml

ITEM = (
    "my_op_ops:\n  operators: [ops/my_op]\n  check: ops/my_op/check.py\n  hazards: error\n  socs: [a2, a3, a5, host]\n"
)


def indented(spaces, line_end="\n"):
    return "".join(" " * spaces + line + line_end for line in ITEM.splitlines()).encode()


@pytest.mark.slow
def test_a_new_project_builds_and_checks_its_operator(project):
    (project / "SConstruct").unlink()
    project.cli("init", "--operator", "rescale_2d")
    assert not (project / "kernels").exists()
    assert project.scons("check").ran("check") == ["rescale2d_ops"]
    package = runtime.load_package(project / HOST / "vendors/rescale2d_ops")
    y = package.run("Rescale2d", numpy.float16([[1, -2]]), factor=2)
    assert (y.dtype, y.tolist()) == ("float16", [[2, -4]])
    assert package.run("Rescale2d", numpy.array(3, "float32")).tolist() == 3


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"socs: [a2]  # mine", b"socs: [a2]  # mine\n\npackages:\n" + indented(2)),
        (b"", b"\npackages:\n" + indented(2)),
        (b"packages:\nsocs: [a2]\n", b"packages:\n" + indented(2) + b"socs: [a2]\n"),
        (
            b"# \xd6\xd0\xce\xc4\r\npackages:  # all\r\n    old: {operators: [x]}\r\n",
            b"# \xd6\xd0\xce\xc4\r\npackages:  # all\r\n" + indented(4, "\r\n") + b"    old: {operators: [x]}\r\n",
        ),
    ],
)
def test_a_manifest_keeps_every_byte_and_gains_the_package_once(project, before, after):
    manifest = project.write("ascend.yaml", before)
    for name in ("MyOp", "my_op"):
        assert main(["init", "--operator", name, str(project.root)]) == 0
        assert manifest.read_bytes() == after
    assert "my_op_ops" in read_yaml(str(manifest)).value["packages"][1].value
    assert "class MyOp : public OpDef" in (project / "ops/my_op/op_host/my_op.cpp").read_text()


@pytest.mark.parametrize("before", [b"packages: {old: {}}\n", b"{socs: [a2]}", "socs: [a2]\n".encode("utf-16")])
def test_a_manifest_in_another_style_is_left_to_its_owner(project, before, capsys):
    manifest = project.write("ascend.yaml", before)
    main(["init", "--operator", "my_op", str(project.root)])
    assert manifest.read_bytes() == before
    assert indented(2).decode() in capsys.readouterr().out


@pytest.mark.parametrize("name", ["", "my-op", "../x", "2d", "Input", "for"])
def test_a_bad_name_writes_nothing(tmp_path, name, capsys):
    assert main(["init", "--operator", name, str(tmp_path)]) != 0
    assert f"'{name}' cannot be the name of an operator" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
