"""The probes that run real scons, doctor --launch, and the facts for a bug report."""

import pytest

from scons_ascend.doctor import launch_probes, library_probes
from scons_ascend.doctor.probe_builder import ProbeBuilder
from scons_ascend.doctor.probe_project import ProbeProject
from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import Variables
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.workspace import Workspace
from scripts import script
from standin.acl import Recorder

pytestmark = pytest.mark.slow


def test_on_the_cpu_each_type_runs_on_its_cores_and_the_json_has_the_facts(project, tmp_path):
    project.manifest("socs: [host]\nkernels: {k: {sources: k.cpp, include_dirs: [gone]}}")
    project.write("../system/usr/local/Ascend/driver/version.info", "Version=25.0.1\nfirmware=7\n")
    words = ("--launch", "--json", "dump=1", "mine=1", "profile=debug", "remote_instance=private")
    run = project.cli("doctor", *words, CPATH="/headers", MY_PASSWORD="secret")
    found = {finding["name"]: finding for finding in run.json["findings"]}
    launches = {name.removeprefix("launch "): each["text"] for name, each in found.items() if "launch" in name}
    assert launches == {
        "aiv_only": "2 blocks ran on vector cores [0, 1]",
        "aic_only": "2 blocks ran on cube or AI cores [0, 1]",
        "aicore": "2 blocks ran on cube or AI cores [0, 1]",
        "mix_aiv_1_0": "2 blocks ran on vector cores [0, 1]",
        "mix_aic_1_0": "2 blocks ran on cube or AI cores [0, 1]",
        "mix_aic_1_1": "2 blocks ran on cube or AI cores [0, 1] and vector cores [0, 1]",
        "mix_aic_1_2": "2 blocks ran on cube or AI cores [0, 1] and vector cores [0, 1, 2, 3]",
    }
    warnings = [finding["text"] for finding in run.json["findings"] if finding["status"] == "warning"]
    assert warnings == ["the tool has no variable 'dump'", "ascend.yaml:2:14: 'gone' does not exist"]
    assert "SCons 4." in found["scons-ascend"]["text"]
    assert (found["driver"]["text"], found["variables"]["text"]) == ("Version=25.0.1", "profile=debug")
    assert "CPATH=/headers" in found["variables"]["details"]
    assert "secret" not in run.text and "private" not in run.text


def configuration(tmp_path, **variables):
    workspace = Workspace(str(tmp_path), Variables(build_dir=str(tmp_path / "build"), **variables), KINDS, print)
    return Configuration(workspace, workspace.catalog().find("a2"))


def test_a_depfile_that_misses_one_core_is_found_out(toolkit, tmp_path, environment, monkeypatch):
    monkeypatch.setattr("os.environ", environment)
    forgetful = f"""
        "{toolkit.compiler}" "$@" || exit
        for word; do [[ $word != *.o.d ]] || sed -i 's/[^ ]*cube[.]h:\\?//' "$word"; done
    """
    config = configuration(tmp_path, cann=str(toolkit.root), compiler=str(script(tmp_path / "odd/bisheng", forgetful)))
    observation = library_probes.single_source(ProbeBuilder(config), "cce")
    assert observation == (False, "builds, but its depfile lacks the headers of: cube")
    assert library_probes.launcher(ProbeBuilder(config)).holds


def test_an_npu_that_computes_nothing_fails_or_hangs_is_found_out(toolkit, tmp_path, environment, monkeypatch):
    monkeypatch.setattr("os.environ", environment)
    config = configuration(tmp_path, cann=str(toolkit.root))
    project, mixed = ProbeProject(config), config.toolchain.types["mix_aic_1_1"]

    # The stand-in's ACL library takes the launch, and runs no kernel.
    recorder = Recorder(toolkit.root)
    observation = launch_probes.launch(project, mixed)
    assert observation == (False, "results came from no core, not cube or AI cores [0, 1] and vector cores [0, 1]")
    calls = recorder.calls()
    assert [call["task"] for call in calls if "task" in call] == ["mix 1:1"]
    assert "aclrtGetHardwareSyncAddr" in [call["call"] for call in calls]

    recorder.configure(devices=0)
    with pytest.raises(AscendError, match="no NPU device"):
        launch_probes.launch(project, mixed)

    monkeypatch.setattr(project, "build", lambda targets: [])
    monkeypatch.setattr("sys.executable", str(script(tmp_path / "hanging", "exec sleep 30")))
    monkeypatch.setattr(launch_probes, "TIME_LIMIT_SECONDS", 0.2)
    with pytest.raises(AscendError, match=r"did not end within 0\.2 s"):
        launch_probes.launch(project, mixed)
