"""Lay out a stand-in toolkit, script its faults and read back its calls."""

import json
import os
import platform
import re
import shutil
import sys
import zlib
from pathlib import Path

from . import libraries
from .operators import install as install_operator_tools

HERE = Path(__file__).parent
NATIVE = HERE.parents[1] / "site_scons/scons_ascend/native"
HEADERS = {
    "tiny": [HERE / "tiny"],
    "dialect": [HERE / "dialect"],
    "subset": [NATIVE / "cpu/include", NATIVE / "machine/include"],
}
# The CPU subset's ACL must not hide the toolkit's.
WITHOUT_ACL = shutil.ignore_patterns("acl")
VERSIONS = {"8": "8.2.RC1", "9": "9.1.0"}
PROGRAMS = ("bisheng", "ccec", "ld.lld", "llvm-ar", "llvm-objcopy", "llvm-strip")
API_FOLDERS = ("adv_api", "basic_api", "basic_api/reg_compute", "c_api", "simt_api", "utils")
RULE_KEYS = {
    *("match", "unless", "fail", "warn", "no_output", "signal", "sleep", "sleep_after"),
    *("run_before", "run_after", "allocate_mb", "machine", "drop_symbol", "no_suffix"),
}

PROGRAM = """\
#!{python} -IS
import os, sys
root = os.path.realpath(__file__)
while not os.path.isdir(root + "/.standin"):
    root = os.path.dirname(root)
    if root == "/":
        sys.exit("this program is not inside a stand-in toolkit")
sys.dont_write_bytecode = True
sys.path.insert(0, root + "/.standin")
from programs.main import main
main({tool!r}, root, {config!r})
"""

SET_ENV = """\
export ASCEND_HOME_PATH="$(cd "$(dirname "${{BASH_SOURCE[0]}}")/{root}" && pwd)"
export ASCEND_TOOLKIT_HOME="$ASCEND_HOME_PATH" ASCEND_AICPU_PATH="$ASCEND_HOME_PATH"
export ASCEND_OPP_PATH="$ASCEND_HOME_PATH/opp" TOOLCHAIN_HOME="$ASCEND_HOME_PATH/toolkit"
export PATH="$ASCEND_HOME_PATH/bin:$ASCEND_HOME_PATH/tools/ccec_compiler/bin:$PATH"
"""


class Toolkit:
    """An installed stand-in. After copying or moving one, make a new Toolkit of the new root."""

    def __init__(self, root):
        self.root = Path(root)
        folder = self.root / "compiler/ccec_compiler/bin"
        if not folder.is_dir():
            folder = self.root / "tools/ccec_compiler/bin"
        self.compiler = folder / "bisheng"
        self.linker = folder / "ld.lld"

    def calls(self):
        """Return and forget the calls that have ended, in that order.

        Each is a dict of tool, argv (with the program first), cwd, start, end, status and env.
        """
        log = self.root / "calls.jsonl"
        if not log.exists():
            return []
        lines = log.read_text().splitlines()
        log.unlink()
        return [json.loads(line) for line in lines]

    def faults(self, *rules):
        """Replace the scripted faults; with no rules, remove them.

        A rule applies when the tool's name and arguments, joined by spaces, hold every "match" string and no
        "unless" string. Its actions, in the order in which they happen:

        run_before   an argv to run
        allocate_mb  hold this much memory until the call ends
        sleep        seconds to wait before any input is read
        warn         print this
        signal       die of this signal, a number or a name such as "SIGKILL"
        fail         print this and exit 1
        no_output    exit 0 and write nothing
        no_suffix    ignore -cce-enable-mix
        drop_symbol  leave this symbol out of the output
        machine      write this e_machine
        run_after    an argv to run
        sleep_after  seconds to wait after the output is written
        """
        for rule in rules:
            if unknown := set(rule) - RULE_KEYS:
                raise ValueError(f"unknown keys in a fault rule: {sorted(unknown)}")
            for key in ("match", "unless", "run_before", "run_after"):
                if isinstance(rule.get(key), str):
                    raise ValueError("match, unless, run_before and run_after take lists")
        script = self.root / "faults.json"
        if rules:
            script.write_text(json.dumps(rules, default=os.fspath))
        else:
            script.unlink(missing_ok=True)


