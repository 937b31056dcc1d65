"""The ``name=value`` words of a command line."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from scons_ascend.errors import AscendError, suggest

#: For each variable: what to write after the '=', and what it means.
HELP = {
    "soc": ("a2,a5", "SoC names or aliases; host is the CPU (default: SOC_VERSION, the manifest, npu-smi)"),
    "cann": ("DIR", "toolkit root (default: ASCEND_HOME_PATH, then the usual folders)"),
    "profile": ("release", "or debug, print, sanitize, or one that the manifest defines"),
    "run_mode": ("npu", "or sim, cpu: what libraries and programs run on"),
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
TOKEN_VARIABLE = "SCONS_ASCEND_REMOTE_TOKEN"
_COUNTS = ("remote_jobs", "remote_timeout")
_CHOICES = {
    "run_mode": ("npu", "sim", "cpu"),
    "cache": ("enable", "disable", "force"),
    "core": ("vec", "cube"),
    "nodes": ("stale", "all"),
    "remote_mode": ("execute", "cache", "read-only"),
}
_SWITCHES = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_FROM_ENVIRONMENT = {
    "soc": "SOC_VERSION",
    "cache_dir": "SCONS_ASCEND_CACHE_DIR",
    "cache_size": "SCONS_ASCEND_CACHE_SIZE",
    "compiler": "PYASC_COMPILER",
    "linker": "PYASC_LINKER",
    "cxx": "CXX",
    "nodes": "SCONS_ASCEND_NODES",
    "remote": "SCONS_ASCEND_REMOTE",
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


def read_variables(words: Mapping[str, str], root: str, defaults: Mapping[str, str]) -> Variables:
    """Take each variable from the words, else the environment, else ``defaults``. Paths start from ``root``."""
    texts = dict(defaults)
    if mode := os.environ.get("ACL_OP_COMPILER_CACHE_MODE"):
        # ACL reads any other value as 'enable'.
        texts.setdefault("cache", mode if mode in _CHOICES["cache"] else "enable")
    if folder := os.environ.get("ACL_OP_COMPILER_CACHE_DIR"):
        texts.setdefault("cache_dir", os.path.join(folder, "scons-ascend"))
    texts.update({name: os.environ[source] for name, source in _FROM_ENVIRONMENT.items() if os.environ.get(source)})
    texts.update({name: text for name, text in words.items() if name in HELP and text})
    variables = Variables(**{name: _convert(name, text.strip(), root) for name, text in texts.items()})  # type: ignore[arg-type]
    return variables._replace(build_dir=os.path.join(root, variables.build_dir))


@cache
def take_token() -> str:
    """Return the server's token. It leaves the environment, so that no child process inherits it."""
    return os.environ.pop(TOKEN_VARIABLE, "").strip()


def near_misses(words: Mapping[str, str]) -> dict[str, str]:
    """Find the words that look like a mistyped variable. Others may be the project's own."""
    if not (unknown := [word for word in words if word not in HELP]):
        return {}
    import difflib

    return {word: near[0] for word in unknown if (near := difflib.get_close_matches(word.lower(), HELP, 1, 0.84))}


def _convert(name: str, text: str, root: str) -> object:
    if name not in HELP:
        raise AscendError(f"the tool has no option '{name}'", fix=suggest(name, HELP))
    default = Variables._field_defaults[name]
    if name in _CHOICES or isinstance(default, bool):
        choices: Mapping[str, object] = {choice: choice for choice in _CHOICES.get(name, ())} or _SWITCHES
        if text.lower() not in choices:
            raise AscendError(f"{name}={text} is not understood", fix=suggest(text, choices))
        return choices[text.lower()]
    if name in _COUNTS:
        if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
            raise AscendError(f"{name}={text} is not a whole number from 1 to 999999", fix=f"Write it like {default}.")
        return int(text)
    if isinstance(default, int):
        match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", text.lower())
        if not match:
            raise AscendError(f"{name}={text} is not a size", fix="Write it like 500M or 8G.")
        return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))
    if HELP[name][0] == "DIR" or name in ("build_dir", "remote_ca"):
        return os.path.normpath(os.path.join(root, os.path.expanduser(text)))
    return text
