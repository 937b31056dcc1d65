"""Passes, links and descriptions of kernels."""

import hashlib
import re

import numpy
import pytest

import standin
from harness import A2, HOST, SCONSTRUCT, kernel_source
from scons_ascend import runtime

pytestmark = pytest.mark.slow


def option(call, prefix):
    return next(word.removeprefix(prefix) for word in call["argv"] if word.startswith(prefix))


def compiles(toolkit):
    return [call for call in toolkit.calls() if "-c" in call["argv"]]


TYPES = {
    "aiv_only": (["vec"], "ELF_AIVEC", "VectorCore", "0:1"),
    "aic_only": (["cube"], "ELF_AICUBE", "AiCore", "1:0"),
    "mix_aiv_1_0": (["vec"], "ELF_AIVEC", "MIX", "0:1"),
    "mix_aic_1_0": (["cube"], "ELF_AICUBE", "MIX", "1:0"),
    "mix_aiv_hard_sync": (["vec"], "ELF_AIVEC", "MIX", "0:1"),
    "mix_aic_hard_sync": (["cube"], "ELF_AICUBE", "MIX", "1:0"),
    "mix_aic_1_1": (["cube", "vec"], "ELF", "MIX", "1:1"),
    "mix_aic_1_2": (["cube", "vec"], "ELF", "MIX", "1:2"),
}


def test_each_split_core_type_gets_its_passes_and_description(npu, toolkit):
    npu.kernels(**{f"{type_name}_k": type_name.upper() for type_name in TYPES})
    run = npu.scons()
    passes = []
    for type_name, (cores, *_) in TYPES.items():
        passes += [f"{type_name}_k ({core})" for core in cores]
    assert run.compiled == sorted(passes)
    assert len(compiles(toolkit)) == 10
    # The loader needs a wrapper's metadata for these types.
    assert [step.split()[0] for step in run.ran("scan")] == sorted(f"{name}_k" for name in list(TYPES)[2:7])
    for type_name, (cores, magic, core_type, ratio) in TYPES.items():
        described = npu.description(f"{type_name}_k")
        assert (described["magic"], described["coreType"]) == (f"RT_DEV_BINARY_MAGIC_{magic}", core_type)
        assert (described["taskRation"], described["binFileSuffix"]) == (ratio, ".o")
        assert [entry["kernelName"] for entry in described["kernelList"]] == [f"{type_name}_k"]
        assert described["sha256"] == hashlib.sha256((npu / f"{A2}/kernels/{type_name}_k.o").read_bytes()).hexdigest()
        (entry,) = described["scons_ascend"]["entries"]
        assert sorted(entry["symbols"]) == cores
        assert [(p["name"], p["kind"], p["offset"]) for p in entry["parameters"]] == [("x", "pointer", 0)]


def test_types_of_a_family_with_one_kind_of_core(npu, toolkit):
    npu.kernels(v="aiv_only", c="aic_only", a="aicore", m="mix_vector_core")
    assert npu.scons("soc=310p").compiled == ["a (aicore)", "c (aicore)", "m (aicore)", "m (vec)", "v (aicore)"]
    passes = [(option(c, "--cce-aicore-arch="), "-D__ENABLE_VECTOR_CORE__" in c["argv"]) for c in compiles(toolkit)]
    assert sorted(passes) == [("dav-m200", False)] * 4 + [("dav-m200-vec", True)]
    out = "build/ascend310p1/release"
    assert npu.description("v", out)["scons_ascend"]["type"] == "aicore"
    assert npu.description("m", out)["scons_ascend"]["entries"][0]["symbols"] == {
        "aicore": "m_mix_aic",
        "vec": "m_mix_aiv",
    }


