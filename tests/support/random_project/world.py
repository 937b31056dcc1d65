"""The files, the manifest and the places of a random project."""

import copy
import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

import standin
from harness import Project

#: A file whose name starts like this is the user's, even among the outputs.
USERS = "users-"


class Link(NamedTuple):
    target: str


class Script(NamedTuple):
    """An executable file."""

    text: str


def overwrite_unseen(path, data):
    """Write in place and put the modification time back."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


class World:
    def __init__(self, top, environment, random, part_types, on_cpu):
        self.top = top
        self.random = random
        self.on_cpu = on_cpu
        self.project = Project(top / "project", environment)
        (top / "tmp").mkdir()
        self.project.environment.update(
            SCONS_ASCEND_CACHE_DIR=str(top / "cache"), TMPDIR=str(top / "tmp"), SOURCE_DATE_EPOCH="0"
        )
        self._has_operator_tools = any(part_type.needs_operator_tools for part_type in part_types)
        self.cann = None
        if not on_cpu:
            self.install_toolkit(top / "cann")
        self.build_dir = "build"
        self.profile = "release"
        self.socs = ["host" if on_cpu else "ascend910b1"]
        #: The content of each path from the project's folder: text, bytes, a Link or a Script.
        self.files = {}
        self.manifest = {"defaults": {}}
        #: The files and the manifest at each earlier build.
        self.history = []
        #: Runs scons with more words, and checks that it keeps to its outputs. The campaign provides it.
        self.run_scons = None
        self._written = {}
        self._moves = 0
        self.parts = [part_type(self) for part_type in part_types]
        for part in self.parts:
            part.start()
        self.write()

    def install_toolkit(self, folder, version=None):
        self.cann = standin.install(folder, version=version, operators=self._has_operator_tools).root

    def words(self, build_dir):
        words = [f"soc={','.join(self.socs)}", f"profile={self.profile}", f"build_dir={build_dir}"]
        if self.cann:
            words.append(f"cann={self.cann}")
        for part in self.parts:
            words += part.words(build_dir)
        return words

    def outs(self, build_dir=None):
        """The folders of the chosen SoCs and profile. Those of others are meant to stay as they are."""
        return [self.project / (build_dir or self.build_dir) / soc / self.profile for soc in self.socs]

    def output_files(self, build_dir):
        files = {}
        for part in self.parts:
            files.update(part.other_outputs(build_dir))
            for out in self.outs(build_dir):
                for pattern in part.outputs:
                    files.update({str(path.relative_to(out.parent.parent)): path for path in out.glob(pattern)})
        return {name: path for name, path in files.items() if path.is_file() and not path.name.startswith(USERS)}

    def outputs(self, build_dir):
        """The content of each output, and whether it is executable."""
        files = self.output_files(build_dir)
        return {name: (path.read_bytes(), path.stat().st_mode & 0o100) for name, path in files.items()}

    def other_files(self):
        """The status of every file that a build must leave alone."""
        ours = [self.project / self.build_dir, self.top / "cache", self.top / "tmp", self.top / "clean"]
        for part in self.parts:
            ours += part.own_folders()
        our_folders = tuple(f"{os.path.normpath(folder)}/" for folder in ours)
        statuses = {}
        for folder, subfolders, names in os.walk(self.top):
            subfolders[:] = [name for name in subfolders if name not in ("cache", "obj")]
            is_ours = f"{folder}/".startswith(our_folders)
            for name in (*names, *(name for name in subfolders if os.path.islink(f"{folder}/{name}"))):
                is_log = name.startswith((".sconsign", "calls"))
                if name.startswith(USERS) or not (is_ours or is_log):
                    status = os.lstat(f"{folder}/{name}")
                    # A build may set a package's tree aside, with the user's files in it.
                    may_move = is_ours and re.search("/(vendors|set-aside)/", folder)
                    place = f"{name}, inode {status.st_ino}" if may_move else f"{folder}/{name}"
                    statuses[place] = (status.st_ino, status.st_ctime_ns, status.st_size)
        return statuses

    def note_build(self):
        self.history.append(copy.deepcopy((self.files, self.manifest)))
        del self.history[:-4]

    def texts(self, *endings):
        """The files whose text has a version in it."""
        versioned = [path for path, text in self.files.items() if isinstance(text, str) and "// version" in text]
        return [path for path in versioned if path.endswith(endings or "")]

    def write_unseen(self, path, text):
        self.files[path] = text
        self._written[path] = text
        overwrite_unseen(self.project / path, text.encode())

    def touch_everything(self):
        for path in (*self.texts(), "ascend.yaml"):
            (self.project / path).touch()
        if self.cann:
            standin.Toolkit(self.cann).compiler.touch()

    def new_place(self, name):
        self._moves += 1
        return self.top / f"{name} {self._moves}"

    def write(self):
        """Bring the disk in line with ``files`` and ``manifest``."""
        wanted = {**self.files, "ascend.yaml": json.dumps(self.manifest, indent=1)}
        for path in sorted(self._written.keys() - wanted.keys()):
            (self.project / path).unlink()
            # This removes the folders above it only as far as they are empty.
            with suppress(OSError):
                os.removedirs((self.project / path).parent)
        for path, content in wanted.items():
            old = self._written.get(path)
            if type(old) is not type(content) or old != content:
                _put(self.project / path, content)
        self._written = wanted


def _put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Link) or file.is_symlink():
        file.unlink(missing_ok=True)
    if isinstance(content, Link):
        file.symlink_to(content.target)
    elif isinstance(content, Script):
        file.write_text(content.text)
        file.chmod(0o755)
    else:
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        file.chmod(0o644)
