"""CceObject and AicoreLink as SCons builders, and the construction variables."""

import pytest

from harness import A2, kernel_source


def compiles(toolkit):
    return [call["argv"] for call in toolkit.calls() if "-c" in call["argv"]]


def test_they_are_builders_whose_nodes_have_sources(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        import SCons.Builder
        for name in ("CceObject", "AicoreLink"):
            assert isinstance(env.Clone()["BUILDERS"][name], SCons.Builder.BuilderBase)
        print("empty:", [env.subst(f"${name}") for name in ("CCEFLAGS", "CCEDEFINES", "CCEPATH", "AICORELINKFLAGS")])
        (half,) = env.CceObject("k.cpp", core="vec")
        image, description = env.AicoreLink("out/k", half)
        print("nodes:", half, *half.sources, image, description, *image.sources, image.has_builder())
    """)
    run = npu.scons()
    assert "empty: ['', '', '', '']" in run.out
    assert "nodes: k.o k.cpp out/k.o out/k.json k.o True" in run.out
    assert run.steps == ["compile k.o (vec) k.cpp", "link out/k.o"]
    assert npu.scons().steps == []


def test_one_sconscript_builds_two_variants_from_cloned_environments(npu, toolkit):
    npu.write("src/k.cpp", kernel_source("k", "x[0] = N + M;", '#include "m.h"'))
    npu.write("src/inc/m.h", "#define M 1\n")
    npu.write(
        "src/SConscript",
        """
        Import("env")
        env.AicoreLink("${NAME}_image", env.CceObject("$NAME", "$SOURCES_OF_K", core="vec"))
        """,
    )
    npu.sconstruct("""
        env.Append(CCEPATH=["inc"], SOURCES_OF_K=["k.cpp"])
        for name, value in (("small", 1), ("large", int(ARGUMENTS.get("n", 2)))):
            clone = env.Clone(NAME=name)
            clone.Append(CCEDEFINES={"N": value})
            SConscript("src/SConscript", {"env": clone}, variant_dir=f"out/{name}", duplicate=name == "large")
    """)
    first = npu.scons()
    assert first.linked == ["large_image.o", "small_image.o"]
    assert "warning" not in first.err
    assert sorted(word for argv in compiles(toolkit) for word in argv if word.startswith("-DN=")) == ["-DN=1", "-DN=2"]
    assert (npu / "out/large/large_image.json").exists()
    assert npu.scons().steps == []
    assert npu.scons("n=3").compiled == ["large.o (vec)"]
    npu.write("src/inc/m.h", "#define M 2\n")
    assert npu.scons("n=3").compiled == ["large.o (vec)", "small.o (vec)"]


def test_variables_come_after_the_toolchain_and_before_the_defaults_of_a_manifest(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.write("shared/unused.h", "")
    npu.manifest("""
        defaults: {defines: {BOTH: manifest}, flags: [-Wno-shadow], include_dirs: own}
        kernels: {k: {sources: k.cpp, type: aiv_only, defines: {TEXT: $WARNING}}}
    """)
    npu.sconstruct("""
        env.AscendProject("ascend.yaml")
        # As with any builder, the values at the end of the SConscripts count.
        env.Append(CPPPATH=["#shared", "#shraed"], CPPDEFINES=["PLAIN", ("PAIR", 2), "BOTH=env"])
        env.Replace(CCEPATH="$CPPPATH", CCEDEFINES="$CPPDEFINES", WARNING=ARGUMENTS.get("w", "-Wall"))
        env.Append(CCEFLAGS="$WARNING -Wextra", AICORELINKFLAGS=ARGUMENTS.get("link", "").split())
    """)
    warned = npu.scons().err
    assert "the include folder 'shraed' does not exist" in warned
    assert "Correct it under 'CCEPATH'" in warned
    (argv,) = compiles(toolkit)
    assert argv[argv.index("-Wall") :][:3] == ["-Wall", "-Wextra", "-Wno-shadow"]
    assert {"-DPLAIN", "-DPAIR=2", "-DBOTH=manifest", "-DTEXT=$WARNING"} <= set(argv)
    assert "-DBOTH=env" not in argv
    assert argv.index("own") < argv.index("shared")
    assert npu.scons().steps == []
    assert "because -Wall became -Wformat" in npu.scons("w=-Wformat", "explain=1").out
    run = npu.scons("w=-Wformat", "link=--fatal-warnings")
    assert (run.compiled, run.linked) == ([], ["k.o"])
    assert "--fatal-warnings" in toolkit.calls()[-1]["argv"]


def test_the_flags_of_device_links_stay_out_of_host_links(project):
    project.write("main.cpp", "int main() { return 0; }")
    project.sconstruct("""
        env.Append(AICORELINKFLAGS=["--only-for-images"])
        env.AscendProgram("tool", host_sources="main.cpp")
    """)
    assert project.scons("soc=host").linked == ["tool"]


def test_a_call_may_override_a_variable(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        env.Append(CCEFLAGS=["-Wall"])
        env.CceObject("a", "k.cpp", core="vec", CCEFLAGS=["$CCEFLAGS", "-Wextra"])
        env.CceObject("b", "k.cpp", core="vec")
    """)
    npu.scons("-j1")
    assert sorted(("-Wall" in argv, "-Wextra" in argv) for argv in compiles(toolkit)) == [(True, False), (True, True)]