@pytest.mark.parametrize(
    ("soc", "type_name", "lines"), [("310p", "mix_aic_1_2", "a2, a3"), ("a2", "mix_vector_core", "310p")]
)
def test_a_type_that_the_family_cannot_run_suggests_socs(npu, soc, type_name, lines):
    npu.kernels(k=type_name)
    run = npu.scons(f"soc={soc}", fails=True)
    assert re.match(rf"ascend.yaml:2:\d+: error: .* cannot run 'k', a kernel of type {type_name}", run.err)
    assert "add 'socs: [" in run.err
    assert lines in run.err
    assert run.steps == []


def test_the_halves_of_a_mixed_kernel_compile_side_by_side(npu, toolkit, tmp_path):
    """Each half waits for the other to have started, so compiling them in turn could not succeed."""
    npu.kernels(k="mix_aic_1_2")
    meet = 'touch "$0"; for i in $(seq 600); do [ -e "$1" ] && touch "$0.met" && exit; sleep 0.1; done'
    faults = []
    for own, other in (("cube", "vec"), ("vec", "cube")):
        wait_for_other = ["sh", "-c", meet, str(tmp_path / own), str(tmp_path / other)]
        faults.append({"match": ["k.cpp", f"c220-{own}"], "run_before": wait_for_other})
    toolkit.faults(*faults)
    npu.scons("-j2")
    assert (tmp_path / "cube.met").exists()
    assert (tmp_path / "vec.met").exists()


def test_a_kernel_of_several_sources_merges_each_core_first(npu, toolkit):
    npu.write("a/k.cpp", kernel_source("k", "x[0] = twice(2);", "__aicore__ int twice(int);"))
    npu.write("b/k.cpp", '#include "kernel_operator.h"\n__aicore__ int twice(int n) { return 2 * n; }')
    npu.manifest("kernels: {k: {sources: '*/k.cpp', type: mix_aic_1_2}}")
    assert npu.scons().ran("compile") == [f"k ({core}) {folder}/k.cpp" for core in ("cube", "vec") for folder in "ab"]
    links = [call["argv"] for call in toolkit.calls() if "aicorelinux" in call["argv"]]
    assert ["-r" in argv for argv in links] == [True, True, False]
    assert [entry["name"] for entry in npu.description("k")["scons_ascend"]["entries"]] == ["k"]


def test_two_sources_with_one_entry_name_both(npu):
    npu.write("a.cpp", kernel_source("k"))
    npu.write("b.cpp", kernel_source("k"))
    npu.manifest("kernels: {k: {sources: [a.cpp, b.cpp], type: aiv_only}}")
    run = npu.scons(fails=True)
    assert run.err.startswith("b.cpp:3: error: the entry 'k' is defined twice")
    assert "a.cpp:3" in run.err


