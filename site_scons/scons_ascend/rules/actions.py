"""What each kind of step does."""

from __future__ import annotations

import fnmatch
import hashlib
import json
import os
import re
import shutil
import signal
from collections.abc import Callable
from pathlib import Path

from scons_ascend import PACKAGE
from scons_ascend.engine.console import without_colour
from scons_ascend.engine.job import Job, Result
from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of
from scons_ascend.formats.cxx.declarations import KernelDeclarations, read_preprocessed
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.model import Command
from scons_ascend.rules.kernel.frontends import actions

_SOURCE_ERROR = re.compile(r"^.+?:\d+(?::\d+)?: (?:fatal )?error: (.*)", re.MULTILINE)
_BACK_END = re.compile(
    r"stack (frame|size|overflow|space|usage)|exceeds? .*stack|spill|in backend|out of registers", re.I
)
_STOPPED = (-signal.SIGKILL, -signal.SIGINT, -signal.SIGTERM, 128 + signal.SIGKILL, 128 + signal.SIGINT)


def _compile(job: Job) -> None:
    for command in job.step.commands:
        if command is not job.step.commands[0] and "launches" in job.step.detail:
            _rewrite_launches(job)
        result = job.attempt(command)
        if result.status and "precompiled" in job.step.detail:
            result = _without_precompiled(job, command, result)
        job.accept(_retried(job, command, result))
        job.require(command)


def _retried(job: Job, command: Command, result: Result) -> Result:
    retry = job.step.detail["retry"]
    if not retry or not _worth_retrying(result) or (second := job.attempt(command, retry)).status:
        return result
    first_words = without_colour(result.text).strip().partition("\n")[0].replace("error:", "error,")
    fix = f"That can cost some speed. The first attempt said: {first_words or f'status {result.status}'}"
    job.warn(f"{job.step.label} compiled only on a retry with {' '.join(retry)}", fix)
    return second


def _without_precompiled(job: Job, command: Command, result: Result) -> Result:
    """Compile again with the header itself, if the compiler refused its precompiled form."""
    name = job.step.after[0].removesuffix(".gch")
    if name not in result.text and not re.search(r"pch|precompiled|\bAST\b", result.text, re.IGNORECASE):
        return result
    header = job.step.detail["precompiled"]
    job.warn(f"the compiler refused the precompiled {header}, so {job.step.label} is built without it", severity="note")
    return job.attempt(command._replace(args=tuple(header if word == name else word for word in command.args)))


def _rewrite_launches(job: Job) -> None:
    from scons_ascend.formats.cxx.launch_syntax import rewrite

    file = Path(job.path(job.step.temps[-1]))
    text = rewrite(file.read_text("utf-8", "surrogateescape"), _users_files(job), job.step.detail["launches"])
    file.write_text(text, "utf-8", "surrogateescape")


def _precompile(job: Job) -> None:
    step = job.step
    job.run_all()
    portable = job.config.roots.portable
    read = [
        (portable(path), hashlib.sha256(Path(path).read_bytes()).hexdigest())
        for path in read_depfile(job.path(step.temps[0])) or ()
    ]
    Path(job.path(step.outputs[0])).write_text(digest_of(read) + "\n")


def _embed(job: Job) -> None:
    from scons_ascend.rules.kernel.launchers import source

    image, description = (Path(path).read_bytes() for path in job.step.inputs)
    Path(job.path(job.step.outputs[0])).write_text(
        source(json.loads(description), job.step.detail["suffix"], image), "utf-8"
    )


def _worth_retrying(result: Result) -> bool:
    errors = _SOURCE_ERROR.findall(without_colour(result.text))
    return result.status not in (0, *_STOPPED) and all(map(_BACK_END.search, errors))


def _users_files(job: Job) -> Callable[[str], str | None]:
    """Return a function that gives a portable name to the user's files, and None to those of toolkit and system."""
    step, roots = job.step, job.config.roots
    folders = [folder for name, folder in roots.folders.items() if name not in ("project", "build")]
    theirs = ("<", *(f"{os.path.normpath(f)}/" for f in (*folders, "/usr/include", *step.commands[0].tool.system_dirs)))

    def name_of(path: str) -> str | None:
        path = os.path.normpath(path)
        return None if path.startswith(theirs) and path not in step.inputs else roots.portable(path)

    return name_of


