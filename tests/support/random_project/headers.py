"""The include path that all sources share, and edits to any text."""

import copy
import os

from random_project.part import Part, edit, slight_edit
from random_project.texts import FOLDERS, HEADERS, OPTIONAL, header_text, next_version
from random_project.world import Link


class Headers(Part):
    def start(self):
        self.files.update({f"base/{name}": header_text("base", name, 1) for name in HEADERS})
        self.manifest["defaults"].update(
            include_dirs=["first", "second"],
            defines={"N": 1, "PICK": '"p1.h"'},
            flags=["-isystem", "system", "-idirafter", "base"],
        )

    @edit
    def add_comment(self):
        path = self.random.choice(self.world.texts(".h", ".c", ".cpp"))
        self.files[path] = self.random.choice(("// above\n" + self.files[path], self.files[path] + "// below\n"))

    @slight_edit
    def change_header(self):
        path = self.random.choice(self.world.texts(".h"))
        self.files[path] = next_version(self.files[path])

    @slight_edit
    def change_keeping_size_and_time(self):
        # A header may be hidden, and a source may have left the project. So there are several.
        sources = self.world.texts(".c", ".cpp")
        for path in {self.random.choice(self.world.texts()), *self.random.sample(sources, min(3, len(sources)))}:
            self.world.write_unseen(path, next_version(self.files[path]))

    @slight_edit
    def add_header(self):
        folder = self.random.choice(("src", "src", "first", *FOLDERS))
        name = self.random.choice([*HEADERS, *OPTIONAL])
        self.files[f"{folder}/{name}"] = header_text(folder, name, self.random.randint(1, 3))

    @slight_edit
    def hide_header(self):
        """Put a header that most sources read into a folder of the include path, where it may hide another."""
        folder = self.random.choice(("first", "second", "system"))
        name = self.random.choice(("a.h", "b.h", "sub/c.h"))
        self.toggle(f"{folder}/{name}", header_text(folder, name, 1))

    @slight_edit
    def toggle_optional_header(self):
        name = self.random.choice(list(OPTIONAL))
        present = [f"{folder}/{name}" for folder in FOLDERS if f"{folder}/{name}" in self.files]
        for path in present:
            del self.files[path]
        if not present:
            folder = self.random.choice(FOLDERS)
            self.files[f"{folder}/{name}"] = header_text(folder, name, 1)

    @slight_edit
    def remove_header(self):
        searched = [path for path in self.files if path.endswith(".h") and path.startswith((*FOLDERS, "store"))]
        spare = [path for path in searched if path.removeprefix("base/") not in HEADERS]
        if spare:
            del self.files[self.random.choice(spare)]
        else:
            self.add_header()

    @slight_edit
    def link_header(self):
        """Make a header a link, or aim a link elsewhere. Removing its target later leaves it dangling."""
        links = [path for path, content in self.files.items() if isinstance(content, Link) and path.endswith(".h")]
        new_link = f"{self.random.choice(FOLDERS[:-1])}/{self.random.choice([*HEADERS, *OPTIONAL])}"
        path = self.random.choice([*links, new_link])
        name = path.partition("/")[2]
        version = self.random.randint(1, 3)
        target = f"store/{version}-{os.path.basename(name)}"
        self.files.setdefault(target, header_text("store", name, version))
        self.files[path] = Link(os.path.relpath(target, os.path.dirname(path)))

    @edit
    def change_default_define(self):
        name, values = self.random.choice((("N", (1, 2, 3)), ("PICK", ('"p1.h"', '"p2.h"', "<p1.h>", "<p2.h>"))))
        self.change(self.manifest["defaults"]["defines"], name, values)

    @edit
    def revert(self):
        self.world.files, self.world.manifest = copy.deepcopy(self.random.choice(self.world.history))

    @edit
    def fail_one_build(self):
        path = self.random.choice(self.world.texts(".c", ".cpp"))
        text = self.files[path]
        self.files[path] = "#error\n"
        self.world.write()
        self.world.run_scons("-k", fails=None)
        self.files[path] = text
