"""The ``name=value`` words of a command line."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, suggest

#: For each variable: what to write after the '=', and what it means.
HELP = {
    "soc": ("a2,a5", "SoC names or aliases; host is the CPU (default: SOC_VERSION, the manifest, npu-smi)"),
    "cann": ("DIR", "toolkit root (default: ASCEND_HOME_PATH, then the usual folders)"),
    "profile": ("release", "or debug, print, sanitize, or one that the manifest defines"),
    "run_mode": ("npu", "or sim, cpu: what libraries and programs run on; or emu: everything on the CPU"),
    "build_dir": ("build", "output root"),
    "cache": ("enable", "or disable, or force (compile anew and store)"),
    "cache_dir": ("DIR", "cache folder (default: SCONS_ASCEND_CACHE_DIR, then your cache folder)"),
    "cache_size": ("5G", "size that the cache is pruned to (default: SCONS_ASCEND_CACHE_SIZE, then 5G)"),
    "explain": ("1", "say why each step runs"),
    "verbose": ("1", "show full commands"),
    "intermediates": ("1", "keep each pass's preprocessed source beside its object"),
    "core": ("vec", "or cube: the editor's view of mixed kernels"),
    "variant": ("fp16", "the editor's view of kernels with variants: values or full names (default: the first)"),
    "prefix": ("DIR", "where 'install' copies to (default: install in the build folder)"),
    "compiler": ("FILE", "device compiler (default: PYASC_COMPILER, then the toolkit's)"),
    "linker": ("FILE", "device linker (default: PYASC_LINKER, then the toolkit's)"),
    "cxx": ("FILE", "host C++ compiler (default: CXX, then g++, then clang++)"),
    "memory": ("8G", "memory that running steps may add up to (default: the container's or the machine's)"),
    "paper": ("1", "have 'plan' work from the declarations alone: it needs no toolkit and runs nothing"),
    "plan_file": ("FILE", "where 'plan' writes to (default: plan.json in the build folder)"),
    "result_file": ("FILE", "where the build's result goes (default: .state/result.json in the build folder)"),
    "run_file": ("FILE", "write there how to run the one target that is named"),
    "nodes": ("stale", "or all: give SCons a node for every step, even when it is up to date"),
    "remote": ("URL", "Remote Execution API server, grpc:// or grpcs:// (default: SCONS_ASCEND_REMOTE)"),
    "remote_mode": ("execute", "or cache (compile here and share the results), or read-only"),
    "remote_instance": ("NAME", "the server's instance"),
    "remote_platform": ("A=1,B=2", "properties that choose the workers"),
    "remote_cann": ("PATH", "toolkit root on the workers (default: the same as here)"),
    "remote_jobs": ("16", "compiles to have on the server at once"),
    "remote_timeout": ("600", "seconds to wait for one remote compile, with its time in the queue"),
    "remote_ca": ("FILE", "certificates to trust for grpcs://"),
}
#: With this in front, a variable is ours in every project, whichever prefix its SConstruct gives the tool.
FULL_PREFIX = "ascend."
#: The vendor's name for soc. It works in the environment and, as in CMake, on the command line.
SOC_VERSION = "SOC_VERSION"
TOKEN_VARIABLE = "SCONS_ASCEND_REMOTE_TOKEN"

_SWITCHES = ("explain", "verbose", "intermediates", "paper")
_COUNTS = ("remote_jobs", "remote_timeout")
_SIZES = ("cache_size", "memory")
_PATHS = ("cann", "build_dir", "cache_dir", "prefix", "remote_ca", "result_file", "run_file")
_CHOICES = {
    "run_mode": ("npu", "sim", "cpu", "emu"),
    "cache": ("enable", "disable", "force"),
    "core": ("vec", "cube"),
    "nodes": ("stale", "all"),
    "remote_mode": ("execute", "cache", "read-only"),
}
ON_WORDS = ("1", "true", "yes", "on")
OFF_WORDS = ("0", "false", "no", "off")
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
FROM_ENVIRONMENT = {
    "soc": SOC_VERSION,
    "cache_dir": "SCONS_ASCEND_CACHE_DIR",
    "cache_size": "SCONS_ASCEND_CACHE_SIZE",
    "compiler": "PYASC_COMPILER",
    "linker": "PYASC_LINKER",
    "cxx": "CXX",
    "nodes": "SCONS_ASCEND_NODES",
    "remote": "SCONS_ASCEND_REMOTE",
    "result_file": "SCONS_ASCEND_RESULT_FILE",
}


class Variables(NamedTuple):
    soc: str = ""
    cann: str = ""
    profile: str = "release"
    run_mode: str = "npu"
    build_dir: str = "build"
    cache: str = "enable"
    cache_dir: str = ""
    cache_size: int = 5 << 30
    explain: bool = False
    verbose: bool = False
    intermediates: bool = False
    core: str = "vec"
    variant: str = ""
    prefix: str = ""
    compiler: str = ""
    linker: str = ""
    cxx: str = ""
    memory: int = 0
    paper: bool = False
    plan_file: str = ""
    result_file: str = ""
    run_file: str = ""
    nodes: str = "stale"
    remote: str = ""
    remote_mode: str = "execute"
    remote_instance: str = ""
    remote_platform: str = ""
    remote_cann: str = ""
    remote_jobs: int = 16
    remote_timeout: int = 600
    remote_ca: str = ""

    def cache_folder(self) -> str:
        if self.cache_dir:
            return self.cache_dir
        import platformdirs

        return platformdirs.user_cache_dir("scons-ascend")


def words_for_the_tool(words: Mapping[str, str], prefix: str = "") -> dict[str, str]:
    """Return the words that have the tool's prefix or the full one, without it. The rest are the project's own."""
    ours = {}
    for start in (prefix, FULL_PREFIX):
        if words.get(start + SOC_VERSION):
            ours["soc"] = words[start + SOC_VERSION]
        for name, text in words.items():
            if name.startswith(start) and name != start + SOC_VERSION:
                ours[name.removeprefix(start)] = text
    return {name: text for name, text in ours.items() if not name.startswith(FULL_PREFIX)}


def read_variables(words: Mapping[str, str], root: str, defaults: Mapping[str, str]) -> Variables:
    """Take each variable from the words, else the environment, else ``defaults``. Paths start from ``root``."""
    texts = {**_acl_defaults(), **defaults}
    for name, environment_variable in FROM_ENVIRONMENT.items():
        if os.environ.get(environment_variable):
            texts[name] = os.environ[environment_variable]
    for name, text in words_for_the_tool(words).items():
        if name in HELP and text:
            texts[name] = text
    variables = Variables(**{name: _value_of(name, text.strip(), root) for name, text in texts.items()})
    return variables._replace(build_dir=os.path.join(root, variables.build_dir))


@cache
def take_token() -> str:
    """Return the server's token. It leaves the environment, so that no child process inherits it."""
    return os.environ.pop(TOKEN_VARIABLE, "").strip()


