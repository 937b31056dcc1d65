"""Toolchain files that differ between releases of the toolkit."""

import pytest

import standin
from scons_ascend.errors import AscendError, Position
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Pattern
from scons_ascend.toolchain.reader import read_catalog, read_for_release

PARENT = """
extends: c220
releases:
  - {cann: "<9.1", defines: {AGE: old, WHO: parent}, wrapper: {ffts: null}}
  - {cann: "<9", defines: {AGE: older}}
"""
CHILD = "extends: parent\nsocs: [Chip]\ndefines: {WHO: child}\n"


def read(tmp_path, release, parent=PARENT):
    (tmp_path / "chips").mkdir()
    (tmp_path / "chips/parent.yaml").write_text(parent)
    (tmp_path / "chips/child.yaml").write_text(CHILD)
    folder = Pattern(str(tmp_path), "chips", Position("ascend.yaml", 1))
    return read_for_release([folder], FileTracker(str(tmp_path / "state"), version="1"), "child", release)


@pytest.mark.parametrize(("release", "age"), [("8.5.0", "older"), ("9.0.0-beta.2", "old"), ("9.1.0", None), ("", None)])
def test_items_apply_in_order_and_a_file_overrules_its_parent(tmp_path, release, age):
    toolchain = read(tmp_path, release)
    assert (toolchain.defines.get("AGE"), toolchain.defines["WHO"]) == (age, "child")
    assert ("ffts" in toolchain.wrapper) == (age is None)


@pytest.mark.parametrize(
    ("item", "words"),
    [("{flags: [-g]}", "names no release"), ("{cann: newest}", "version range"), ("{cann: 9, socs: [X]}", "socs")],
)
def test_a_wrong_item_is_refused_on_every_release(tmp_path, item, words):
    with pytest.raises(AscendError, match=words) as refusal:
        read(tmp_path, "", parent=f"extends: c220\nreleases:\n  - {item}\n")
    assert refusal.value.at.line == 3


def test_a_toolkit_that_is_upgraded_in_place_gets_its_own_flags(npu, tmp_path):
    toolkit = standin.install(tmp_path / "upgraded", version="9.0.0")
    npu.kernels(k="aiv_only")
    npu.replace("ascend.yaml", "kernels:", "toolchains: [chips]\nkernels:")
    npu.write("chips/c220.yaml", 'extends: c220\nreleases: [{cann: "<9.1", defines: [OLD]}]')
    npu.scons(f"cann={toolkit.root}")
    assert any("-DOLD" in call["argv"] for call in toolkit.calls())
    (info,) = toolkit.root.glob("*/ascend_toolkit_install.info")
    info.write_text("version=9.1.0\n")
    assert npu.scons(f"cann={toolkit.root}").compiled == ["k (vec)"]
    assert not any("-DOLD" in call["argv"] for call in toolkit.calls())


def test_a_mistyped_option_in_an_item_draws_a_warning(tmp_path):
    (tmp_path / "c220.yaml").write_text('extends: c220\nreleases:\n  - {cann: "<9", options: {debgu: [-g]}}\n')
    folder = Pattern(str(tmp_path), ".", Position("ascend.yaml", 1))
    (warning,) = read_catalog([folder], FileTracker(str(tmp_path / "state"), version="1")).warnings
    assert "c220.yaml:3:" in warning and "Did you mean 'debug'?" in warning
