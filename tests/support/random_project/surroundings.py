"""All around the targets: profiles, SoCs, variables, places, and the compilers."""

import json
import re
import shutil

import standin
from random_project.part import Part, edit, slight_edit
from random_project.texts import VENDOR, header_text
from random_project.world import Script, overwrite_unseen

_DATES = ("0", "100000000", "200000000")


class Surroundings(Part):
    def start(self):
        self.manifest.update(toolchains=["chips"], profiles={"tuned": {"defines": {"N": 7}}})
        self.change_toolchain()

    @edit
    def change_profile(self):
        profiles = [name for name in ("release", "debug", "tuned") if name != self.world.profile]
        self.world.profile = self.random.choice(profiles)
        self.manifest["profiles"]["tuned"]["defines"]["N"] = self.random.randint(6, 7)

    @edit
    def change_toolchain(self):
        chip = {"extends": "host" if self.world.on_cpu else "c220", "socs": ["Own1"], "settings": {"opt_level": 1}}
        self.files["chips/own.yaml"] = json.dumps({**chip, "defines": {"CHIP": self.random.randint(1, 3)}})
        if self.world.history and self.random.random() < 0.5:
            self.world.socs = ["own1"]

    @edit
    def change_variable(self):
        absolute = str(self.world.project / "from_variable")
        name, values = self.random.choice(
            (
                ("CPATH", ("", "from_variable", "cube_only:from_variable")),
                ("CPLUS_INCLUDE_PATH", ("", "from_variable", absolute)),
                ("C_INCLUDE_PATH", ("", "from_variable", "cube_only")),
                ("SOURCE_DATE_EPOCH", _DATES),
            )
        )
        self.change(self.world.project.environment, name, values)

    @edit
    def move_project(self):
        project = self.world.project
        project.root = project.root.rename(self.world.new_place("project"))

    @edit
    def move_build_folder(self):
        world = self.world
        old = world.project / world.build_dir
        place = world.new_place("build")
        world.build_dir = self.random.choice((place.name, str(place)))
        if old.exists():
            old.rename(world.project / world.build_dir)


class HostCompiler(Part):
    """The host's compiler stands behind a wrapper, which adds a folder of headers."""

    def start(self):
        self.files["../tools/cxx"] = Script('#!/bin/sh\nexec "${0%/*}/real" "$@" -Icube_only\n')
        self.files["../tools/real"] = self._real("g++", 1)
        self.world.project.environment["CXX"] = str(self.world.top / "tools/cxx")

    @edit
    def replace_compiler(self):
        self.change(self.files, "../tools/real", [self._real("g++", 1), self._real("g++", 2), self._real("clang++", 1)])

    def _real(self, program, version):
        return Script(f'#!/bin/sh\nexec {program} -DCOMPILER={version} "$@"\n')


class Toolkit(Part):
    def start(self):
        self.change_toolkit_header()

    @edit
    def change_socs(self):
        choices = (["ascend910b1"], ["ascend910b1", "ascend910_9391"], ["ascend950pr_9599"], ["own1"])
        self.world.socs = self.random.choice([socs for socs in choices if socs != self.world.socs])

    @slight_edit
    def change_toolkit_header(self):
        (folder,) = self.world.cann.glob("*-linux/asc/include")
        (folder / "vendor.h").write_text(VENDOR.format(value=self.random.randint(1, 3)))
        extra = self.random.choice((folder / "tuning.h", folder / "site.h", folder.parent / "impl/utils/b.h"))
        if extra.exists():
            extra.unlink()
        else:
            extra.write_text(header_text("cann", extra.name, 1))

    @slight_edit
    def change_date(self):
        """Like a toolkit header, this reaches every compile. So it takes turns with that edit, and hides no more."""
        self.change(self.world.project.environment, "SOURCE_DATE_EPOCH", _DATES)

    @edit
    def change_compiler(self):
        # The stand-in writes its stamp into each object. Its first line of --version changes with it.
        compiler = standin.Toolkit(self.world.cann).compiler
        text = re.sub(r"2026-07-\d\d", f"2026-07-1{self.random.randint(1, 3)}", compiler.read_text())
        overwrite_unseen(compiler, text.encode())

    @edit
    def reinstall_toolkit(self):
        shutil.rmtree(self.world.cann)
        self.world.install_toolkit(self.world.cann, version=self.random.choice(("9.0.0", "9.1.0")))
        self.change_toolkit_header()

    @edit
    def move_toolkit(self):
        self.world.cann = self.world.cann.rename(self.world.new_place("cann"))
