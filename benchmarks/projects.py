"""Generating a toolkit and a project, and the build files of each tool for it."""

import json
import os
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLKIT_HEADERS = 800
PROJECT_HEADERS = [f"common/part{n}.h" for n in range(4)]
SCONSTRUCT = """\
import scons_ascend
env = Environment(tools=["ascend"], toolpath=[scons_ascend.TOOLPATH])
env.AscendProject("ascend.yaml")
"""
PLAIN_SCONSTRUCT = """\
import json, os
env = Environment(tools=[], ENV=os.environ)
env["SPAWN"] = lambda sh, escape, program, argv, variables: os.spawnve(os.P_WAIT, argv[0], argv, variables)
images = []
for output, inputs, depfile, argv in json.load(open("steps.json")):
    node = env.Command(output, inputs, [argv], source_scanner=Scanner(lambda *_: []))
    if depfile:
        env.ParseDepends(depfile)
    else:
        images += node
Default(Alias("all", images))
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_toolkit(root):
    """A CANN 8 layout whose kernel_operator.h includes 800 headers of 2 MB in all."""
    top = root / "compiler/tikcpp/tikcfw"
    names = [f"{('impl', 'interface')[n % 2]}/header{n}.h" for n in range(TOOLKIT_HEADERS - 1)]
    for n, name in enumerate(names):
        write(
            top / name,
            "#pragma once\n" + "".join(f"inline int f{n}_{i}(int x) {{ return x + {i}; }}\n" for i in range(60)),
        )
    write(top / "kernel_operator.h", "".join(f'#include "{os.path.basename(name)}"\n' for name in names))
    tools = root / "compiler/ccec_compiler/bin"
    headers = [top / "kernel_operator.h", *(top / name for name in names), *PROJECT_HEADERS]
    write(tools / "bisheng.headers", " \\\n ".join(map(str, headers)))
    for name in ("bisheng", "ld.lld"):
        subprocess.run(["gcc", "-O1", "-static", HERE / "tool.c", "-o", tools / name], check=True)


def source_of(name, milliseconds=0, edit=0):
    includes = "".join(f'#include "{os.path.basename(header)}"\n' for header in PROJECT_HEADERS)
    entry = f'extern "C" __global__ __aicore__ void {name}(GM_ADDR x) {{ x[0] = {edit}; }}\n'
    return f'// sleep {milliseconds}\n#include "kernel_operator.h"\n{includes}{entry}'


def make_project(root, durations):
    """One kernel for each duration, in milliseconds, with a folder and a manifest each. Every other one is mixed."""
    for header in PROJECT_HEADERS:
        write(root / header, f"// {header}\n")
    for n, milliseconds in enumerate(durations):
        write(root / f"kernels/k{n}/k{n}.cpp", source_of(f"k{n}", milliseconds))
        kind = "mix_aic_1_2" if n % 2 else "aiv_only"
        write(root / f"kernels/k{n}/kernel.yaml", f"kernels:\n  k{n}:\n    sources: k{n}.cpp\n    type: {kind}\n")
    write(root / "ascend.yaml", "socs: [a2]\nmanifests: [kernels/*/kernel.yaml]\ndefaults: {include_dirs: [common]}\n")
    write(root / "SConstruct", SCONSTRUCT)


def steps_of(root, dry_run):
    """Take (output, inputs, depfile, argv) from 'scons -n verbose=1', so that every tool runs our very commands."""
    steps = []
    for line in dry_run.splitlines():
        if line.startswith("/"):
            argv = [word.replace(f"{root}/build/ascend910b1/release/", "out/") for word in shlex.split(line)]
            output = argv[argv.index("-o") + 1]
            inputs = [word for word in argv if word.endswith((".cpp", ".o")) and word != output]
            steps.append((output, inputs, argv[argv.index("-MF") + 1] if "-MF" in argv else None, argv))
    return steps


def write_ninja(root, steps, launcher=()):
    """As one would write it by hand: a rule for each kind of pass, and a short line for each file."""
    rules, edges = {}, []
    for output, inputs, depfile, argv in steps:
        words = shlex.join([word for word in argv if word not in inputs[1:]])
        words = words.replace(output, "$out").replace(inputs[0], "$in")
        if launcher and depfile:
            # ccache passes over an -x language that it does not know, so the vendor's build spells it this way too.
            words = f"{shlex.join(launcher)} {words.replace('-x cce', '--cce-aicore-lang')}"
        rule = rules.setdefault(words + ("\n  depfile = $out.d\n  deps = gcc" if depfile else ""), f"r{len(rules)}")
        edges.append(f"build {output}: {rule} {' '.join(inputs)}\n")
    write(
        root / "build.ninja",
        "".join(f"rule {name}\n  command = {text}\n" for text, name in rules.items()) + "".join(edges),
    )


def write_cmake(root, steps):
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(kernels NONE)"]
    for output, inputs, depfile, argv in steps:
        (root / output).parent.mkdir(parents=True, exist_ok=True)
        depends = " ".join(f"{root}/{path}" for path in inputs) + (f" DEPFILE {root}/{depfile}" if depfile else "")
        lines.append(f"add_custom_command(OUTPUT {root}/{output} COMMAND {' '.join(argv)} DEPENDS {depends} VERBATIM)")
    images = " ".join(f"{root}/{output}" for output, _, depfile, _ in steps if not depfile)
    write(root / "CMakeLists.txt", "\n".join([*lines, f"add_custom_target(kernels ALL DEPENDS {images})\n"]))


def write_plain_scons(root, steps):
    write(root / "steps.json", json.dumps(steps))
    write(root / "SConstruct", PLAIN_SCONSTRUCT)
