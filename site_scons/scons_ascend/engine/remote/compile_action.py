"""Turning one compile command into an action that a worker can run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.remote import script
from scons_ascend.engine.remote.failures import Unusable
from scons_ascend.engine.remote.input_root import InputRoot
from scons_ascend.engine.remote.inputs import OBJECT_FLAGS, CompileInputs, preprocessor_argv
from scons_ascend.engine.remote.protocol import Digest
from scons_ascend.engine.remote.worker_layout import OUTPUT_ROOT, WorkerLayout, is_define, is_sent
from scons_ascend.engine.step import Step
from scons_ascend.model import Tool
from scons_ascend.workspace.configuration import Configuration

#: These decide the language of the compiler's messages.
_LOCALE_VARIABLES = ("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES")


def can_run_remotely(step: Step) -> bool:
    """Tell whether a step is one command that compiles an object and lists what it read."""
    if not step.action.may_run_remotely() or not step.cacheable:
        return False
    if not step.depfiles or len(step.commands) != 1:
        return False
    return any(argument in OBJECT_FLAGS for argument in step.commands[0].args)


class RemoteCompile:
    """The files that a worker gets for one compile, and the files that it is to send back."""

    def __init__(self, job: Job, tool: Tool, argv: Sequence[str], inputs: CompileInputs) -> None:
        self.job = job
        self.inputs = inputs
        self._roots = job.config.roots
        #: The digest of every file that the compile needs, by its portable path.
        self.needed_files = {**inputs.sources, **inputs.programs}
        #: The portable path that a worker uses for each file that the step writes.
        self.renamed_outputs: dict[str, str] = {}
        for number, path in enumerate(job.step.written):
            _, extension = os.path.splitext(path)
            self.renamed_outputs[path] = f"<{OUTPUT_ROOT}>/{number}{extension}"

        include_path = map(self._roots.portable, job.step.search)
        include_folders = [folder for folder in include_path if is_sent(folder)]
        self.layout = WorkerLayout(self._roots.folders, [*self.needed_files, *include_folders])

        #: What the worker may send back, by paths in the input root.
        self.outputs = [script.LOG_FILE, script.DIFFERENCE_FILE, script.ROOTS_FILE]
        for path in job.step.written:
            self.outputs.append(self.output_in_input_root(path))

        self.input_root = InputRoot()
        for folder in (*include_folders, "<project>", f"<{OUTPUT_ROOT}>"):
            self.input_root.add_folder(self.layout.path_in_input_root(folder))
        self._add_needed_files()
        self._add_data(script.SCRIPT_FILE, script.script_for(self._task(tool, argv), self.layout))

    def output_in_input_root(self, path: str) -> str:
        """Return where a worker puts a file that the step writes."""
        return self.layout.path_in_input_root(self.renamed_outputs[path])

    def _add_needed_files(self) -> None:
        """The worker gets a copy of our files, and only a checksum for those that it must have itself."""
        checksums = {}
        for path, digest in self.needed_files.items():
            if is_sent(path):
                self._add_file(path, digest)
            else:
                checksums[path] = digest
        self._add_data(script.CHECKSUMS_FILE, script.checksums_for(checksums))

    def _add_file(self, portable_path: str, sha256: str) -> None:
        file = Path(self._roots.real(portable_path))
        try:
            size = file.stat().st_size
        except OSError:
            raise Unusable from None
        self.input_root.add_file(
            path=self.layout.path_in_input_root(portable_path),
            digest=Digest(hash=sha256, size=size),
            content=file,
            executable=portable_path in self.inputs.programs,
        )

    def _add_data(self, path: str, data: bytes) -> None:
        self.input_root.add_file(path=path, digest=Digest.of(data), content=data)

    def _task(self, tool: Tool, argv: Sequence[str]) -> script.WorkerTask:
        config = self.job.config
        compile_argv = [self._portable_argument(argument) for argument in argv]
        object_path = self.renamed_outputs[self.job.step.main_output]
        preprocess_argv = []
        for argument in preprocessor_argv(compile_argv):
            if argument == object_path:
                preprocess_argv.append(script.PREPROCESSED_FILE)
            else:
                preprocess_argv.append(argument)
        return script.WorkerTask(
            toolkit=config.workspace.variables.remote_cann or self._roots.folders.get("cann", ""),
            environment=_worker_environment(config, self.inputs.programs),
            compiler_argv=compile_argv[: len(tool.argv)],
            compiler_version=tool.version,
            preprocess_argv=preprocess_argv,
            preprocessed_digest=self.inputs.preprocessed_digest,
            compile_argv=compile_argv,
        )

    def _portable_argument(self, argument: str) -> str:
        if argument in self.renamed_outputs:
            return self.renamed_outputs[argument]
        if is_define(argument):
            return argument
        return self._roots.portable(argument)


def _worker_environment(config: Configuration, programs: Iterable[str]) -> dict[str, str]:
    """Return the few variables that matter to a compile, with portable paths."""
    variables = {}
    for name in _LOCALE_VARIABLES:
        if config.environment.get(name):
            variables[name] = config.environment[name]
    for name, value in config.compiler_variables.items():
        variables[name] = config.roots.portable(value)

    program_folders = []
    if config.toolkit:
        variables["ASCEND_HOME_PATH"] = "<cann>"
        variables["ASCEND_TOOLKIT_HOME"] = "<cann>"
        variables["ASCEND_OPP_PATH"] = "<cann>/opp"
        variables["LD_LIBRARY_PATH"] = "<cann>/lib64"
        if config.toolkit.bin:
            program_folders.append(config.roots.portable(config.toolkit.bin))
        program_folders.append("<cann>/bin")
    program_folders += sorted(map(os.path.dirname, programs))
    program_folders += ["/usr/bin", "/bin"]
    without_repeats = dict.fromkeys(program_folders)
    variables["PATH"] = ":".join(without_repeats)
    return variables
