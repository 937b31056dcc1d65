"""Manifests and toolchain files as people save and mistype them."""

import codecs
import os
import random
import re
import textwrap

import pytest

from harness import CHECKOUT, kernel_source
from scons_ascend import AscendError
from scons_ascend.engine.build_state import BuildState
from scons_ascend.errors import Position
from scons_ascend.manifest.variables import Variables
from scons_ascend.model import Pattern
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import configurations
from scons_ascend.workspace.workspace import Workspace


@pytest.fixture
def plan(npu, monkeypatch):
    """Read and plan the project in this process, which is many times quicker than scons, and return its commands."""
    npu.write("add.cpp", kernel_source("add"))
    monkeypatch.chdir(npu.root)
    monkeypatch.setattr(os, "environ", npu.environment)
    # What is known of the tools carries over from one call to the next.
    workspace = Workspace(str(npu.root), Variables(build_dir=str(npu / "build")), KINDS, print)
    tracker = workspace.tracker

    def plan(files, soc="a2"):
        for name, content in files.items():
            npu.write(name, content if isinstance(content, bytes) else content.encode())
            for path in (name, os.path.dirname(name) or "."):
                tracker.refresh(path)
        tracker.invalidate()
        fresh = Workspace(workspace.root, workspace.variables._replace(soc=soc), KINDS, print)
        fresh.tracker = tracker
        fresh.add_manifest(Pattern("", "ascend.yaml", Position("SConstruct", 3)))
        commands = []
        for config in configurations(fresh, fresh.choose_socs().socs):
            config.check_toolkit()
            state = BuildState(config, KINDS, {}, lambda: None)
            plans = [state.include(name) for name in fresh.project.kinds]
            commands += [command.argv for one in plans for step in one.steps for command in step.commands]
        return commands

    return plan


def kernel(*lines):
    """A manifest in which the first of ``lines`` is line 4."""
    return "kernels:\n  add:\n    type: aiv_only\n" + "".join(f"    {line}\n" for line in lines)


def with_source(*lines):
    return kernel(*lines, "sources: add.cpp")


def laughs(levels):
    lines = (f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, levels))
    return "x-0: &a0 [ha]\n" + "".join(lines)


def expect(error, place, *words):
    assert re.match(rf"{re.escape(place)}(:\d+)?: error: ", str(error)), str(error)
    assert [word for word in words if word not in str(error)] == [], str(error)


