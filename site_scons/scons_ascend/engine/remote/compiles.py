"""One compile command on a worker: the action that stands for it, and the checks on its result."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scons_ascend.engine.job import CHILD_KILLED, Job
from scons_ascend.engine.remote.inputs import MODES, Inputs, scanning
from scons_ascend.engine.remote.protocol import Digest
from scons_ascend.engine.remote.script import CHECKSUMS, LOG, OBJECTION, OUT, PLACES, SCRIPT, TOP, Layout, checksums
from scons_ascend.engine.remote.server import Unusable
from scons_ascend.engine.remote.tree import Tree
from scons_ascend.engine.step import Step
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.model import Tool

#: These shape the compiler's messages.
_LOCALE = ("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES")
#: Our preprocessor found every header, so this is the worker's fault, or a file that only the assembler reads.
_NOT_THE_SOURCE = re.compile(r"No such file or directory|file not found|Could not find incbin|No space left on device")


class Reply(NamedTuple):
    status: int
    #: The output files, by their paths in the input root.
    files: Mapping[str, bytes]
    executable: frozenset[str]
    #: What the shell or the sandbox printed.
    errors: bytes


def can_be_sent(step: Step) -> bool:
    is_plain = step.action.may_run_remotely() and step.cacheable and bool(step.depfiles)
    return is_plain and len(step.commands) == 1 and any(word in MODES for word in step.commands[0].args)


class Compile:
    def __init__(self, job: Job, tool: Tool, argv: Sequence[str], inputs: Inputs, programs: Mapping[str, str]) -> None:
        self._job = job
        self._inputs = inputs
        step, roots = job.step, job.config.roots
        self._files = {**inputs.files, **programs}
        self._written = {path: f"<{OUT}>/{n}{os.path.splitext(path)[1]}" for n, path in enumerate(step.written)}
        folders = [folder for folder in map(roots.portable, step.search) if Layout.is_sent(folder)]
        toolkit = job.config.workspace.variables.remote_cann or roots.folders.get("cann", "")
        self._layout = layout = Layout(roots.folders, (*self._files, *folders), toolkit)
        self.outputs = [LOG, OBJECTION, PLACES, *map(layout.place, self._written.values())]

        self.tree = Tree()
        for folder in (*folders, "<project>", f"<{OUT}>"):
            self.tree.add_folder(layout.place(folder))
        for path in filter(Layout.is_sent, self._files):
            real = roots.real(path)
            try:
                digest = Digest(self._files[path], os.path.getsize(real))
            except OSError:
                raise Unusable from None
            self.tree.add_file(layout.place(path), digest, real, path in programs)

        words = [self._written.get(word) or (word if word[:2] == "-D" else roots.portable(word)) for word in argv]
        text = f"<{OUT}>/text"
        script = layout.script(
            self._environment(programs),
            tool=layout.words(words[: len(tool.argv)]),
            version=shlex.quote(tool.version),
            scan=layout.words([text if word == self._written[step.outputs[0]] else word for word in scanning(words)]),
            text=layout.word(text),
            digest=inputs.text,
            compile=layout.words(words),
        )
        theirs = checksums({path: digest for path, digest in self._files.items() if not Layout.is_sent(path)})
        for path, data in ((SCRIPT, script), (CHECKSUMS, theirs)):
            self.tree.add_file(path, Digest.of(data), data)

    def take(self, reply: Reply) -> str:
        """Check a reply, write the object, and return what the compiler printed, with our paths in it."""
        files, roots, step = reply.files, self._job.config.roots, self._job.step
        if OBJECTION in files:
            raise Unusable(f"a worker is not like this machine: {_decoded(files[OBJECTION])}")
        if LOG not in files or PLACES not in files:
            raise Unusable(f"a worker ended with status {reply.status} before it compiled: {_decoded(reply.errors)}")
        places = dict(item.partition("=")[::2] for item in os.fsdecode(files[PLACES]).split("\0") if item)
        theirs = PortablePaths({name: places.get(name) or "/" for name in (*roots.folders, "project", OUT)})
        text = theirs.portable(_decoded(files[LOG]))
        for path, portable in self._written.items():
            text = text.replace(portable, path)
        if not 0 <= reply.status < 126 or (
            reply.status and (CHILD_KILLED.search(text) or _NOT_THE_SOURCE.search(text))
        ):
            raise Unusable(f"the compiler failed on a worker with status {reply.status}: {text}")
        if reply.status == 0:
            output, depfile = (self._layout.place(self._written[path]) for path in (step.outputs[0], step.depfiles[0]))
            if not files.get(output):
                raise Unusable("a worker sent no object")
            moved = [place for name, place in theirs.folders.items() if name == "cann" and place != roots.folders[name]]
            if any(os.fsencode(place) in files[output] for place in (TOP, *moved)):
                raise Unusable("the compiler writes a worker's paths into the object")
            self._check_reads(files.get(depfile, b""), theirs)
            mode = 0o777 if output in reply.executable else 0o666
            with open(os.open(self._job.path(step.outputs[0]), os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
                file.write(files[output])
        return roots.real(text)

    def _check_reads(self, depfile: bytes, theirs: PortablePaths) -> None:
        """The worker has proved the files that our preprocessor read, and no others."""
        roots = self._job.config.roots
        file = Path(f"{self._job.path(self._job.step.depfiles[0])}.worker")
        file.write_bytes(depfile)
        if not (read := read_depfile(str(file))):
            raise Unusable("a worker did not list the files that it read")
        if others := [path for path in map(theirs.portable, read) if path not in self._files]:
            # GCC shortens the path of a system header where it can, and that depends on where a root is.
            known = {os.path.realpath(path) for path in self._inputs.read}
            for path in (path for path in map(roots.real, others) if os.path.realpath(path) not in known):
                raise Unusable(f"a worker read {roots.shown(path)}, which the preprocessor here did not")

    def _environment(self, programs: Mapping[str, str]) -> dict[str, str]:
        config = self._job.config
        variables = {name: config.environment[name] for name in _LOCALE if config.environment.get(name)}
        variables |= {name: config.roots.portable(value) for name, value in config.compiler_variables.items()}
        folders = sorted({os.path.dirname(path) for path in programs})
        if config.toolkit:
            folders = [*filter(None, [config.roots.portable(config.toolkit.bin)]), "<cann>/bin", *folders]
            variables.update(ASCEND_HOME_PATH="<cann>", ASCEND_TOOLKIT_HOME="<cann>", ASCEND_OPP_PATH="<cann>/opp")
            variables.update(LD_LIBRARY_PATH="<cann>/lib64")
        return {**variables, "PATH": ":".join(dict.fromkeys((*folders, "/usr/bin", "/bin")))}


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")