def test_the_lines_on_the_console_can_be_replaced_without_a_rebuild(npu):
    npu.kernels(k="aiv_only")
    declare = 'env.AscendProject("ascend.yaml")\n'
    npu.sconstruct(declare + 'env.Replace(CCECOMSTR="CCE $SOURCE", AICORELINKCOMSTR="LD ${TARGET.file}")')
    assert npu.scons().out.splitlines()[:2] == ["[1/2] CCE k.cpp", "[2/2] LD k.o"]
    npu.sconstruct(declare)
    assert npu.scons().steps == []


def test_variables_are_substituted_in_sources_unless_a_file_has_that_name(npu):
    npu.write("ops/a.cpp", kernel_source("a"))
    npu.write("price$tag.cpp", kernel_source("b"))
    npu.sconstruct("""
        env.Replace(FOLDER="ops", NAME="a")
        env.AscendKernel("$NAME", "$FOLDER/${NAME}.cpp", type="aiv_only")
        env.AscendKernel("b", "price$tag.cpp", type="aiv_only")
    """)
    assert npu.scons().ran("compile") == ["a (vec) ops/a.cpp", "b (vec) price$tag.cpp"]
    assert (npu / A2 / "kernels/a.o").exists()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('env.CceObject(["a", "b"], "k.cpp")', "this builder takes one target"),
        ('env.CceObject("*.cpp")', "no object can be named for '*.cpp'"),
        ('env.CceObject("a", "k.cpp", cor="vec")', "unknown key 'cor'"),
        ('env.AicoreLink("k.o")', "missing a required argument"),
        ('env.AscendKernel("k", "$UNSET", type="aiv_only")', "no such file: '$UNSET'"),
    ],
)
def test_a_wrong_call_is_named_with_its_line(npu, call, message):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct(call)
    assert npu.scons(fails=True).err.startswith(f"SConstruct:3: error: {message}")


def test_a_link_takes_its_objects_by_keyword(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct('env.AicoreLink("k.o", objects=env.CceObject("v.o", "k.cpp", core="vec"))')
    assert npu.scons().steps == ["compile v.o (vec) k.cpp", "link k.o"]


def test_an_object_for_one_soc_stops_only_the_builds_for_several_that_need_it(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        env.CceObject("v.o", "k.cpp", core="vec")
        env.AscendKernel("k", "k.cpp", type="aiv_only")
    """)
    assert npu.scons("soc=a2,a3", "k").linked == ["k.o", "k.o"]
    npu.scons("soc=a2,a3", "plan", "paper=1")
    assert "is one file, and this build is for several SoCs" in npu.scons("soc=a2,a3", "v.o", fails=True).err
