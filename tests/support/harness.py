"""A project in a temporary folder, and real scons run on it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
HEADER = 'import scons_ascend\nenv = Environment(tools=["ascend"], toolpath=[scons_ascend.TOOLPATH])\n'
SCONSTRUCT = HEADER + 'env.AscendProject("ascend.yaml")\n'
A2 = "build/ascend910b1/release"
HOST = "build/host/release"


def kernel_source(name, body="x[0] = 1;", before=""):
    entry = f'extern "C" __global__ __aicore__ void {name}(GM_ADDR x) {{ {body} }}'
    return f'#include "kernel_operator.h"\n{before}\n{entry}\n'


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def without_privileges():
    """The words that make a command obey the permissions of files, as root does not."""
    if os.getuid() != 0:
        return []
    return [need("setpriv"), "--bounding-set=-dac_override,-dac_read_search,-fowner"]


class Run:
    def __init__(self, done, result_file):
        self.status, self.out, self.err = done.returncode, done.stdout, done.stderr
        self.text = self.out + self.err
        #: The result that the build left, or None if the command was no build.
        self.result = json.loads(result_file.read_text()) if result_file.exists() else None

    @property
    def steps(self):
        """Such as "compile add (vec) add.cpp", with " for a SoC" where several are built, and " (from cache)"."""
        return [self._describe(step) for step in self.result["steps"]]

    def _describe(self, step):
        text = f"{step['kind']} {step['label']}"
        if len(self.result["configurations"]) > 1 and step["kind"] != "link":
            text += f" for {step['soc']}"
        if step["outcome"] == "from cache":
            text += " (from cache)"
        return text

    def ran(self, kind):
        """The steps of a kind that were executed, not taken from the cache, sorted and without the kind."""
        return sorted(s.split(" ", 1)[1] for s in self.steps if s.startswith(f"{kind} ") and "(from cache)" not in s)

    @property
    def compiled(self):
        """Such as ["add (vec)", "mm (cube)"]."""
        return [step[: step.index(")") + 1] for step in self.ran("compile")]

    @property
    def linked(self):
        return [os.path.basename(path) for path in self.ran("link")]

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, root, environment):
        self.root = Path(root)
        self.environment = dict(environment)
        self.environment["PYTHONPATH"] = os.pathsep.join(
            dict.fromkeys(filter(None, (str(CHECKOUT / "site_scons"), *environment.get("PYTHONPATH", "").split(":"))))
        )
        if not (self.root / "SConstruct").exists():
            self.write("SConstruct", SCONSTRUCT)

    def __truediv__(self, path):
        return self.root / path

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return file

    def replace(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new))

    def manifest(self, text):
        self.write("ascend.yaml", text)

    def sconstruct(self, text):
        self.write("SConstruct", HEADER + textwrap.dedent(text).lstrip("\n"))

    def kernels(self, **types):
        """Write a manifest with one small kernel of each name and type."""
        for name in types:
            self.write(f"{name}.cpp", kernel_source(name))
        self.manifest("kernels:\n" + "".join(f"  {n}: {{sources: {n}.cpp, type: {t}}}\n" for n, t in types.items()))

    def copy_samples(self):
        shutil.copytree(CHECKOUT / "kernels", self.root / "kernels")
        shutil.copy(CHECKOUT / "ascend.yaml", self.root)

    def use_copy_of_package(self):
        """Build with a copy of scons-ascend from now on, and return its folder, so that a test can edit it."""
        top = self.root.parent / "checkout"
        shutil.copytree(CHECKOUT / "site_scons", top / "site_scons")
        shutil.copytree(CHECKOUT / "toolchains", top / "toolchains")
        self.environment["PYTHONPATH"] = f"{top / 'site_scons'}:{self.environment['PYTHONPATH']}"
        return top / "site_scons/scons_ascend"

    def command(self, *argv, fails=False, cwd=".", stdin="", **variables):
        """Run a program. ``fails=None`` allows either outcome, and a variable that is None is unset."""
        with tempfile.TemporaryDirectory() as folder:
            result_file = Path(folder, "result.json")
            variables = {**self.environment, **variables}
            if variables.get("SCONS_ASCEND_RESULT_FILE", "") is not None:
                variables["SCONS_ASCEND_RESULT_FILE"] = result_file
            done = subprocess.run(
                list(map(str, argv)),
                cwd=self.root / cwd,
                env={name: str(value) for name, value in variables.items() if value is not None},
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=600,
            )
            run = Run(done, result_file)
        assert not re.search(r'Traceback|^  File ".*scons_ascend', run.text, re.MULTILINE), run.text
        assert fails is None or (run.status != 0) == fails, run.text
        return run

    def start(self, *argv):
        """Start a program that leads a session of its own. All that it prints is in its ``stdout``."""
        return subprocess.Popen(
            argv,
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def scons(self, *words, **options):
        return self.command(sys.executable, "-m", "SCons", "-Q", *words, **options)

    def cli(self, *words, **options):
        return self.command(sys.executable, "-m", "scons_ascend.cli.main", *words, **options)

    def description(self, name, out=A2):
        return json.loads((self.root / out / "kernels" / f"{name}.json").read_text())

    def outputs(self, build_dir="build"):
        """The content of every public output, by path within the build folder."""
        top = self.root / build_dir
        files = (file for part in ("kernels", "lib", "bin", "include") for file in top.glob(f"*/*/{part}/**/*"))
        return {str(file.relative_to(top)): file.read_bytes() for file in files if file.is_file()}