MANIFESTS = {
    "unknown key": (kernel("source: add.cpp"), 4, "unknown key 'source'", "Did you mean 'sources'"),
    "unknown section": ("kernel:\n  add: {}\n", 1, "unknown key 'kernel'", "'kernels'"),
    "repeated key": (with_source("sources: add.cpp"), 5, "repeated key 'sources'", "line 4 too"),
    "repeated kernel": (with_source() + "  add: {}\n", 5, "repeated key 'add'", "line 2 too"),
    "tab": (kernel() + "\tsources: add.cpp\n", 4, "a tab; indent with spaces"),
    "tab after spaces": ("kernels:\n  add:\n  \ttype: aiv_only\n", 3, "a tab; indent with spaces"),
    "full-width colon": (with_source("debug：true"), 4, "a full-width colon"),
    "no-break space": ("kernels:\u00a0\n  # a note\n  add: {}\n", 1, "a no-break space"),
    "Markdown fence": ("```yaml\n" + with_source() + "```\n", 1, "a Markdown fence"),
    "Chinese comment": (with_source("flags: a: b  # 注意：无"), 4, "quote a value"),
    "no space after a colon": ("kernels:\n  add:\n    sources:add.cpp\n", 3, "Put a space after each ':'"),
    "open bracket": (kernel("sources: [add.cpp", "debug: true"), 5, "starts on line 4"),
    "control character": (with_source("debug: \x01"), 4, "control character #x01"),
    "second document": (with_source() + "---\nsocs: a2\n", 6, "a second YAML document"),
    "a list at the top": ("- add\n", 1, "expected a mapping of keys to values, found a list"),
    "missing source": (kernel("sources: [add.cpp, ad.cpp]"), 4, "no such file: 'ad.cpp'", "Did you mean 'add.cpp'"),
    "source in other letters": (kernel("sources: Add.CPP"), 4, "no such file", "Did you mean 'add.cpp'"),
    "mistyped folder": (kernel("sources: mor/*.cpp"), 4, "no file matches 'mor/*.cpp'", "Did you mean 'more'"),
    "folder as a source": (kernel("sources: more"), 4, "That is a folder", "'more/*'"),
    "sources in one string": (kernel("sources: add.cpp, b.cpp"), 4, "no such file", "write a list"),
    "no sources": (kernel(), 2, "'add' has no sources"),
    "glob with no match": (kernel('sources: "*.cce"'), 4, "no file matches '*.cce'"),
    "glob without quotes": (kernel("sources: *.cpp"), 4, "quote"),
    "endless glob": (kernel(f'sources: "{"**/" * 2000}{"a/" * 2000}*"'), 4, "no file matches"),
    "missing manifest": ("manifests: [more/*.yml]\n", 1, "no file matches 'more/*.yml'"),
    "includes itself": ("\nmanifests: [ascend.yaml]\n", 2, "include cycle: ascend.yaml -> ascend.yaml"),
    "name with ..": ("kernels:\n  ../../up: {sources: add.cpp}\n", 2, "file name in the build folder"),
    "absolute name": ("kernels:\n  /abs: {sources: add.cpp}\n", 2, "file name in the build folder"),
    "variant with ..": (with_source("variants: {T: [../up]}"), 4, "expected a value of letters", "'../up'"),
    "profile with ..": ("profiles:\n  ../up: {}\n", 2, "file name in the build folder"),
    "output with ..": ("generated:\n  g:\n    command: [env]\n    outputs: [../../up.h]\n", 4, "../../up.h"),
    "long name": (f"kernels:\n  {'k' * 300}: {{}}\n", 2, "longer than 100 bytes"),
    "built-in name": ("kernels:\n  check: {sources: add.cpp}\n", 2, "a built-in target"),
    "unknown type": ("kernels:\n  add:\n    type: aiv_onyl\n", 3, "Did you mean 'aiv_only'"),
    "unknown SoC": (with_source("socs: [a2, ascend910b7]"), 4, "knows the SoC 'ascend910b7'", "Did you mean"),
    "ambiguous SoC": (with_source("when: [{socs: Ascend910B}]"), 4, "is ambiguous"),
    "not a switch": (with_source("debug: ture"), 4, "Did you mean 'true'"),
    "define with -D": (with_source("defines: [-DX=1]"), 4, "a macro name, without -D"),
    "open quote in flags": (with_source('flags: -DX="a'), 4, "cannot split this into arguments"),
    "NUL": (with_source('flags: ["a\\0b"]'), 4, "NUL"),
    "range without quotes": ("cann: >=8.2\n", 1, "quote a value", ">"),
    "not a range": ("cann: latest\n", 1, "'latest' is not a version range"),
    "Python tag": (with_source("flags: !!python/object/apply:os.getcwd []"), 4, "unknown tag"),
    "unknown anchor": (with_source("<<: *common"), 4, "no finished anchor '&common'"),
    "anchor inside itself": ("x-a: &a\n  - *a\n", 2, "no finished anchor '&a'"),
    "Windows-1252": (with_source("defines: {A: é}").encode("cp1252"), 4, "not UTF-8", "Windows-1252"),
    "GBK beyond GB 2312": (with_source("defines: {A: 錯誤}").encode("gbk"), 4, "not UTF-8", "GBK"),
    "too large": ("#" * (8 << 20) + "\n", 1, "limit of 8 MiB"),
    "too deep": ("\nx-a: " + "[" * 100_000, 2, "limit of 32 levels"),
    "too deep by aliases": ("x-0: &a []\n" + "".join(f"x-{n}: &a [*a]\n" for n in range(1, 99)), 32, "32 levels"),
    "alias expansion": (laughs(30), 7, "limit of 1,000,000 values"),
    "too many variants": (with_source("variants:", *(f"  A{n}: [1, 2, 3]" for n in range(40))), 2, "1 to 10000"),
}


@pytest.mark.parametrize("case", MANIFESTS)
def test_a_bad_manifest_gives_its_line_and_a_fix(plan, case):
    text, line, *words = MANIFESTS[case]
    with pytest.raises(AscendError) as caught:
        plan({"ascend.yaml": text, "more/notes.txt": ""})
    expect(caught.value, f"ascend.yaml:{line}", *words)
    assert caught.value.fix or "expected" in caught.value.message


