"""What npu-smi shows and what users type, and the chip that comes of it."""

import random
import time

import pytest

from scons_ascend.errors import AscendError, close_matches
from scons_ascend.files.tracker import FileTracker
from scons_ascend.toolchain import npu_smi as detection
from scons_ascend.toolchain.reader import read_catalog
from scripts import npu_smi, script


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return read_catalog([], FileTracker(str(tmp_path_factory.mktemp("state") / "state"), ""))


@pytest.fixture
def detect(catalog, monkeypatch):
    def detect_with(folder):
        monkeypatch.setenv("PATH", f"{folder}:/usr/bin:/bin")
        return detection.detect_soc(catalog)

    return detect_with


@pytest.mark.parametrize(
    ("board", "table", "line"),
    [
        ("Chip Name : A2G3", "", "A2"),
        ("", "| 0  A2G3 | OK |\n| 0  0 | 0000:C1:00.0 |", "A2"),
        ("Chip Name : Ascend910\nNPU Name : 9362", "", "A3"),
        ("Chip Name : 910ProB", "", "910"),
    ],
)
def test_the_line_of_a_detected_chip(catalog, detect, tmp_path, board, table, line):
    assert catalog.find(detect(npu_smi(tmp_path, board, table)).name).line == line


@pytest.mark.parametrize(
    ("board", "table"),
    [("Chip Name : Ascend910", ""), ("Chip Name : 910\nNPU Name : NA", ""), ("", "| 4  Ascend910 | OK |")],
)
def test_a_bare_ascend910_from_the_driver_is_refused(detect, tmp_path, board, table):
    with pytest.raises(AscendError, match=r"(?s)several generations.*Ascend910A for the 910.*a3 for the A3"):
        detect(npu_smi(tmp_path, board, table))


def test_a_bare_ascend910_that_is_typed_draws_a_warning(npu):
    npu.kernels(k="aiv_only")
    run = npu.scons("-n", SOC_VERSION="Ascend910")
    assert run.result["configurations"][0]["soc"] == "ascend910a"
    assert run.err.startswith("ascend: warning: 'Ascend910' is taken for Ascend910A")


def test_a_failing_driver_is_asked_once_and_quoted(npu, tmp_path):
    npu.kernels(k="aiv_only")
    program = script(tmp_path / "driver/npu-smi", f'echo >>"{tmp_path}/asked"; echo "dcmi failed: -8020" >&2; exit 3')
    path = f"{program.parent}:{npu.environment['PATH']}"
    assert "dcmi failed: -8020" in npu.scons(SOC_VERSION=None, PATH=path, fails=True).err
    assert (tmp_path / "asked").read_text() == "\n"


def test_a_slow_driver_has_one_time_limit_for_the_whole_run(detect, tmp_path, monkeypatch):
    monkeypatch.setattr(detection, "TIME_LIMIT_SECONDS", 0.5)
    folder = script(tmp_path / "npu-smi", f'echo >>"{tmp_path}/asked"; exec sleep 30').parent
    started = time.monotonic()
    assert detect(folder) == detect(folder) == ("", f"{folder}/npu-smi gave no answer within 0.5 s.")
    assert time.monotonic() - started < 10
    assert (tmp_path / "asked").read_text() == "\n"


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("ascend910bl", "Did you mean 'Ascend910B1'"),
        ("910bl", "Did you mean 'Ascend910B1'"),
        ("Ascend31OP3", "Did you mean 'Ascend310P3'"),
        ("ascend910-9382", "Did you mean 'Ascend910_9382'"),
        ("ascend910b5", "Did you mean 'Ascend910B4' or 'Ascend910B3'"),
        ("a2g4", "Did you mean 'a2'"),
        ("Ascend910_5591", "CANN 8.5 lists it with an architecture of its own"),
    ],
)
def test_the_nearest_name_comes_first(catalog, typed, fix):
    with pytest.raises(AscendError) as error:
        catalog.find(typed)
    assert error.value.fix.startswith(fix)


def test_a_name_with_a_look_alike_character_is_always_found_first(catalog):
    names = [soc.spelling for soc in catalog.socs.values()]
    rng = random.Random(1)
    for name in rng.sample(names, 30):
        typed = name.replace("1", rng.choice("1l")).replace("0", rng.choice("0O"), 1)
        assert close_matches(typed, names)[0] == name
