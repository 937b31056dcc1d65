"""The build that a Python back end starts. The hooks for Hatchling and for setuptools both do their work here."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.manifest.variables import FULL_PREFIX
from scons_ascend.packaging import wheel_files
from scons_ascend.packaging.delivery import Delivery, Destination

_KEYS = ("package", "arguments")
_ARGUMENTS_VARIABLE = "SCONS_ASCEND_ARGUMENTS"
#: pip passes over a platform that it does not know, and PyPI refuses it. So the wheel cannot be published.
_FALLBACK_PLATFORM = "cpu_fallback"


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the back end's process with our message, and with no traceback."""
    try:
        yield
    except AscendError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(str(AscendError(f"cannot use {error.filename}: {error.strerror}")))


class PackageBuild:
    def __init__(self, root: Path, table_name: str, table: object, other_keys: Iterable[str] = ()) -> None:
        """``table`` is the one in pyproject.toml. ``other_keys`` are those that the back end reads from it itself."""
        self._root = root
        self._table_name = table_name
        if not isinstance(table, Mapping):
            raise self._error(f"'{table_name}' is no table", f'Write [{table_name}], and package = "name" below it.')
        for key in table:
            if key not in (*_KEYS, *other_keys):
                raise self._error(f"unknown key '{key}' under [{table_name}]", suggest(key, _KEYS))
        #: The Python package that gets the files, with slashes for its dots.
        self.package = str(table.get("package", "")).replace(".", "/")
        if not self.package:
            raise self._error(
                "no Python package to put the built files in", f'Add package = "name" under [{table_name}].'
            )
        self._arguments = self._read_arguments(table.get("arguments", []))
        self._staging: tempfile.TemporaryDirectory[str] | None = None
        #: The files for the package. It is empty until ``run`` has been called.
        self.delivery = Delivery()
        self._is_fallback = False

    def source_package(self, known_folder: str = "") -> Destination:
        """Find the package in the project. The back end may know its folder."""
        for folder in (known_folder or self.package, f"src/{self.package}"):
            if (self._root / folder).is_dir():
                return wheel_files.source_package(self._root / folder)
        message = f"the Python package '{self.package}' has no folder, here or in src"
        raise self._error(
            message, f"Create {self.package}/__init__.py, or correct 'package' under [{self._table_name}]."
        )

    def run(self) -> None:
        """Run 'scons install' into a folder that lasts until ``clean_up``, and end the process if that fails."""
        self._staging = tempfile.TemporaryDirectory(prefix="scons-ascend-")
        prefix = Path(self._staging.name)
        # A plain prefix= may be a variable of the project's own.
        command = [sys.executable, "-m", "SCons", "-Q", "install", *self._arguments, f"{FULL_PREFIX}prefix={prefix}"]
        status = subprocess.run(command, cwd=self._root).returncode
        if status != 0:
            sys.exit(status)
        self.delivery = wheel_files.package_files(prefix)
        self._is_fallback = any(build["is_fallback"] for build in wheel_files.installed_builds(prefix))

    def clean_up(self) -> None:
        if self._staging:
            self._staging.cleanup()

    def install_in_place(self, sources: Destination) -> None:
        """Copy the files into the source package, for an editable install."""
        sources.update(self.delivery, earlier_names=list(sources.written))

    def refuse_to_hide_sources(self, sources: Destination) -> None:
        """In a wheel, a built file would silently take the place of a source with its name."""
        sources.refuse_others_files(sources.outdated(self.delivery), stale=set(sources.written))

    def platform_tag(self, usual: str) -> str:
        """Return the last part of the wheel's file name."""
        if self._is_fallback:
            return f"{_FALLBACK_PLATFORM}.{usual}"
        return usual

    def _read_arguments(self, listed: object) -> list[str]:
        if not isinstance(listed, list):
            raise self._error(f"'arguments' under [{self._table_name}] is no list", 'Write it like ["soc=a2,a3"].')
        try:
            return [*map(str, listed), *shlex.split(os.environ.get(_ARGUMENTS_VARIABLE, ""))]
        except ValueError as error:
            raise AscendError(f"{_ARGUMENTS_VARIABLE} cannot be split: {error}", fix="Correct its quotes.") from None

    def _error(self, message: str, fix: str) -> AscendError:
        return AscendError(message, Position("pyproject.toml"), fix)


def editable_files(sources: Destination) -> list[str]:
    """Name what an editable install has put into the source package. It stays out of wheels and sdists."""
    return [wheel_files.EDITABLE_LISTING, *filter(sources.is_ours, sources.written)]
