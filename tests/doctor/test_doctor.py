"""scons-ascend doctor: what it reports, and that each probe can fail."""

import shutil

import pytest

import standin
from scripts import hide_standard_headers, npu_smi, script

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project, tmp_path):
    project.environment["SCONS_ASCEND_SYSROOT"] = str(tmp_path / "system")
    return project


def doctor(project, *words, fails=False, **options):
    run = project.cli("doctor", "--json", *words, fails=fails, **options)
    assert (run.status, run.json["ok"]) == (int(fails), not fails)
    for finding in run.json["findings"]:
        if finding["status"] in ("warning", "error"):
            assert finding["fix"]
    return {finding["name"]: finding for finding in run.json["findings"]}


def having(findings, *statuses):
    return {name: finding for name, finding in findings.items() if finding["status"] in statuses}


def test_a_sound_toolkit_is_described_and_probed_outside_any_project(project, tmp_path):
    toolkit = standin.install(tmp_path / "cann", "8")
    (tmp_path / "empty").mkdir()
    driver = npu_smi(tmp_path, "Chip Name : 910B4")
    path = f"{driver}:{project.environment['PATH']}"
    found = doctor(project, cwd="../empty", ASCEND_TOOLKIT_HOME=toolkit.root, PATH=path)
    said = {name: finding["text"] for name, finding in found.items()}
    expected = {
        "SoC": "Ascend910B4 (c220), from npu-smi",
        "toolkit": f"{toolkit.root}, from ASCEND_TOOLKIT_HOME",
        "version": "8.2.RC1",
        "linker": f"{toolkit.linker.parents[3]}/tools/ccec_compiler/bin/ld.lld, from the toolkit",
        "objcopy": f"{shutil.which('objcopy')}, from PATH",
        "npu-smi": f"{driver}/npu-smi shows Ascend910B4",
        "cache": str(tmp_path / "cache"),
        "a kernel builds": "e_machine 0x1029, e_flags 0x00940000",
        "macros of vec": "__DAV_C220_VEC__ __DAV_VEC__ __NPU_ARCH__=2201 __CCE_AICORE__=220",
        "mix_aic_1_2 symbols": "-cce-enable-mix gives probe_mix_aic probe_mix_aiv",
        "empty half": "it is kept",
        "bare __vector__, wrapped": "builds as aiv_only",
        "inferring mix_aic_1_2": "builds as mix_aic_1_2",
        "asc flow": "this toolkit has none for this chip, so builds take the cce flow",
        "cce flow": "a program builds, and its depfile covers each core",
        "wrapper": "gives probe_7_mix_aic probe_7_mix_aiv, and records its type",
    }
    assert {name: said[name] for name in expected} == expected
    assert said["layout"].endswith(f"headers in {toolkit.root}/compiler/tikcpp/tikcfw")
    assert "clang version 15.0.5" in said["compiler"]
    assert list(having(found, "warning", "error")) == ["launcher"]
    assert "need CANN >=8.5" in said["launcher"]
    assert list((tmp_path / "empty").iterdir()) == []
    assert not (tmp_path / "cache").exists()


def test_each_probe_notices_its_own_fault(npu, toolkit, tmp_path):
    npu.kernels(k="aiv_only")
    odd = f"""
        for word; do
            case $word in
                @*) echo "no response files"; exit 1;;
                -ffile-prefix-map=*) ;;
                *.o.d) words+=(/dev/null);;
                *) words+=("$word");;
            esac
        done
        exec "{toolkit.compiler}" "${{words[@]}}" -U__DAV_CUBE__ -D__DAV_C220_CUBE__ -w -U__cube__ -U__mix__ \\
            -U__CHECK_FEATURE_AT_PRECOMPILE
    """
    (header,) = toolkit.root.glob("*/asc/include/kernel_operator.h")
    header.write_text("#define Mmad NoInstruction\n" + header.read_text().replace("GetUserWorkspace", "Gone"))
    refused = ("-disable-machine-licm", "-fdiagnostics-color", "--cce-enable-sanitizer", "ld.lld -m aicorelinux -r")
    refused += ("-DASCENDC_DUMP=1",)
    toolkit.faults(
        *({"match": [words], "fail": "error: refused"} for words in refused),
        {"match": ["RATION"], "drop_symbol": "probe_mix_aiv"},
        {"match": ["jump-expand=true"], "unless": [" -g "], "fail": "error: no long jumps"},
        {"match": ["-xcce"], "fail": "error: no cce flow"},
        {"match": ["kernel.cpp"], "fail": "error: nothing to embed"},
    )
    found = doctor(npu, f"compiler={script(tmp_path / 'odd/bisheng', odd)}")
    failed = {name: finding["text"] for name, finding in having(found, "warning").items()}
    expected = {
        "macros of cube": "__DAV_CUBE__ is missing",
        "macros of vec": "__DAV_C220_CUBE__ belongs to another core",
        "depfile": "does not list",
        "optional flags": "refuses -fdiagnostics-color=always",
        "prefix map": "holds the name of its folder",
        "response files": "no response files",
        "retry flags": "error: refused",
        "several sources": "error: refused",
        "mix_aic_1_1 symbols": "the wrapper gives probe_mix_aic",
        "__cube__": "error",
        "__mix__(1, 2)": "error",
        "type macro": "builds as aiv_only",
        "remedy flags": "error: no long jumps",
        "inferring aic_only": "builds as aiv_only",
        "inferring mix_aic_1_2": "builds as aiv_only",
        "asc flow": "compiles again with no change",
        "cce flow": "error: no cce flow",
        "launcher": "error: nothing to embed",
        "wrapper": "GetUserWorkspace",
        "printing": "error: refused",
        "sanitizer": "error: refused",
    }
    assert sorted(failed) == sorted(expected)
    assert [name for name in expected if expected[name] not in failed[name]] == []
    assert "-mllvm -disable-machine-licm" in found["retry flags"]["details"]


