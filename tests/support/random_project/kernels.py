"""Kernels, their sources and their settings."""

import re

from random_project.part import Part, edit, slight_edit
from random_project.texts import source_text

TYPES = ("aiv_only", "aic_only", "mix_aic_1_2", "mix_aic_1_1")
NAMES = ("k1", "k2", "k3", "k4")


class Kernels(Part):
    outputs = ("kernels/*",)

    def start(self):
        self.manifest.setdefault("kernels", {})
        for _ in range(1 if self.world.on_cpu else 2):
            self.add_kernel()

    @slight_edit
    def change_source(self):
        source = self._kernel()["sources"][0]
        entry = re.search(r"void (\w+)\(", self.files[source])[1]
        self.files[source] = source_text(entry, self.random)

    @edit
    def change_define(self):
        kernel = self._kernel()
        layer = self.random.choice((kernel, kernel.setdefault("vec", {})))
        name, values = self.random.choice((("N", (1, 2, 3)), ("PICK", ('"p1.h"', '"p2.h"', "<p1.h>", "<p2.h>"))))
        self.change(layer.setdefault("defines", {}), name, values)

    @edit
    def change_setting(self):
        key, values = self.random.choice(
            (
                ("flags", ([], ["-UN", "-DN=9"], ["-DN=9", "-UN", "-DN=8"], ["-iquote", "second"])),
                ("include_dirs", ([], ["second"], ["second", "first"], ["."])),
                ("cube", ({}, {"include_dirs": ["cube_only"]})),
                ("link_flags", ([], ["-s"] if self.world.on_cpu else ["-x"])),
                ("opt_level", (1, 2, 3)),
                ("tiling_keys", ([], [1], [1, 2])),
                ("wrapper", (True, False)),
                ("variants", ({"n": {"x": {"defines": {"N": 4}}}}, {"n": {"x": {}, "y": {"defines": {"N": 5}}}})),
                ("socs", (["a2", "host"], ["a2", "a3", "a5", "own1", "host"])),
            )
        )
        kernel = self._kernel()
        if key in kernel and self.random.random() < 0.5:
            del kernel[key]
        else:
            self.change(kernel, key, values)

    @edit
    def change_type(self):
        self.change(self._kernel(), "type", TYPES)

    @edit
    def add_kernel(self):
        if len(self._names()) == (1 if self.world.on_cpu else 2):
            del self.manifest["kernels"][self.random.choice(self._names())]
        name = self._free_name()
        source = self._free_source()
        self.files[source] = source_text(name, self.random)
        self.manifest["kernels"][name] = {"sources": [source], "type": self.random.choice(TYPES)}

    @edit
    def remove_kernel(self):
        del self.manifest["kernels"][self.random.choice(self._names())]
        if not self._names():
            self.add_kernel()

    @edit
    def rename_kernel(self):
        kernels = self.manifest["kernels"]
        name = self._free_name()
        kernels[name] = kernels.pop(self.random.choice(self._names()))

    @edit
    def rename_source(self):
        sources = self._kernel()["sources"]
        new = self._free_source()
        self.files[new] = self.files.pop(sources[0])
        sources[0] = new

    @edit
    def toggle_second_source(self):
        """The kernels that take more/*.cpp share its files, which come and go."""
        sources = self._kernel()["sources"]
        self.files.setdefault("more/one.cpp", source_text("one", self.random))
        if len(sources) == 1:
            sources.append("more/*.cpp")
        elif self.random.random() < 0.5:
            sources.pop()
        else:
            self.toggle("more/two.cpp", source_text("two", self.random))

    def _names(self):
        """Other parts may have kernels of their own."""
        return [name for name in self.manifest["kernels"] if name in NAMES]

    def _free_name(self):
        return self.random.choice([name for name in NAMES if name not in self._names()])

    def _kernel(self):
        return self.manifest["kernels"][self.random.choice(self._names())]

    def _free_source(self):
        used = [self.manifest["kernels"][name]["sources"][0] for name in self._names()]
        return next(path for path in map("src/s{}.cpp".format, range(9)) if path not in used)
