"""The questions that a catalog answers about families and the CPU."""

import pytest

from scons_ascend.errors import AscendError, Position
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Pattern
from scons_ascend.toolchain.reader import read_catalog


def catalog_with(tmp_path, **files):
    folder = tmp_path / "chips"
    folder.mkdir()
    for family, text in files.items():
        (folder / f"{family}.yaml").write_text(text)
    named = Pattern(str(tmp_path), "chips", Position("ascend.yaml", 1))
    return read_catalog([named], FileTracker(str(tmp_path / "state"), version="1"))


def test_a_soc_leads_to_its_family_and_back(tmp_path):
    catalog = catalog_with(tmp_path, mine="extends: m300\nsocs: [X2, X1]\n")
    assert catalog.toolchain_of(catalog.find("a3")).family == "c220"
    assert catalog.toolchain_of(catalog.find("x1")).family == "mine"
    assert [soc.spelling for soc in catalog.socs_of("mine")] == ["X2", "X1"]


def test_the_cpu_is_host(tmp_path):
    catalog = catalog_with(tmp_path)
    assert catalog.cpu_soc().name == "host"
    assert catalog.cpu_toolchain().family == "host"


def test_a_cpu_of_the_project_comes_before_host(tmp_path):
    catalog = catalog_with(tmp_path, laptop="extends: host\nsocs: [Mine]\n")
    assert catalog.cpu_soc().name == "mine"
    assert catalog.cpu_toolchain().family == "laptop"


def test_a_catalog_with_no_cpu_says_so(tmp_path):
    catalog = catalog_with(tmp_path, host="extends: host\ndevice: true\n")
    with pytest.raises(AscendError, match="no toolchain file builds for the CPU"):
        catalog.cpu_toolchain()