def test_a_fault_in_mixed_kernels_is_an_error_for_a_project_that_has_one(npu, toolkit):
    npu.kernels(k="mix_aic_1_2")
    toolkit.faults(
        {"match": ["ld.lld"], "drop_symbol": "probe_mix_aiv"},
        {"match": [" -c "], "drop_symbol": "_Z5probePh_mix_aiv"},
    )
    found = doctor(npu, fails=True)
    assert list(having(found, "error")) == ["mix_aic_1_2 symbols"]
    assert "dropped with no mark" in having(found, "warning")["empty half"]["text"]
    assert "has no vec half" in having(found, "warning")["C++ entry names"]["text"]


def test_an_image_for_another_machine_is_an_error_only_if_an_npu_is_asked_for(npu, toolkit):
    toolkit.faults({"match": ["ld.lld"], "machine": 62})
    found = doctor(npu, fails=True)
    assert found["SoC"]["text"] == "Ascend910B1 (c220), from SOC_VERSION"
    assert "the image is for machine 0x3e" in having(found, "error")["a kernel builds"]["text"]
    findings = npu.cli("doctor", "--json", "soc=host").json["findings"]
    assert [(f["soc"], f["status"]) for f in findings if f["soc"]] == [("Ascend910B1", "warning"), ("host", "ok")]


def test_missed_cxx_headers_come_with_the_variable_that_mends_it(npu, toolkit, tmp_path):
    compiler, folders = hide_standard_headers(tmp_path, toolkit)
    # The other probes are not the subject here.
    toolkit.faults({"match": ["ld.lld"], "fail": "stop"})
    found = doctor(npu, f"compiler={compiler}", fails=True)
    assert found["C++ headers"]["fix"] == f"export CPLUS_INCLUDE_PATH={':'.join(folders)}"
    assert "C++ headers" not in doctor(npu, f"compiler={compiler}", fails=True, CPLUS_INCLUDE_PATH=":".join(folders))
    shutil.rmtree(tmp_path / "system")
    assert "Install g++" in doctor(npu, f"compiler={compiler}", fails=True)["a kernel builds"]["fix"]


def test_no_toolkit_is_an_error_only_if_an_npu_is_asked_for(project, tmp_path):
    project.copy_samples()
    run = project.cli("doctor")
    assert "from the manifest's 'fallback'" in run.out
    assert f"default folder: {tmp_path}/home/Ascend/cann does not exist" in run.out
    assert run.out.endswith("Nothing here stops a build (errors: 0, warnings: 0).\n")
    assert list(having(doctor(project, "soc=a2", fails=True), "error")) == ["toolkit"]
    assert not (project / "build").exists()


@pytest.mark.parametrize(
    ("manifest", "words", "name", "text"),
    [
        ("socs: [host]\nkernel: {}", [], "project", "ascend.yaml:2:1: unknown key 'kernel'"),
        ("toolchains: [absent]", ["soc=a2"], "toolchain files", "ascend.yaml:1:14: 'absent' is not a folder"),
        ("kernels: {}", [], "SoC", "nothing says which SoC to build for"),
        ("socs: [host]", ["cxx=/no/g++"], "host compiler", "'/no/g++' is not a program"),
        ("socs: [a2]\ncann: <8", ["linker=/no/ld"], "settings", "this project needs CANN <8"),
        ("socs: [a2]", ["linker=/no/ld", "profile=debgu"], "settings", "there is no profile 'debgu'"),
    ],
)
def test_a_broken_project_is_reported_with_the_rest(project, toolkit, manifest, words, name, text):
    project.manifest(manifest)
    toolkit.faults({"match": [" -c "], "fail": "k.cpp:1:1: error: stop"})
    found = doctor(project, f"cann={toolkit.root}", "cache_dir=ascend.yaml/cache", *words, fails=True)
    assert text in having(found, "error")[name]["text"]
    assert found["version"]["text"] == "9.1.0"
    assert "cannot write to" in found["cache"]["text"]


def test_the_sample_operator_is_built_where_the_toolkit_has_the_tools(project, tmp_path):
    toolkit = standin.install(tmp_path / "cann", headers="subset", operators=True)
    found = doctor(project, "soc=a2", ASCEND_HOME_PATH=toolkit.root)["operator package"]
    assert (found["status"], found["text"]) == ("ok", "an operator with 2 binaries builds, and its compiles are split")