def _scan(job: Job) -> None:
    """Preprocess as one core after another, until every core of the types that were found has been seen."""
    step, name_of = job.step, _users_files(job)
    found = KernelDeclarations()
    results: dict[str, Result] = {}
    needed = set() if step.detail["types"] else set(step.detail["cores"])
    for core, command, output in zip(step.detail["cores"], step.commands, step.temps[::2], strict=True):
        results[core] = job.attempt(command)
        if results[core].status == 0:
            job.require(command)
            text = Path(job.path(output)).read_text("utf-8", "surrogateescape")
            found = found.joined(read_preprocessed(text, name_of))
        needed.update(core for declared in found.all_types() for core in step.detail["types"].get(declared.type, ()))
        are_typed = all(entry.types or found.types for entry in found.entries)
        if needed and needed <= results.keys() and are_typed and not step.detail["views_differ"]:
            break
    # A source may well refuse a core that it is not meant for. The compile will repeat any warnings.
    failed = [core for core, result in results.items() if result.status]
    for core in failed:
        if core in needed or len(failed) == len(results):
            job.accept(results[core])
    Path(job.path(step.outputs[0])).write_text(json.dumps(found))


def _link(job: Job) -> None:
    from scons_ascend.rules.kernel.image_check import describe

    if job.step.detail.get("may_be_linked") and _is_linked(job.step.inputs[0]):
        shutil.copyfile(job.step.inputs[0], job.path(job.step.outputs[0]))
    else:
        try:
            job.run_all()
        except AscendError as error:
            is_keyed = any(entry["tiling_key"] is not None for entry in job.step.detail.get("entries", ()))
            if not is_keyed or not re.search("multiple definition|duplicate symbol", job.messages):
                raise
            fix = "The source is compiled once for each tiling key, so its other functions must be inline or static."
            raise AscendError(error.message, error.at, f"{fix}\n{error.fix}") from None
    if "entries" in job.step.detail:
        Path(job.path(job.step.outputs[1])).write_text(json.dumps(describe(job), indent=2) + "\n")


def _is_linked(path: str) -> bool:
    """Tell an ELF executable or shared object by its e_type."""
    with open(path, "rb") as file:
        head = file.read(18)
    return head[:4] == b"\x7fELF" and head[16:] in (b"\2\0", b"\3\0")


def _write(job: Job) -> None:
    for path, text in zip(job.step.outputs, job.step.detail["texts"], strict=True):
        Path(job.path(path)).write_text(text, "utf-8", "surrogateescape")


def _generate(job: Job) -> None:
    """Run in the real folder, which is emptied first: a generator may write that folder's name into its files."""
    step = job.step
    out = f"{job.config.out}/gen/{step.owner}"
    shutil.rmtree(out, ignore_errors=True)
    for folder in (out, f"{job.config.out}/obj/{step.owner}/work"):
        os.makedirs(folder, exist_ok=True)
    for name in step.detail["outputs"]:
        if not re.search(r"[*?\[]", name):
            os.makedirs(os.path.dirname(f"{out}/{name}"), exist_ok=True)
    folder = step.detail["folder"]
    where = {"PWD": os.path.normpath(os.path.join(job.config.workspace.root, folder)), "PYTHONDONTWRITEBYTECODE": "1"}
    job.accept(job.attempt(step.commands[0], folder=folder, environment=where), folder)
    paths = sorted(f"{parent}/{name}" for parent, _, names in os.walk(out) for name in names)
    job.also_wrote = [path for path in paths if os.path.isfile(path)]
    names = [path[len(out) + 1 :] for path in job.also_wrote]
    for wanted in step.detail["outputs"]:
        wanted = os.path.normpath(wanted)
        if not any(
            name == wanted or name.startswith(f"{wanted}/") or fnmatch.fnmatch(name, wanted.replace("**/", "*"))
            for name in names
        ):
            wrote = (
                f"It wrote {', '.join(names[:5])}." if names else "It must write into the folder that {out} stands for."
            )
            fix = f"{wrote}\n{job.pasteable(step.commands[0].argv, folder)}"
            raise job.failure(f"it exited with status 0 but did not write '{wanted}'", fix)
    listing = {name: hashlib.sha256(Path(out, name).read_bytes()).hexdigest() for name in names}
    Path(job.path(step.outputs[0])).write_text(json.dumps(listing, indent=2) + "\n")


def _check(job: Job) -> None:
    path = os.pathsep.join(filter(None, (os.path.dirname(PACKAGE), job.config.environment.get("PYTHONPATH"))))
    job.accept(job.attempt(job.step.commands[0], environment={"PYTHONPATH": path}))
    Path(job.path(job.step.outputs[0])).write_text(job.messages)


ACTIONS: dict[str, Callable[[Job], None]] = {
    "compile": _compile,
    "preprocess": Job.run_all,
    "precompile": _precompile,
    "archive": Job.run_all,
    "embed": _embed,
    "scan": _scan,
    "translate": Job.run_all,
    "lower": actions.lower,
    "rewrite": actions.rewrite_ir,
    "link": _link,
    "write": _write,
    "generate": _generate,
    "check": _check,
}
