"""A project that can be edited at random and still builds. Values come from small sets, so old states come back."""

import copy
import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import standin
from harness import Project
from random_texts import FOLDERS, HEADERS, OPTIONAL, VENDOR, header_text, next_version, source_text

TYPES = ("aiv_only", "aic_only", "mix_aic_1_2", "mix_aic_1_1")
NAMES = ("k1", "k2", "k3", "k4")
EDITS, SLIGHT_EDITS = [], []


class Link(NamedTuple):
    target: str


def edit(function):
    EDITS.append(function.__name__)
    return function


def slight_edit(function):
    """An edit that is easy to miss. Another kind in the same batch often rebuilds everything, and hides the miss."""
    SLIGHT_EDITS.append(function.__name__)
    return edit(function)


def overwrite_unseen(path, data):
    """Write in place and put the modification time back."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


class RandomProject:
    def __init__(self, top, environment, random, host):
        self.top, self.host, self.moves = top, host, 0
        self.project = Project(top / "project", environment)
        self.project.environment.update(SCONS_ASCEND_CACHE_DIR=str(top / "cache"), SOURCE_DATE_EPOCH="0")
        self.cann = standin.install(top / "cann").root
        self.build_dir, self.profile = "build", "release"
        self.socs = ["host" if host else "ascend910b1"]
        self.files = {f"base/{name}": header_text("base", name, 1) for name in HEADERS}
        self.manifest = {
            "toolchains": ["chips"],
            "defaults": {
                "include_dirs": ["first", "second"],
                "defines": {"N": 1, "PICK": '"p1.h"'},
                "flags": ["-isystem", "system", "-idirafter", "base"],
            },
            "profiles": {"tuned": {"defines": {"N": 7}}},
            "kernels": {},
        }
        self.written, self.history, self.harm = {}, [], {}
        self.change_toolchain(random)
        self.change_toolkit_header(random)
        for _ in range(1 if host else 2):
            self.add_kernel(random)
        self._write()

    def apply(self, name, random):
        getattr(self, name)(random)
        self._write()

    @property
    def words(self):
        return [f"soc={','.join(self.socs)}", f"profile={self.profile}", f"cann={self.cann}"]

    @property
    def outs(self):
        return [self.project / self.build_dir / soc / self.profile for soc in self.socs]

    def outputs(self, build_dir):
        """The public outputs of the chosen SoCs and profile. Those of others are meant to stay."""
        chosen = tuple(f"{soc}/{self.profile}/" for soc in self.socs)
        return {path: data for path, data in self.project.outputs(build_dir).items() if path.startswith(chosen)}

    def note_build(self):
        self.history.append(copy.deepcopy((self.files, self.manifest)))
        for soc in self.socs:
            self.harm.pop((soc, self.profile), None)

    # Sources and headers

    @edit
    def change_source(self, random):
        source = self._kernel(random)["sources"][0]
        entry = re.search(r"void (\w+)\(", self.files[source])[1]
        self.files[source] = source_text(entry, random)

    @edit
    def add_comment(self, random):
        path = random.choice(self._plain_files())
        self.files[path] = random.choice(("// above\n" + self.files[path], self.files[path] + "// below\n"))

    @slight_edit
    def change_header(self, random):
        path = random.choice([path for path in self._plain_files() if path.endswith(".h")])
        self.files[path] = next_version(self.files[path])

    @slight_edit
    def change_keeping_size_and_time(self, random):
        path = random.choice([path for path in self._plain_files() if not path.endswith(".yaml")])
        self.files[path] = self.written[path] = next_version(self.files[path])
        overwrite_unseen(self.project / path, self.files[path].encode())

    @slight_edit
    def add_header(self, random):
        folder, name = random.choice(("src", "src", "first", *FOLDERS)), random.choice([*HEADERS, *OPTIONAL])
        self.files[f"{folder}/{name}"] = header_text(folder, name, random.randint(1, 3))

    @slight_edit
    def toggle_optional_header(self, random):
        name = random.choice(list(OPTIONAL))
        present = [f"{folder}/{name}" for folder in FOLDERS if f"{folder}/{name}" in self.files]
        for path in present:
            del self.files[path]
        if not present:
            folder = random.choice(FOLDERS)
            self.files[f"{folder}/{name}"] = header_text(folder, name, 1)

    @slight_edit
    def remove_header(self, random):
        spare = [path for path in self.files if path.endswith(".h") and path.removeprefix("base/") not in HEADERS]
        if spare:
            del self.files[random.choice(spare)]
        else:
            self.add_header(random)

    @slight_edit
    def link_header(self, random):
        """Make a header a link, or aim a link elsewhere. Removing its target later leaves it dangling."""
        links = [path for path, content in self.files.items() if isinstance(content, Link)]
        path = random.choice([*links, f"{random.choice(FOLDERS[:-1])}/{random.choice([*HEADERS, *OPTIONAL])}"])
        name, version = path.partition("/")[2], random.randint(1, 3)
        target = f"store/{version}-{os.path.basename(name)}"
        self.files.setdefault(target, header_text("store", name, version))
        self.files[path] = Link(os.path.relpath(target, os.path.dirname(path)))

    @edit
    def revert(self, random):
        if self.history:
            self.files, self.manifest = copy.deepcopy(random.choice(self.history[-4:]))
        else:
            self.change_header(random)

    # The manifest and the toolchain file

    @edit
    def change_define(self, random):
        kernel = self._kernel(random)
        layer = random.choice((self.manifest["defaults"], kernel, kernel.setdefault("vec", {})))
        name, values = random.choice((("N", (1, 2, 3)), ("PICK", ('"p1.h"', '"p2.h"', "<p1.h>", "<p2.h>"))))
        self._change(layer.setdefault("defines", {}), name, values, random)

    @edit
    def change_setting(self, random):
        key, values = random.choice(
            (
                ("flags", ([], ["-UN", "-DN=9"], ["-DN=9", "-UN", "-DN=8"], ["-iquote", "second"])),
                ("include_dirs", ([], ["second"], ["second", "first"], ["."])),
                ("cube", ({}, {"include_dirs": ["cube_only"]})),
                ("link_flags", ([], ["-s"] if self.host else ["-x"])),
                ("opt_level", (1, 2, 3)),
                ("tiling_keys", ([], [1], [1, 2])),
                ("wrapper", (True, False)),
                ("variants", ({"n": {"x": {"defines": {"N": 4}}}}, {"n": {"x": {}, "y": {"defines": {"N": 5}}}})),
                ("socs", (["a2", "host"], ["a2", "a3", "a5", "own1", "host"])),
            )
        )
        kernel = self._kernel(random)
        if key in kernel and random.random() < 0.5:
            del kernel[key]
        else:
            self._change(kernel, key, values, random)

    @edit
    def change_type(self, random):
        self._change(self._kernel(random), "type", TYPES, random)

    @edit
    def add_kernel(self, random):
        kernels = self.manifest["kernels"]
        if len(kernels) == (1 if self.host else 3):
            del kernels[random.choice(list(kernels))]
        name = random.choice([name for name in NAMES if name not in kernels])
        source = self._free_source()
        self.files[source] = source_text(name, random)
        kernels[name] = {"sources": [source], "type": random.choice(TYPES)}

    @edit
    def remove_kernel(self, random):
        kernels = self.manifest["kernels"]
        del kernels[random.choice(list(kernels))]
        if not kernels:
            self.add_kernel(random)

    @edit
    def rename_kernel(self, random):
        kernels = self.manifest["kernels"]
        name = random.choice([name for name in NAMES if name not in kernels])
        kernels[name] = kernels.pop(random.choice(list(kernels)))

    @edit
    def rename_source(self, random):
        sources, new = self._kernel(random)["sources"], self._free_source()
        self.files[new] = self.files.pop(sources[0])
        sources[0] = new

    @edit
    def toggle_second_source(self, random):
        """The kernels that take more/*.cpp share its files, which come and go."""
        sources = self._kernel(random)["sources"]
        self.files.setdefault("more/one.cpp", source_text("one", random))
        if len(sources) == 1:
            sources.append("more/*.cpp")
        elif random.random() < 0.5:
            sources.pop()
        elif not self.files.pop("more/two.cpp", None):
            self.files["more/two.cpp"] = source_text("two", random)

    @edit
    def change_profile(self, random):
        self.profile = random.choice([name for name in ("release", "debug", "tuned") if name != self.profile])
        self.manifest["profiles"]["tuned"]["defines"]["N"] = random.randint(6, 7)

    @edit
    def change_socs(self, random):
        if self.host:
            return self.change_compiler(random)
        choices = (["ascend910b1"], ["ascend910b1", "ascend910_9391"], ["ascend950pr_9599"], ["own1"])
        self.socs = random.choice([socs for socs in choices if socs != self.socs])
        return None

    @edit
    def change_toolchain(self, random):
        chip = {"extends": "host" if self.host else "c220", "socs": ["Own1"], "settings": {"opt_level": 1}}
        self.files["chips/own.yaml"] = json.dumps({**chip, "defines": {"CHIP": random.randint(1, 3)}})
        if self.history and random.random() < 0.5:
            self.socs = ["own1"]

    # The toolkit and the environment

    @slight_edit
    def change_toolkit_header(self, random):
        (folder,) = self.cann.glob("*-linux/asc/include")
        (folder / "vendor.h").write_text(VENDOR.format(value=random.randint(1, 3)))
        extra = random.choice((folder / "tuning.h", folder / "site.h", folder.parent / "impl/utils/b.h"))
        if extra.exists():
            extra.unlink()
        else:
            extra.write_text(header_text("cann", extra.name, 1))

    @edit
    def change_compiler(self, random):
        if self.host:
            self._change(self.project.environment, "CXX", ("g++", "clang++"), random)
            return
        # The stand-in writes its stamp into each object. Its first line of --version changes with it.
        compiler = standin.Toolkit(self.cann).compiler
        text = re.sub(r"2026-07-\d\d", f"2026-07-1{random.randint(1, 3)}", compiler.read_text())
        overwrite_unseen(compiler, text.encode())

    @edit
    def reinstall_toolkit(self, random):
        shutil.rmtree(self.cann)
        standin.install(self.cann, version=random.choice(("9.0.0", "9.1.0")))
        self.change_toolkit_header(random)

    @edit
    def move_toolkit(self, random):
        self.cann = self.cann.rename(self._new_place("cann"))

    @edit
    def change_variable(self, random):
        name, values = random.choice(
            (
                ("CPATH", ("", "from_variable", "cube_only:from_variable")),
                ("CPLUS_INCLUDE_PATH", ("", "from_variable", str(self.project / "from_variable"))),
                ("SOURCE_DATE_EPOCH", ("0", "100000000", "200000000")),
            )
        )
        self._change(self.project.environment, name, values, random)

    @edit
    def move_project(self, random):
        self.project.root = self.project.root.rename(self._new_place("project"))

    @edit
    def move_build_folder(self, random):
        old = self.project / self.build_dir
        self.build_dir = random.choice((self._new_place("build").name, str(self._new_place("build"))))
        if old.exists():
            old.rename(self.project / self.build_dir)

    # Damage

    @edit
    def damage_output(self, random):
        if self._may_harm("outputs"):
            self._damage([path for out in self.outs for path in out.glob("kernels/*")], random)

    @edit
    def damage_intermediate(self, random):
        patterns = ("obj/*/*.o", "obj/*/*.json", "gen/*/*")
        self._damage([path for out in self.outs for pattern in patterns for path in out.glob(pattern)], random)

    @edit
    def damage_record(self, random):
        patterns = ("obj/*/*.record", "obj/.shared/*", "obj/.state", "../../.state/project")
        pattern = random.choice(patterns)
        self._damage([path for out in self.outs for path in out.glob(pattern)], random)

    @edit
    def damage_cache(self, random):
        files = sorted(path for path in (self.top / "cache").rglob("*") if path.is_file())
        for _ in range(len(files) // 4):
            self._damage(files, random)

    @edit
    def delete_folder(self, random):
        part = random.choice(("kernels", "gen", "obj", "."))
        if part != "obj" or self._may_harm("obj"):
            shutil.rmtree(random.choice(self.outs) / part, ignore_errors=True)

    def touch_everything(self):
        for path in (*self._plain_files(), "ascend.yaml", standin.Toolkit(self.cann).compiler):
            (self.project / path).touch()

    def _may_harm(self, part):
        """A kernel that has lost both its records and its description cannot be told from a user's files."""
        return all(self.harm.setdefault((soc, self.profile), part) == part for soc in self.socs)

    def _damage(self, paths, random):
        if not (paths := sorted(filter(Path.is_file, paths))):
            return
        path = random.choice(paths)
        data = bytearray(path.read_bytes() or b"?")
        how = random.choice(("delete", "truncate", "flip"))
        if how == "delete":
            path.unlink()
        elif how == "truncate":
            path.write_bytes(data[: random.randrange(len(data))])
        else:
            data[random.randrange(len(data))] ^= 1
            overwrite_unseen(path, data)

    def _write(self):
        wanted = {**self.files, "ascend.yaml": json.dumps(self.manifest, indent=1)}
        for path in sorted(self.written.keys() - wanted.keys()):
            (self.project / path).unlink()
            if not os.listdir((self.project / path).parent):
                (self.project / path).parent.rmdir()
        for path, content in wanted.items():
            if self.written.get(path) != content:
                file = self.project / path
                file.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Link) or file.is_symlink():
                    file.unlink(missing_ok=True)
                file.symlink_to(content.target) if isinstance(content, Link) else file.write_text(content)
        self.written = wanted

    def _plain_files(self):
        return [path for path, text in self.files.items() if isinstance(text, str) and not path.endswith(".yaml")]

    def _kernel(self, random):
        return random.choice(list(self.manifest["kernels"].values()))

    def _free_source(self):
        used = [kernel["sources"][0] for kernel in self.manifest["kernels"].values()]
        return next(path for path in map("src/s{}.cpp".format, range(9)) if path not in used)

    def _change(self, mapping, key, values, random):
        mapping[key] = copy.deepcopy(random.choice([value for value in values if value != mapping.get(key)]))

    def _new_place(self, name):
        self.moves += 1
        return self.top / f"{name} {self.moves}"