def _acl_defaults() -> dict[str, str]:
    """Follow the variables that steer the vendor's own compile cache."""
    texts = {}
    if mode := os.environ.get("ACL_OP_COMPILER_CACHE_MODE"):
        # ACL reads any other value as 'enable'.
        texts["cache"] = mode if mode in _CHOICES["cache"] else "enable"
    if folder := os.environ.get("ACL_OP_COMPILER_CACHE_DIR"):
        texts["cache_dir"] = os.path.join(folder, "scons-ascend")
    return texts


def _value_of(name: str, text: str, root: str) -> Any:
    if name not in HELP:
        raise AscendError(f"the tool has no option '{name}'", fix=suggest(name, [*HELP, "variable_prefix"]))
    if name in _CHOICES:
        return _choice(name, text, _CHOICES[name])
    if name in _SWITCHES:
        return _choice(name, text, (*ON_WORDS, *OFF_WORDS)) in ON_WORDS
    if name in _COUNTS:
        return _count(name, text)
    if name in _SIZES:
        return _size(name, text)
    if name in _PATHS:
        return os.path.normpath(os.path.join(root, os.path.expanduser(text)))
    return text


def _choice(name: str, text: str, choices: tuple[str, ...]) -> str:
    if text.lower() not in choices:
        raise _refusal(name, text, "understood", suggest(text, choices))
    return text.lower()


def _count(name: str, text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        example, _ = HELP[name]
        raise _refusal(name, text, "a whole number from 1 to 999999", f"Write it like {example}.")
    return int(text)


def _size(name: str, text: str) -> int:
    match = re.fullmatch(r"(?P<number>\d{1,18}(?:\.\d+)?)\s*(?P<unit>[kmgt]?)(?:i?b)?", text.lower())
    if not match:
        raise _refusal(name, text, "a size", "Write it like 500M or 8G.")
    return int(float(match["number"]) * _UNITS[match["unit"]])


def _refusal(name: str, text: str, expected: str, fix: str) -> AscendError:
    way_out = f"If {name}= is your project's own variable, give the tool the option variable_prefix."
    return AscendError(f"{name}={text} is not {expected}", fix=f"{fix}\n{way_out}")