def test_several_socs_in_one_run_and_socs_filters(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("""
        kernels:
          everywhere: {sources: k.cpp, type: aiv_only}
          line: {sources: k.cpp, type: aiv_only, socs: [A2]}
          chip: {sources: k.cpp, type: aiv_only, socs: [Ascend910B1, a5]}
    """)
    npu.scons("soc=ascend910b3,A5,310p")
    assert sorted(path for path in npu.outputs() if path.endswith(".o")) == [
        "ascend310p1/release/kernels/everywhere.o",
        "ascend910b3/release/kernels/everywhere.o",
        "ascend910b3/release/kernels/line.o",
        "ascend950dt_9582/release/kernels/chip.o",
        "ascend950dt_9582/release/kernels/everywhere.o",
    ]
    assert "'line' is skipped on ascend310p1" in npu.scons("soc=310p", "line").out


def test_settings_apply_in_their_order(npu, toolkit):
    npu.write("ops/k.cpp", kernel_source("k"))
    npu.manifest("""
        manifests: [ops/kernel.yaml]
        defaults: {defines: {WHO: defaults, A: 1}, flags: [-mllvm, -one], include_dirs: [outer], opt_level: 1}
        profiles: {release: {defines: {WHO: profile, B: 2}, flags: [-mllvm, -two]}}
    """)
    npu.write(
        "ops/kernel.yaml",
        """
        defaults: {include_dirs: [inner]}
        kernels:
          k:
            sources: k.cpp
            type: mix_aic_1_2
            cube: {defines: {WHO: cube}, flags: [-mllvm, -six], opt_level: 3, auto_sync: false}
            variants: {v: {only: {defines: {WHO: variant}, flags: [-mllvm, -five]}}}
            when:
              - {socs: [a2], defines: {WHO: when, BARE: null}, flags: [-mllvm, -one], include_dirs: [a2]}
              - {socs: [a5], defines: {NEVER: 1}}
            defines: {WHO: target, ASCENDC_DUMP: 7}
            flags: [-mllvm, -three]
            link_flags: [-x]
            opt_level: 2
    """,
    )
    npu.scons()
    calls = toolkit.calls()
    passes = {option(c, "--cce-aicore-arch=dav-c220-"): c["argv"] for c in calls if "-c" in c["argv"]}
    for core, who, level, last in (("vec", "variant", "-O2", []), ("cube", "cube", "-O3", ["-mllvm", "-six"])):
        argv = passes[core]
        user = argv[argv.index(f"-DWHO={who}") : argv.index("-MD")]
        flags = [word for name in ("-one", "-two", "-three", "-one", "-five") for word in ("-mllvm", name)]
        assert user == [f"-DWHO={who}", "-DA=1", "-DB=2", "-DASCENDC_DUMP=7", "-DBARE", *flags, *last]
        assert "-DASCENDC_DUMP=0" not in argv
        assert [argv[i + 1] for i, word in enumerate(argv) if word == "-I"][:3] == ["ops/a2", "ops/inner", "outer"]
        assert (level in argv, "--cce-auto-sync" in argv) == (True, core == "vec")
    assert calls[-1]["argv"][-1] == "-x"


def test_lines_are_counted_and_diagnostics_stay_whole(npu, toolkit):
    npu.kernels(**dict.fromkeys("abcdef", "mix_aic_1_2"))
    block = "\n".join(f"{{0}}.cpp:1:1: warning: line {n} of {{0}}" for n in range(200))
    toolkit.faults(*({"match": [f" {name}.cpp"], "warn": block.format(name)} for name in "abcdef"))
    run = npu.scons("-j6")
    assert re.findall(r"^\[(\d+)/(\d+)\]", run.out, re.MULTILINE) == [(str(n), "18") for n in range(1, 19)]
    assert [run.err.count(block.format(name)) for name in "abcdef"] == [2] * 6
    assert re.fullmatch(r"ascend: 12 compiled, 0 from cache, 0 up to date, [\d.]+ s", run.out.splitlines()[-1])
    assert npu.scons("-s").text == ""


def test_help_lists_variables_and_targets_with_no_soc_or_toolkit(project):
    project.kernels(first="aiv_only", second="aic_only")
    out = project.scons("-h").out
    for word in ("soc=", "cann=", "profile=", "cache_dir=", "explain=1", "  check ", "  first ", "  second "):
        assert word in out
    assert not (project / "build").exists()


def test_a_name_builds_that_kernel_alone_and_a_typo_gets_a_hint(npu):
    npu.kernels(softmax="aiv_only", other="aiv_only")
    assert npu.scons("softmax").compiled == ["softmax (vec)"]
    assert "Did you mean 'softmax'?" in npu.scons("sofmax", fails=True).err
    assert "Did you mean soc=?" in npu.scons("softmax", "SOC=a5").err
    assert npu.scons(f"{A2}/kernels/other.json").compiled == ["other (vec)"]


def test_samples_match_numpy_on_the_cpu_and_either_broken_half_is_caught(project):
    project.copy_samples()
    run = project.scons("check")
    assert "builds for 'host'" in run.err
    assert run.ran("check") == ["add", "matmul", "matmul_relu", "sample_ops"]
    assert (project / f"{HOST}/kernels/matmul_relu.so").exists()
    source = project / "kernels/matmul_relu/matmul_relu.cpp"
    text = source.read_text()
    for call, line in (("Mmad", 68), ("Relu", 92)):
        broken, count = re.subn(rf"^(\s*)((?:AscendC::)?{call}\()", r"\1if (false) \2", text, flags=re.MULTILINE)
        assert count == 1
        source.write_text(broken)
        run = project.scons("check", "matmul_relu", fails=True)
        assert run.ran("check") == ["matmul_relu"]
        assert f"unwritten memory in a result\n  kernels/matmul_relu/matmul_relu.cpp:{line}: " in run.err


def test_samples_build_for_each_chip_and_say_that_they_cannot_run(project, tmp_path):
    project.copy_samples()
    root = standin.install(tmp_path / "cann", headers="subset").root
    run = project.scons("soc=a2,a3,310p", f"cann={root}")
    assert sorted(run.linked) == ["add.o"] * 3 + ["matmul.o"] * 2 + ["matmul_relu.o"] * 2
    assert run.err == ""
    (entry,) = project.description("matmul_relu")["scons_ascend"]["entries"]
    assert [parameter.get("supplied") for parameter in entry["parameters"]] == ["ffts", None, None, None]
    standin.Recorder(root).configure(devices=0)
    assert "cannot run" in project.scons("check", "add", "soc=a2", f"cann={root}", fails=True).err


def test_tiling_keys_alone_leave_the_launch_as_it_was(npu):
    npu.write("k.cpp", 'extern "C" __global__ __aicore__ void k(__gm__ char* x) { x[0] = TILING_KEY_VAR; }')
    npu.manifest("kernels: {k: {sources: k.cpp, type: mix_aic_1_2, tiling_keys: [1, 20]}}")
    npu.scons("soc=a2,a5")
    for entry in npu.description("k")["scons_ascend"]["entries"]:
        assert [parameter["name"] for parameter in entry["parameters"]] == ["x"]
    entries = npu.cli("inspect", "--json", f"{A2}/kernels/k.o").json["images"][0]["entries"]
    assert [entry["name"] for entry in entries] == ["k_1", "k_20"]
    npu.write("k.cpp", (npu / "k.cpp").read_text() + "\n__aicore__ int helper() { return 1; }")
    assert "must be inline or static" in npu.scons(fails=True).err


def test_a_keyed_entry_launches_by_its_own_name_and_a_read_only_output_is_refused(project):
    project.write("k.cpp", kernel_source("k", "x[0] = TILING_KEY_VAR;"))
    project.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, tiling_keys: [1, 20]}}")
    project.scons("soc=host")
    kernel, x = runtime.load(project / f"{HOST}/kernels/k.json"), numpy.zeros(1, numpy.uint8)
    kernel.launch("k_20", 1, x)
    assert x[0] == 20
    x.flags.writeable = False
    with pytest.raises(runtime.AscendError, match="wrote to a read-only array"):
        kernel.launch("k_1", 1, x)


def test_an_edit_of_a_plain_kernel_loads_only_what_it_needs(npu):
    npu.kernels(k="aiv_only")
    npu.write("SConstruct", SCONSTRUCT + "import atexit, sys\natexit.register(lambda: print(*sys.modules))")
    npu.scons()
    npu.replace("k.cpp", "= 1", "= 2")
    loaded = npu.scons().out.split()
    assert "scons_ascend.rules.kernel.passes" in loaded
    for module in ("frontends", "scan", "wrapper_source", "launchers", "check", "guard_warnings", "primitives"):
        assert f"scons_ascend.rules.kernel.{module}" not in loaded

    loaded_by_no_op = npu.scons().out.split()
    assert "scons_ascend.rules.kernel.kind" in loaded_by_no_op
    assert "scons_ascend.rules.backends" not in loaded_by_no_op
