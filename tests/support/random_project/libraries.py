"""Libraries and a program. Their sources are tiny, and mostly C, which compiles fastest."""

from harness import kernel_source
from random_project.part import Part, edit, slight_edit
from random_project.texts import host_source_text
from random_project.world import Link

NAMES = ("l1", "l2", "l3")
KINDS = ("shared", "static", ["shared", "static"])


def main_program(manifest):
    """Return the declaration of the program that links the libraries."""
    programs = manifest["programs"]
    return programs.get("p1") or programs["p2"]


class Libraries(Part):
    outputs = ("lib/*", "bin/*", "include/*")

    def start(self):
        self.files["src/main.c"] = host_source_text("main", self.random)
        self.files["extra/near/always.c"] = "int always = 1; // version\n"
        self.manifest["libraries"] = {}
        self.manifest["programs"] = {"p1": {"host_sources": ["src/main.c", "extra/*/*.c"]}}
        self.toggle_library()

    @edit
    def toggle_library(self):
        """There is always one, and at most two."""
        libraries = self.manifest["libraries"]
        if len(libraries) == 2:
            del libraries[self.random.choice(list(libraries))]
        else:
            name = self.random.choice([name for name in NAMES if name not in libraries])
            source = f"src/{name}{self.random.choice(('.c', '.cpp'))}"
            self.files[source] = host_source_text(name, self.random)
            libraries[name] = {"host_sources": [source], "kind": self.random.choice(KINDS)}
        self.change_links()

    @edit
    def change_links(self):
        libraries = self.manifest["libraries"]
        names = self.random.sample(list(libraries), len(libraries))
        for position, name in enumerate(names):
            libraries[name]["libraries"] = names[position + 1 :] if self.random.random() < 0.5 else []
        main_program(self.manifest)["libraries"] = names[: self.random.randint(1, 2)]

    @edit
    def change_kind(self):
        self.change(self._library(), "kind", KINDS)

    @edit
    def rename_program(self):
        programs = self.manifest["programs"]
        old, new = ("p1", "p2") if "p1" in programs else ("p2", "p1")
        programs[new] = programs.pop(old)

    @slight_edit
    def change_host_source(self):
        name = self.random.choice(list(self.manifest["libraries"]))
        (source,) = self.manifest["libraries"][name]["host_sources"]
        self.files[source] = host_source_text(name, self.random)

    @slight_edit
    def change_host_setting(self):
        key, values = self.random.choice((("defines", ({}, {"N": 4}, {"N": 5})), ("rpath", ([], ["/a"], ["/b"]))))
        self.change(self.random.choice((self._library(), main_program(self.manifest))), key, values)

    @slight_edit
    def toggle_globbed_source(self):
        self.toggle("extra/near/more.c", "int more = 1; // version\n")

    @slight_edit
    def toggle_source_behind_link(self):
        """The link stays, and dangles while its folder is gone."""
        self.files["extra/linked"] = Link("../../elsewhere")
        self.toggle("../elsewhere/far.c", "int far = 1; // version\n")

    def _library(self):
        return self.random.choice(list(self.manifest["libraries"].values()))


class EmbeddedKernel(Part):
    """The program may hold a kernel, whose entry names a launch header."""

    outputs = ("kernels/*",)

    @edit
    def change_embedded_kernel(self):
        entry = self.random.choice(("first", "second", None))
        kernels = self.manifest.setdefault("kernels", {})
        program = main_program(self.manifest)
        if entry:
            self.files["embedded.cpp"] = kernel_source(entry)
            kernels["embedded"] = {"sources": "embedded.cpp", "type": "aiv_only"}
            program["kernels"] = ["embedded"]
        else:
            kernels.pop("embedded", None)
            program.pop("kernels", None)