TOOLCHAINS = {
    "unknown key": ("extends: m300\nsoc: [X1]\n", 2, "unknown key 'soc'", "'socs'"),
    "unknown parent": ("socs: [X1]\nextends: m30\n", 2, "no toolchain file 'm30'", "'m300'"),
    "extends itself": ("socs: [X1]\nextends: new\n", 2, "'extends' cycle: new -> new"),
    "no SoC": ("extends: m300\n", 1, "names no SoC"),
    "empty": ("", 1, "names no SoC"),
    "no cores": ("extends: cce\nsocs: [X1]\n", 1, "has no 'cores'"),
    "no link command": ("extends: m300\nsocs: [X1]\ncommands: {link: []}\n", 3, "needs a program"),
    "empty probe": ("extends: m300\nsocs: [X1]\ncommands: {probe: []}\n", 3, "needs a program"),
    "flat command": ("extends: m300\nsocs: [X1]\ncommands: {link: [ld, -o, out]}\n", 3, "each a list"),
    "no output": ("extends: m300\nsocs: [X1]\ncommands: {link: ['ld -o {ouput}']}\n", 1, "not name {output}"),
    "suffix with ..": ("extends: m300\nsocs: [X1]\nimage_suffix: /../../x\n", 3, "a file suffix"),
    "SoC with ..": ("extends: m300\nsocs: [../x]\n", 2, "file name in the build folder"),
    "alias of nothing": ("extends: m300\nsocs: [Chip1]\naliases: {x: Chip2}\n", 3, "'Chip2' is in no", "'chip1'"),
    "unknown core": ("extends: m300\nsocs: [X1]\ntypes:\n  aicore: {cores: [aicor]}\n", 4, "Did you mean 'aicore'"),
    "unknown type": ("extends: m300\nsocs: [X1]\ntypes: {aicor: null}\n", 3, "Did you mean 'aicore'"),
    "incomplete type": ("extends: m300\nsocs: [X1]\ntypes: {mix_aic_1_2: {cores: [aicore]}}\n", 1, "needs ratio"),
    "tab": ("extends: m300\ncores:\n\taicore: {}\n", 3, "a tab"),
}


@pytest.mark.parametrize("case", TOOLCHAINS)
def test_a_bad_toolchain_file_gives_its_line(plan, case):
    text, line, *words = TOOLCHAINS[case]
    with pytest.raises(AscendError) as caught:
        plan({"ascend.yaml": "toolchains: [chips]\n" + with_source(), "chips/new.yaml": text})
    expect(caught.value, f"chips/new.yaml:{line}", *words)


def test_a_name_that_is_its_own_reading_is_refused(plan):
    chip = "extends: m300\nsocs: [X1]\nambiguous: {x1: [x1, nothing]}\n"
    with pytest.raises(AscendError, match="'x1' is ambiguous"):
        plan({"ascend.yaml": "toolchains: [chips]\n", "chips/new.yaml": chip}, soc="x1")


def test_text_that_the_locale_cannot_hold_names_the_locale(npu):
    npu.manifest(kernel("sources: 加法.cpp"))
    error = npu.scons(fails=True, LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0).err
    expect(error, "ascend.yaml:4", "the locale's encoding, ascii", "PYTHONUTF8=1")


def test_an_include_cycle_through_another_file_is_one_error_from_scons(npu, toolkit):
    npu.manifest("manifests: [sub/a.yaml]")
    npu.write("sub/a.yaml", "kernels: {}\nmanifests: [../ascend.yaml]")
    assert npu.scons(fails=True).text == (
        "sub/a.yaml:2:13: error: include cycle: ascend.yaml -> sub/a.yaml -> ascend.yaml\n  Remove this entry.\n"
    )


GOOD = textwrap.dedent("""\
    # 加法算子
    socs: [910_93]
    cann: ">=8.2"
    x-common: &common
      type: AIV_Only
      opt_level: 1
    defaults: {include_dirs: [公共 头文件]}
    profiles:
      fast: {extends: release, flags: -O3 -g}
    generated:
      table: {command: [touch, "{out}/t.h"], inputs: [add.cpp], outputs: [t.h]}
    kernels:
      add:
        <<: *common
        opt_level: 2
        sources: ["a*.cpp"]
        defines: {A: 910_93, B: 0x8000, C: 1.10, D: 010, E: no, F: 1e3, G: 12:30, H: null}
        vec: {flags: [-mllvm, -x1]}
        when:
          - {socs: [A3, host], cann: "<10", profiles: [release], link_flags: [-x]}
        variants:
          N: [1, 2]
          kind:
            a: {tensors: {x: fp16}}
        exclude: [{N: 2}]
""")
SAVED = {
    "BOM": codecs.BOM_UTF8 + GOOD.encode(),
    "CRLF": GOOD.replace("\n", "\r\n").encode(),
    "CR": GOOD.replace("\n", "\r").encode(),
    "UTF-16": GOOD.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + GOOD.encode("utf-16-be"),
    "UTF-16 with no BOM": GOOD.encode("utf-16-le"),
    "GBK": GOOD.encode("gbk"),
    "document marks": f"%YAML 1.1\n---\n{GOOD}...\n".encode(),
    "other letter case": GOOD.replace("AIV_Only", "KERNEL_TYPE_AIV_ONLY")
    .replace("[910_93]", "[ASCEND910_93]")
    .encode(),
}