def install(root, layout="9", version=None, machine=None, headers="tiny", operators=False):
    """Install a toolkit of CANN 8.0 to 8.3 (layout "8") or of 8.5 and later at root.

    `machine` names the host CPU's folder. The variable STANDIN_CXX may name the compiler to wrap, such as clang++.
    `operators` adds the tools for operator packages to layout "9". The first such call takes a few seconds.
    """
    root = Path(root)
    version = version or VERSIONS[layout]
    machine = machine or platform.machine()
    host = root / f"{machine}-linux"
    for folder in ("bin", "lib64", "opp", "toolkit", f"{host.name}/devlib"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    shutil.copytree(HERE / "include", root / "include", dirs_exist_ok=True)
    _write(
        host / "ascend_toolkit_install.info",
        f"package_name=Ascend-cann-toolkit\ninnerversion=V100R001C23B000\nversion={version}\n"
        f"compatible_version=[V100R001C15],[V100R001C23]\narch={machine}\nos=linux\npath={root}\n",
    )
    libraries.install(root, host, layout)
    _link(root / "devlib", host / "devlib")
    for arch in ("dav-c220-cube", "dav-c220-vec", "dav-m200", "dav-m200-vec"):
        _write(root / f"tools/mssanitizer/lib64/libsanitizer_stub_{arch}.a", "!<arch>\n")
    if layout == "8":
        _lay_out_8(root, version, HEADERS[headers])
    else:
        _lay_out_9(root, host, version, HEADERS[headers])
    _set_release(root, version)
    toolkit = Toolkit(root)
    _install_programs(root, toolkit.compiler.parent, layout, version, machine, headers)
    if operators:
        install_operator_tools(root, host)
    return toolkit


def _set_release(root, version):
    """The headers and the ACL library know a release as one number, such as 805 for 8.5."""
    major, minor = re.match(r"(\d+)\.?(\d*)", version).groups()
    release = int(major) * 100 + int(minor or 0)
    _write(root / "lib64/libascendcl.so.release", str(release))
    for header in (root / "include/acl/acl.h", *root.rglob("kernel_operator.h")):
        text = header.read_text()
        header.write_text(text.replace("#define STANDIN_RELEASE 901", f"#define STANDIN_RELEASE {release}"))


def _lay_out_8(root, version, headers):
    (root / "compiler/ccec_compiler/bin").mkdir(parents=True)
    _link(root / "tools/ccec_compiler", root / "compiler/ccec_compiler")
    tikcfw = root / "compiler/tikcpp/tikcfw"
    _copy_headers(headers, tikcfw)
    for folder in ("impl", "interface"):
        (tikcfw / folder).mkdir(exist_ok=True)
    _write(root / "version.cfg", f"# version: 1.0\ntoolkit_running_version=[7.6.0.1.220:{version}]\n")
    _write(root / "compiler/version.info", "Version=7.6.0.1.220\n")
    # The script belongs above the root, which is only ours to write to in the vendor's own arrangement.
    if root.parent.name == "ascend-toolkit":
        _write(root.parent / "set_env.sh", SET_ENV.format(root=root.name))


def _lay_out_9(root, host, version, headers):
    programs = root / "tools/ccec_compiler"
    (programs / "bin").mkdir(parents=True)
    (programs / "lib/clang/15.0.5").mkdir(parents=True)
    _link(host / "ccec_compiler", programs)
    _link(root / "tools/bisheng_compiler", programs)
    for name in ("bisheng", "ld.lld"):
        _link(root / "bin" / name, programs / "bin" / name)
    _copy_headers(headers, host / "asc/include")
    tikcfw = host / "tikcpp/tikcfw"
    for header in (host / "asc/include").iterdir():
        _link(tikcfw / header.name, host / "asc/include" / header.name)
    _link(root / "compiler/tikcpp", host / "tikcpp")
    empty_folders = [
        host / "asc/include/aicpu_api",
        tikcfw / "impl",
        tikcfw / "interface",
        root / "pkg_inc/runtime",
        root / "pkg_inc/profiling",
    ]
    for api in API_FOLDERS:
        empty_folders += [host / "asc/impl" / api, host / "asc/include" / api]
    for folder in empty_folders:
        folder.mkdir(parents=True, exist_ok=True)
    _write(root / "include/version/asc_devkit_version.h", _version_header(version))
    for folder in ("compiler", "share/info/asc-devkit"):
        _write(root / folder / "version.info", f"Version={version}\n")
    _write(root / "set_env.sh", SET_ENV.format(root="."))


def _version_header(version):
    """A version such as 9.0.RC1 counts as 9.0.0."""
    leading_digits = re.match(r"[\d.]*", version).group().strip(".")
    numbers = [int(part) for part in leading_digits.split(".")]
    while len(numbers) < 3:
        numbers.append(0)
    major, minor, patch = numbers[:3]
    macros = {
        "VERSION_STR": f'"{version}"',
        "MAJOR": major,
        "MINOR": minor,
        "PATCH": patch,
        "VERSION_NUM": major * 10**7 + minor * 10**5 + patch * 10**3,
    }
    text = "#pragma once\n"
    for name, value in macros.items():
        text += f"#define ASC_DEVKIT_{name} {value}\n"
    return text


def _copy_headers(folders, destination):
    for folder in folders:
        shutil.copytree(folder, destination, ignore=WITHOUT_ACL, dirs_exist_ok=True)


def _install_programs(root, folder, layout, version, machine, headers):
    shutil.copytree(HERE / "programs", root / ".standin/programs", ignore=shutil.ignore_patterns("__pycache__"))
    compiler = shutil.which(os.environ.get("STANDIN_CXX", "g++")) or shutil.which("clang++")
    linker = shutil.which("ld.bfd") or shutil.which("ld")
    if not (compiler and linker):
        raise RuntimeError("the stand-in toolkit needs g++ or clang++, and binutils")
    # Between the vendor's releases only the time stamp of --version changes.
    second = zlib.crc32(version.encode()) % 86400
    stamp = f"2026-07-30T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}+08:00"
    config = {"cxx": compiler, "ld": linker, "stamp": stamp, "machine": machine, "layout": layout}
    config["headers"] = headers
    for tool in PROGRAMS:
        _write(folder / tool, PROGRAM.format(python=os.path.realpath(sys.executable), tool=tool, config=config))
        (folder / tool).chmod(0o755)


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))
