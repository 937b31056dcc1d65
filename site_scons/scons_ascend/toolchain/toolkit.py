"""Finding a CANN toolkit and the pieces in it. Its path says nothing of its version, so files are probed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import FileTracker

_VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH")
_USER_FOLDERS = ("~/Ascend/cann", "~/Ascend/ascend-toolkit/latest")
_SYSTEM_FOLDERS = ("/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest", "/opt/Ascend/cann")
_DEFAULT = "default folder"
#: Where the root may be within a named folder. People often name the one that holds set_env.sh, or its parent.
BELOW = ("", "latest", "cann", "ascend-toolkit/latest")
_ASC_FOLDERS = (
    *(f"impl/{part}" for part in ("adv_api", "basic_api", "c_api", "basic_api/reg_compute", "simt_api", "utils")),
    *(".", "include"),
    *(f"include/{part}" for part in ("adv_api", "basic_api", "aicpu_api", "c_api", "basic_api/reg_compute")),
    *("include/simt_api", "include/utils"),
    *("../tikcpp/tikcfw", "../tikcpp/tikcfw/interface", "../tikcpp/tikcfw/impl"),
)
_VERSION_FILES = (
    ("{host}/ascend_toolkit_install.info", r"^version\s*=\s*(\S+)"),
    ("version.cfg", r"^\w*running_version\s*=\s*\[[^:\]]*:([^\]]+)\]"),
    ("include/version/asc_devkit_version.h", r'ASC_DEVKIT_VERSION_STR\s+"([^"]+)"'),
    ("share/info/asc-devkit/version.info", r"^Version\s*=\s*(\S+)"),
    ("share/info/runtime/version.info", r"^Version\s*=\s*(\S+)"),
)


class Toolkit(NamedTuple):
    root: str
    #: The variable or default folder that led to it.
    origin: str
    #: Empty if no file states it.
    version: str
    #: The folder of the device compiler, or empty if the compiler is an explicit one from elsewhere.
    bin: str
    #: x86_64-linux or aarch64-linux.
    host: str
    include_dirs: tuple[str, ...]
    forced_includes: tuple[str, ...]
    #: The top folder of the Ascend C headers, or empty.
    headers: str

    @property
    def has_headers(self) -> bool:
        return bool(self.headers)

    def program(self, names: tuple[str, ...], tracker: FileTracker) -> str:
        """Find a program inside this toolkit. PATH is never searched: a stock ld.lld cannot link device code."""
        folders = dict.fromkeys((self.bin, *_bin_folders(self.root, self.host)) if self.bin else ())
        tried = [os.path.join(folder, name) for name in names for folder in folders]
        for path in tried:
            if tracker.is_file(path):
                return path
        fix = "".join(f"Tried {path}\n" for path in tried)
        fix += "Name a whole toolkit with cann=DIR, or the program with compiler= or linker=."
        raise AscendError(f"the toolkit at {self.root} has no {names[0]}", fix=fix)


class Search(NamedTuple):
    toolkit: Toolkit | None
    #: Each place that was passed over, and why.
    tried: tuple[str, ...]
    #: The variables that are set and lead to no toolkit.
    wrong: tuple[str, ...]

    def require(self, purpose: str) -> Toolkit:
        if self.toolkit:
            return self.toolkit
        fix = "".join(f"{line}\n" for line in self.tried)
        fix += "Install CANN and pass cann=DIR, or build for the CPU with soc=host."
        raise AscendError(f"no CANN toolkit found, and {purpose} needs one", fix=fix)


def system_folder(path: str) -> str:
    """Return one of the system's folders, which a sysroot or a test may have elsewhere."""
    return os.environ.get("SCONS_ASCEND_SYSROOT", "").rstrip("/") + path


def candidates(explicit: str) -> list[tuple[str, str]]:
    """Return (origin, folder) in search order. A variable that is not set has an empty folder."""
    if explicit:
        return [("cann=", explicit)]
    opp = os.environ.get("ASCEND_OPP_PATH", "").rstrip("/")
    return [
        *((name, os.environ.get(name, "")) for name in _VARIABLES),
        ("the parent of ASCEND_OPP_PATH", os.path.dirname(opp)),
        *((_DEFAULT, os.path.expanduser(folder)) for folder in _USER_FOLDERS),
        *((_DEFAULT, system_folder(folder)) for folder in _SYSTEM_FOLDERS),
    ]