def test_values_stay_as_typed_however_the_file_is_saved(plan):
    commands = plan({"ascend.yaml": GOOD}, soc="")
    (compile_,) = (argv for argv in commands if "-c" in argv)
    typed = ["-DA=910_93", "-DB=0x8000", "-DC=1.10", "-DD=010", "-DE=no", "-DF=1e3", "-DG=12:30", "-DH"]
    assert [word for word in compile_ if re.fullmatch(r"-D[A-H](=.*)?", word)] == typed
    assert {"-O2", "公共 头文件", "--cce-aicore-arch=dav-c220-vec"} <= set(compile_)
    assert commands[-1][-2].endswith("build/ascend910_9391/release/kernels/add.1.a.o")
    for how, content in SAVED.items():
        assert plan({"ascend.yaml": content}, soc="") == commands, how


def test_odd_folders_and_shell_characters_reach_the_compiler_as_typed(npu, toolkit):
    npu.root = npu.root.rename(npu.root.with_name("我的 项目 $HOME"))
    npu.write("算子 一/头 文件/v.h", "#define V 1\n")
    npu.write("算子 一/加 法.cpp", kernel_source("add", "x[0] = V; static_assert(sizeof(T) == 19);", '#include "v.h"'))
    npu.write(
        "算子 一/kernel.yaml",
        r"""
        kernels:
          加法:
            sources: 加 法.cpp
            type: aiv_only
            include_dirs: 头 文件
            defines:
              T: |-
                "$HOME; 'a' \"b\" `c`"
            flags: ["-DO=$ORIGIN/${X}$(y)", "-DP={source}"]
        """,
    )
    npu.manifest('manifests: ["*/kernel.yaml"]')
    assert npu.scons().linked == ["加法.o"]
    (argv,) = (call["argv"] for call in toolkit.calls() if "-c" in call["argv"])
    assert argv[-6:-3] == [r'''-DT="$HOME; 'a' \"b\" `c`"''', "-DO=$ORIGIN/${X}$(y)", "-DP={source}"]
    assert npu.scons().steps == []


PIECES = (
    *("", " ", "\n", "\t", ":", ": ", "- ", ",", "[", "]", "{", "}", "[]", "{}", "[[]]", "null", "'", '"', '""', "#"),
    *("&a ", "*a", "*common", "<<", "!", "? ", "|", "..", "/", "**", "~", "\\", "{out}", "{cann}/x", "{a}/", "é", "²"),
    *(
        "0",
        "-1",
        "9" * 40,
        "auto",
        "add",
        "table",
        "host",
        "when",
        "cube",
        "aicore",
        "{a: b}",
        "[a, b]",
        '"\\n"',
        "x" * 300,
    ),
)


def mutated(text, rng):
    for _ in range(rng.choice((1, 1, 2))):
        spans = [
            match.span() for match in re.finditer(rng.choice((r"[\w.+-]+", r"\[.*?\]|\{.*?\}", r".*\n", r".")), text)
        ]
        (start, end), (other, other_end) = rng.choice(spans), rng.choice(spans)
        new = rng.choice((rng.choice(PIECES), rng.choice(PIECES), text[other:other_end]))
        text = text[:start] + new + text[rng.choice((start, end, end)) :]
    return text


@pytest.mark.parametrize("file", ["ascend.yaml", "chips/mine.yaml"])
@pytest.mark.slow
def test_a_mutated_file_builds_a_plan_or_gives_our_error(plan, file):
    shipped = [(CHECKOUT / "toolchains" / name).read_text() for name in ("c220.yaml", "cce.yaml")]
    chip = shipped[0] + shipped[1][shipped[1].index("probed:") :] + "settings: {opt_level: 3}\nambiguous: {x: [a2]}\n"
    chip = chip.replace("commands:\n", shipped[1][shipped[1].index("commands:") : shipped[1].index("\noptions:")])
    files = {"ascend.yaml": GOOD + "toolchains: [chips]\n", "chips/mine.yaml": chip}
    assert plan(files, soc="")
    rng = random.Random(1)
    outcomes = set()
    for _ in range(150):
        text = mutated(files[file], rng)
        try:
            plan({file: text}, soc="")
            outcomes.add("planned")
        except AscendError:
            outcomes.add("refused")
        except Exception as error:
            pytest.fail(f"{error!r} for:\n{text}")
    assert outcomes == {"planned", "refused"}
