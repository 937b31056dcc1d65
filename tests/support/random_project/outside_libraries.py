"""Libraries from outside the project, which a program names in its flags or gets from a package."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from random_project.part import Part, slight_edit
from random_project.world import Link

VERSIONS = (1, 2, 3)
#: The folders of the library path, in its order.
FOLDERS = ("../earliest", "../earlier", "../early", "../late")


@cache
def prebuilt(name, version):
    """Return the bytes of an archive and of a shared library, whose soname has the version."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x.c").write_text(f"int {name}_value(void) {{ return {version}; }}")
        for command in (
            ["gcc", "-c", "-fPIC", "x.c"],
            ["ar", "rcD", "x.a", "x.o"],
            ["gcc", "-shared", "x.o", f"-Wl,-soname,lib{name}.so.{version}", "-o", "x.so"],
        ):
            subprocess.run(command, cwd=folder, check=True)
        return {".a": Path(folder, "x.a").read_bytes(), ".so": Path(folder, "x.so").read_bytes()}


class OutsideLibraries(Part):
    """The program is one of its own, which other edits seldom relink. The later library folder always has libext.a."""

    def start(self):
        self.files["../late/libext.a"] = prebuilt("ext", 1)[".a"]
        self.files["../late/libreal.a"] = prebuilt("real", 1)[".a"]
        # Only the linker can tell that it has read the archive behind this script.
        self.files["../late/libscript.so"] = b"GROUP(-lreal)\n"
        self.upgrade_package()
        package = {"folders": [str(self.world.top / "package")], "library_dirs": ["{root}"], "libraries": ["pkg"]}
        self.manifest["uses"] = {"pkg": package}
        self.files["outer.c"] = "int ext_value(), real_value();\nint main() { return ext_value() + real_value(); }\n"
        flags = [*(f"-L{folder}" for folder in FOLDERS), "-lext", "-lscript"]
        self.manifest["programs"]["outer"] = {"host_sources": ["outer.c"], "uses": ["pkg"], "link_flags": flags}

    @slight_edit
    def change_outside_archive(self):
        self.change(self.files, "../late/libext.a", [prebuilt("ext", version)[".a"] for version in VERSIONS])

    @slight_edit
    def change_archive_behind_script(self):
        path = self._archives_behind_script()[0]
        self.change(self.files, path, [prebuilt("real", version)[".a"] for version in VERSIONS])

    @slight_edit
    def toggle_library_found_first(self):
        path = self.random.choice(("../early/libext.a", "../early/libext.so", "../late/libext.so"))
        self.toggle(path, prebuilt("ext", self.random.choice(VERSIONS))[Path(path).suffix])

    @slight_edit
    def hide_archive_behind_script(self):
        """An archive that appears is easier to miss than one that goes, so they go only when every folder has one."""
        paths = self._archives_behind_script()
        if len(paths) == len(FOLDERS):
            for path in paths[:-1]:
                del self.files[path]
            return
        new_path = f"{FOLDERS[-len(paths) - 1]}/libreal.a"
        self.files[new_path] = self.files[paths[0]]
        self.change_archive_behind_script()

    @slight_edit
    def upgrade_package(self):
        self.change(self.files, "../package/libpkg.so", [Link(f"libpkg.so.{version}") for version in VERSIONS])
        for version in VERSIONS:
            self.files[f"../package/libpkg.so.{version}"] = prebuilt("pkg", version)[".so"]

    def _archives_behind_script(self):
        paths = [f"{folder}/libreal.a" for folder in FOLDERS]
        return [path for path in paths if path in self.files]
