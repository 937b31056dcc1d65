"""Libraries from outside the project, which the program names in its flags or gets from a package."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from random_project.part import Part, slight_edit
from random_project.world import Link

VERSIONS = (1, 2, 3)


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
    """Of the two folders on the library path, the later always has libext.a."""

    def start(self):
        self.files["../late/libext.a"] = prebuilt("ext", 1)[".a"]
        self.files["../late/libreal.a"] = prebuilt("ext", 2)[".a"]
        self.upgrade_package()
        package = {"folders": [str(self.world.top / "package")], "library_dirs": ["{root}"], "libraries": ["pkg"]}
        self.manifest["uses"] = {"pkg": package}
        (program,) = self.manifest["programs"].values()
        program.update(uses=["pkg"], link_flags=["-L../early", "-L../late", "-Wl,-u,ext_value", "-lext"])

    @slight_edit
    def change_outside_archive(self):
        for path in ("../late/libext.a", "../late/libreal.a"):
            self.change(self.files, path, [prebuilt("ext", version)[".a"] for version in VERSIONS])

    @slight_edit
    def toggle_library_found_first(self):
        path = self.random.choice(("../early/libext.a", "../early/libext.so", "../late/libext.so"))
        self.toggle(path, prebuilt("ext", self.random.choice(VERSIONS))[Path(path).suffix])

    @slight_edit
    def toggle_linker_script(self):
        """Only the linker can tell that it has read the archive."""
        self.toggle("../early/libext.so", b"GROUP(libreal.a)\n")

    @slight_edit
    def upgrade_package(self):
        self.change(self.files, "../package/libpkg.so", [Link(f"libpkg.so.{version}") for version in VERSIONS])
        for version in VERSIONS:
            self.files[f"../package/libpkg.so.{version}"] = prebuilt("pkg", version)[".so"]
