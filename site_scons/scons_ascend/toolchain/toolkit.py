"""Finding a CANN toolkit and its parts. Its path does not tell its version, so its files are read."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import FileTracker

_VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_INSTALL_PATH")
_USER_FOLDERS = ("~/Ascend/cann", "~/Ascend/ascend-toolkit/latest")
_SYSTEM_FOLDERS = (
    "/usr/local/Ascend/cann",
    "/usr/local/Ascend/ascend-toolkit/latest",
    "/opt/Ascend/cann",
)
#: Where the root may be inside a named folder. People often name the one that holds set_env.sh,
#: or its parent.
BELOW = ("", "latest", "cann", "ascend-toolkit/latest")
_DEVICE_COMPILERS = frozenset(("bisheng", "ccec"))

# These two origins are not variables.
_DEFAULT_FOLDER = "default folder"
_NAMED_COMPILER = "the named compiler"

#: The include path of a toolkit whose headers are in 'asc', starting from that folder.
_ASC_INCLUDE_DIRS = (
    "impl/adv_api",
    "impl/basic_api",
    "impl/c_api",
    "impl/basic_api/reg_compute",
    "impl/simt_api",
    "impl/utils",
    ".",
    "include",
    "include/adv_api",
    "include/basic_api",
    "include/aicpu_api",
    "include/c_api",
    "include/basic_api/reg_compute",
    "include/simt_api",
    "include/utils",
    "../tikcpp/tikcfw",
    "../tikcpp/tikcfw/interface",
    "../tikcpp/tikcfw/impl",
)
#: The same for an older toolkit, whose headers are in 'tikcpp/tikcfw'.
_TIKCFW_INCLUDE_DIRS = (".", "impl", "interface")
#: Where such a toolkit has the header with its version: from CANN 9.0 on, and in 8.5.
_ASC_VERSION_HEADERS = ("include/version/asc_devkit_version.h", "include/ascendc/asc_devkit_version.h")
#: The files that may state the version, in the order that they are tried, and how each states it.
VERSION_PATTERNS = {
    "{host}/ascend_toolkit_install.info": r"^version\s*=\s*(\S+)",
    "version.cfg": r"^\w*running_version\s*=\s*\[[^:\]]*:([^\]]+)\]",
    **dict.fromkeys(_ASC_VERSION_HEADERS, r'ASC_DEVKIT_VERSION_STR\s+"([^"]+)"'),
    "share/info/asc-devkit/version.info": r"^Version\s*=\s*(\S+)",
    "share/info/runtime/version.info": r"^Version\s*=\s*(\S+)",
}
#: Where the driver's libraries are, on a machine that has it.
DRIVER_FOLDERS = (
    "/usr/local/Ascend/driver/lib64/driver",
    "/usr/local/Ascend/driver/lib64/common",
    "/usr/local/Ascend/driver/lib64",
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
        """Find a program in this toolkit, by the first of its names that is there.

        PATH is never searched, because a stock ld.lld cannot link device code.
        """
        fix = ""
        for name in names:
            for folder in self._program_folders():
                path = os.path.join(folder, name)
                if tracker.is_file(path):
                    return path
                fix += f"Tried {path}\n"
        fix += "Name a complete toolkit with cann=DIR, or name the program with compiler= or linker=."
        raise AscendError(f"the toolkit at {self.root} has no {names[0]}", fix=fix)

    def _program_folders(self) -> list[str]:
        if not self.bin:
            return []
        others = [folder for folder in _bin_folders(self.root, self.host) if folder != self.bin]
        return [self.bin, *others]


class Search(NamedTuple):
    """The result of looking for a toolkit."""

    toolkit: Toolkit | None
    #: Each place that was passed over, and why.
    tried: tuple[str, ...]
    #: The variables that are set and lead to no toolkit.
    wrong: tuple[str, ...]

    def require(self, purpose: str) -> Toolkit:
        if self.toolkit:
            return self.toolkit
        advice = "Install CANN and pass cann=DIR, or build for the CPU with soc=host."
        fix = "\n".join([*self.tried, advice])
        raise AscendError(f"no CANN toolkit found, and {purpose} needs one", fix=fix)


def system_folder(path: str) -> str:
    """Return one of the system's folders, which a sysroot or a test may have elsewhere."""
    return os.environ.get("SCONS_ASCEND_SYSROOT", "").rstrip("/") + path


def candidates(explicit: str) -> list[tuple[str, str]]:
    """Return (origin, folder) in search order. A variable that is not set has an empty folder."""
    if explicit:
        return [("cann=", explicit)]
    places = []
    for variable in _VARIABLES:
        places.append((variable, os.environ.get(variable, "")))
    opp_folder = os.environ.get("ASCEND_OPP_PATH", "").rstrip("/")
    places.append(("the parent of ASCEND_OPP_PATH", os.path.dirname(opp_folder)))
    for folder in _USER_FOLDERS:
        places.append((_DEFAULT_FOLDER, os.path.expanduser(folder)))
    for folder in _SYSTEM_FOLDERS:
        places.append((_DEFAULT_FOLDER, system_folder(folder)))
    return places