def find_toolkit(places: list[tuple[str, str]], compiler: str, tracker: FileTracker) -> Search:
    """Take the first place that has a device compiler. With an explicit ``compiler``, any named folder will do."""
    tried: list[str] = []
    wrong: list[str] = []
    # A named compiler's own toolkit goes before one that merely stands in a usual place.
    above = (path for start in (os.path.realpath(compiler), compiler) for path in _ancestors(start)) if compiler else ()
    own = next((path for path in above if _examine(path, "", tracker).has_headers), "")
    for origin, folder in places:
        if origin == _DEFAULT and own:
            return Search(_examine(os.path.realpath(own), "the named compiler", tracker), tuple(tried), tuple(wrong))
        if not folder:
            tried.append(f"{origin}: not set")
            continue
        for below in BELOW:
            root = os.path.join(folder, below)
            if tracker.digest(root) and (toolkit := _examine(os.path.realpath(root), origin, tracker)).bin:
                return Search(toolkit, tuple(tried), tuple(wrong))
        if compiler and origin != _DEFAULT and os.path.isdir(folder):
            return Search(_examine(os.path.realpath(folder), origin, tracker), tuple(tried), tuple(wrong))
        reason = "has no bisheng or ccec in */ccec_compiler/bin or bin" if os.path.isdir(folder) else "does not exist"
        tried.append(f"{origin}: {folder} {reason}")
        wrong += [] if origin == _DEFAULT else tried[-1:]
    if compiler and not wrong:
        return Search(_examine(os.path.dirname(compiler), "the named compiler", tracker), tuple(tried), ())
    return Search(None, tuple(tried), tuple(wrong))


def header_roots(root: str, host: str) -> list[str]:
    parents = (host, "tools", "compiler", "ascendc_devkit")
    return [*(f"{root}/{p}/asc" for p in parents), *(f"{root}/{p}/tikcpp/tikcfw" for p in ("compiler", host, "tools"))]


def _ancestors(path: str) -> Iterator[str]:
    while (path := os.path.dirname(path)) not in ("/", ""):
        yield path


def _bin_folders(root: str, host: str) -> list[str]:
    folders = [f"{parent}/ccec_compiler/bin" for parent in (host, "tools", "compiler", "ascendc_devkit")]
    return [f"{root}/{folder}" for folder in (*folders, "tools/bisheng_compiler/bin", "compiler/bin", "bin")]


def _examine(root: str, origin: str, tracker: FileTracker) -> Toolkit:
    hosts = (f"{os.uname().machine}-linux", "x86_64-linux", "aarch64-linux")
    host = next((name for name in hosts if name in tracker.listing(root)), hosts[0])
    bins = [folder for folder in _bin_folders(root, host) if tracker.listing(folder) & {"bisheng", "ccec"}]
    found = [folder for folder in header_roots(root, host) if tracker.digest(folder)]
    headers = found[0] if found else f"{root}/compiler/tikcpp/tikcfw"
    is_asc = headers.endswith("/asc")
    folders = _ASC_FOLDERS if is_asc else (".", "impl", "interface")
    forced = f"{root}/include/version/{'asc_devkit_version.h' if is_asc else 'cann_version.h'}"
    return Toolkit(
        root=root,
        origin=origin,
        version=_version(root, host, tracker),
        bin=bins[0] if bins else "",
        host=host,
        include_dirs=tuple(os.path.normpath(f"{headers}/{folder}") for folder in folders),
        forced_includes=(forced,) if tracker.is_file(forced) else (),
        headers=headers if found else "",
    )


def _version(root: str, host: str, tracker: FileTracker) -> str:
    for name, pattern in _VERSION_FILES:
        text = (tracker.read(f"{root}/{name.format(host=host)}") or b"").decode(errors="replace")
        if match := re.search(pattern, text, re.MULTILINE):
            return match[1].strip('"')
    return ""
