"""An operator package, whose kernels and tiling code read the headers that all sources share."""

from operator_sources import Operator
from random_project.part import Part, edit, slight_edit
from random_project.surroundings import Toolkit
from random_project.texts import next_version, source_text
from random_project.world import USERS

_SOCS = ("ascend910b", "ascend910_93")
_SCALES = (
    Operator("Scale", socs=_SOCS),
    Operator("Scale", socs=_SOCS, dtypes=("float32", "int32"), keys=()),
    Operator("Scale", socs=_SOCS, tiling="plain", templated=True, kernel_type="MIX_AIC_1_2"),
)
_SHIFT = Operator("Shift", socs=_SOCS[:1], keys=())
_PREAMBLE = '#include "a.h"\n#define VERSION 1 // version\n'


class OperatorToolkit(Toolkit):
    needs_operator_tools = True

    @edit
    def change_socs(self):
        choices = (["ascend910b1"], ["ascend910_9391"], ["ascend910b1", "ascend910_9391"])
        self.world.socs = self.random.choice([socs for socs in choices if socs != self.world.socs])

    @edit
    def move_toolkit(self):
        """opc cannot bear a space in the path of its own toolkit."""
        place = self.world.new_place("cann")
        self.world.cann = self.world.cann.rename(place.with_name(place.name.replace(" ", "-")))


class Operators(Part):
    outputs = ("vendors/**/*", "kernels/*")

    def start(self):
        self.manifest["packages"] = {"ops": {"operators": ["ops/*"], "socs": ["a2", "a3"], "host_flags": ["-O0"]}}
        self._put(_SCALES[0])
        # A chip from the project's own toolchain file has no packages, and must have something to compare.
        self.files["src/beside.cpp"] = source_text("beside", self.random)
        self.manifest.setdefault("kernels", {})["beside"] = {"sources": ["src/beside.cpp"], "type": "aiv_only"}

    @slight_edit
    def change_operator_kernel(self):
        self._next_version("ops/scale/op_kernel/scale_loop.h")

    @slight_edit
    def change_tiling_logic(self):
        self._next_version("ops/scale/op_host/scale.cpp")

    @slight_edit
    def change_tiling_struct(self):
        (path,) = [path for path in self.files if path.endswith("/scale_tiling.h")]
        old, new = ("float", "double") if "float" in self.files[path] else ("double", "float")
        self.files[path] = self.files[path].replace(old, new)

    @edit
    def change_definition(self):
        self._remove("scale")
        self._put(self.random.choice(_SCALES))

    @edit
    def toggle_second_operator(self):
        if not self._remove(_SHIFT.name):
            self._put(_SHIFT)

    @edit
    def change_package_setting(self):
        key, values = self.random.choice(
            (
                ("split_above", (0, 8)),
                ("relocatable", (True, False)),
                ("api", ("generated", "inner")),
                ("defines", ({}, {"N": 4})),
            )
        )
        (package,) = self.manifest["packages"].values()
        self.change(package, key, values)

    @edit
    def rename_package(self):
        ((name, package),) = self.manifest["packages"].items()
        self.manifest["packages"] = {"ops2" if name == "ops" else "ops": package}

    @edit
    def add_users_file_to_tree(self):
        (name,) = self.manifest["packages"]
        folder = self.random.choice(self.world.outs()) / "vendors" / name / self.random.choice((".", "op_api", "own"))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{USERS}file").write_text("mine")

    def _put(self, operator):
        for name, text in operator.files().items():
            path = f"ops/{operator.name}/{name}"
            if name.endswith("_loop.h"):
                self.files[path] = _PREAMBLE + text.replace("* factor", "* factor + A + N + VERSION")
            elif name.endswith(".cpp") and name.startswith("op_host"):
                self.files[path] = _PREAMBLE + text.replace("count < 64", "count < A + N + VERSION")
            else:
                self.files[path] = text

    def _remove(self, name):
        """Return the files that the operator had."""
        paths = [path for path in self.files if path.startswith(f"ops/{name}/")]
        for path in paths:
            del self.files[path]
        return paths

    def _next_version(self, path):
        self.files[path] = next_version(self.files[path])