def find_toolkit(places: list[tuple[str, str]], compiler: str, tracker: FileTracker) -> Search:
    """Take the first place that has a toolkit. ``compiler`` is the one that the user named, if any."""
    tried = []
    wrong = []
    toolkit = None
    for origin, folder in places:
        toolkit = _toolkit_for_place(origin, folder, compiler, tracker)
        if toolkit:
            break
        reason = f"{origin}: {_why_no_toolkit(folder)}"
        tried.append(reason)
        if folder and origin != _DEFAULT_FOLDER:
            wrong.append(reason)
    if toolkit is None and compiler and not wrong:
        # A compiler alone can still build kernels that need no headers of the toolkit.
        toolkit = _examine(os.path.dirname(compiler), _NAMED_COMPILER, tracker)
    return Search(toolkit, tuple(tried), tuple(wrong))


def _toolkit_for_place(origin: str, folder: str, compiler: str, tracker: FileTracker) -> Toolkit | None:
    if origin == _DEFAULT_FOLDER:
        # The named compiler's own toolkit goes before one that is merely in a usual place.
        return _toolkit_around(compiler, tracker) or _toolkit_inside(folder, origin, tracker)
    if not folder:
        return None
    toolkit = _toolkit_inside(folder, origin, tracker)
    if toolkit is None and compiler and os.path.isdir(folder):
        # The user named the compiler as well, so the folder does not have to hold one.
        return _examine(os.path.realpath(folder), origin, tracker)
    return toolkit


def _toolkit_inside(folder: str, origin: str, tracker: FileTracker) -> Toolkit | None:
    """Return the toolkit in a folder or just below it, if it has a device compiler."""
    for below in BELOW:
        root = os.path.join(folder, below)
        if tracker.digest(root):
            toolkit = _examine(os.path.realpath(root), origin, tracker)
            if toolkit.bin:
                return toolkit
    return None


def _toolkit_around(compiler: str, tracker: FileTracker) -> Toolkit | None:
    """Return the toolkit that a compiler is part of: the nearest folder above it with headers."""
    if not compiler:
        return None
    for path in (os.path.realpath(compiler), compiler):
        for folder in _folders_above(path):
            if _examine(folder, _NAMED_COMPILER, tracker).has_headers:
                return _examine(os.path.realpath(folder), _NAMED_COMPILER, tracker)
    return None


def _folders_above(path: str) -> Iterator[str]:
    folder = os.path.dirname(path)
    while folder not in ("/", ""):
        yield folder
        folder = os.path.dirname(folder)


def _why_no_toolkit(folder: str) -> str:
    if not folder:
        return "not set"
    if not os.path.isdir(folder):
        return f"{folder} does not exist"
    return f"{folder} has no bisheng or ccec in */ccec_compiler/bin or bin"


def header_roots(root: str, host: str) -> list[str]:
    """Return the folders where releases keep the Ascend C headers, in search order."""
    return [
        f"{root}/{host}/asc",
        f"{root}/tools/asc",
        f"{root}/compiler/asc",
        f"{root}/ascendc_devkit/asc",
        f"{root}/compiler/tikcpp/tikcfw",
        f"{root}/{host}/tikcpp/tikcfw",
        f"{root}/tools/tikcpp/tikcfw",
    ]


def _bin_folders(root: str, host: str) -> list[str]:
    """Return the folders where releases keep the device compiler, in search order."""
    return [
        f"{root}/{host}/ccec_compiler/bin",
        f"{root}/tools/ccec_compiler/bin",
        f"{root}/compiler/ccec_compiler/bin",
        f"{root}/ascendc_devkit/ccec_compiler/bin",
        f"{root}/tools/bisheng_compiler/bin",
        f"{root}/compiler/bin",
        f"{root}/bin",
    ]


def _examine(root: str, origin: str, tracker: FileTracker) -> Toolkit:
    """Describe a folder as a toolkit. The parts that it lacks are left empty."""
    host = _host(root, tracker)
    headers = _header_root(root, host, tracker)
    if headers.endswith("/asc"):
        include_dirs: tuple[str, ...] = _ASC_INCLUDE_DIRS
        version_headers: tuple[str, ...] = _ASC_VERSION_HEADERS
    else:
        include_dirs = _TIKCFW_INCLUDE_DIRS
        version_headers = ("include/version/cann_version.h",)
    include_root = headers or f"{root}/compiler/tikcpp/tikcfw"
    forced_includes: list[str] = []
    for name in version_headers:
        if not forced_includes and tracker.is_file(f"{root}/{name}"):
            forced_includes.append(f"{root}/{name}")
    return Toolkit(
        root=root,
        origin=origin,
        version=_version(root, host, tracker),
        bin=_compiler_folder(root, host, tracker),
        host=host,
        include_dirs=tuple(os.path.normpath(f"{include_root}/{name}") for name in include_dirs),
        forced_includes=tuple(forced_includes),
        headers=headers,
    )


def _host(root: str, tracker: FileTracker) -> str:
    this_machine = f"{os.uname().machine}-linux"
    for name in (this_machine, "x86_64-linux", "aarch64-linux"):
        if name in tracker.listing(root):
            return name
    return this_machine


def _header_root(root: str, host: str, tracker: FileTracker) -> str:
    for folder in header_roots(root, host):
        if tracker.digest(folder):
            return folder
    return ""


def _compiler_folder(root: str, host: str, tracker: FileTracker) -> str:
    for folder in _bin_folders(root, host):
        if tracker.listing(folder) & _DEVICE_COMPILERS:
            return folder
    return ""


def _version(root: str, host: str, tracker: FileTracker) -> str:
    for name, pattern in VERSION_PATTERNS.items():
        content = tracker.read(f"{root}/{name.format(host=host)}") or b""
        match = re.search(pattern, content.decode(errors="replace"), re.MULTILINE)
        if match:
            return match.group(1).strip('"')
    return ""
