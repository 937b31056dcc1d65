"""What the steps of the MLIR and LLVM IR front ends do."""

from __future__ import annotations

import os
import re
from pathlib import Path

from scons_ascend.engine.job import Job

_LOCATION = re.compile(r'loc\("([^"]*)":(\d+):(\d+)\): ')


def lower(job: Job) -> None:
    """Run bishengir-compile. It reports success whether or not hivmc wrote anything."""
    step, (command,) = job.step, job.step.commands
    folders = command.tool.system_dirs
    path = os.pathsep.join(dict.fromkeys((*reversed(folders), job.config.environment.get("PATH", os.defpath))))
    result = job.attempt(command, environment={"PATH": path, "BISHENG_INSTALL_PATH": folders[0]})
    text = _LOCATION.sub(lambda at: f"{job.config.roots.shown(at[1])}:{at[2]}:{at[3]}: ", result.text)
    job.accept(result._replace(text=text))

    output, lowered = map(job.path, step.outputs)
    # Older releases put the finished code under a name of their own.
    names = [f"{stem}{ending}" for ending in ("_reloc.o", ".o") for stem in (output.removesuffix(".o"), output)]
    if not (written := next((name for name in names if os.path.isfile(name) and os.path.getsize(name)), None)):
        fix = job.pasteable(command.argv, environment=result.environment)
        raise job.failure("bishengir-compile exited with status 0, but hivmc wrote no code", fix)
    os.replace(written, output)
    module = Path(job.path(step.temps[0]), "module.hivm.opt.mlir")
    Path(lowered).write_bytes(module.read_bytes() if module.is_file() else b"")


def rewrite_ir(job: Job) -> None:
    from scons_ascend.formats.llvm15 import rewrite

    data = Path(job.step.inputs[0]).read_bytes()
    if data.startswith(b"BC\xc0\xde"):
        raise job.failure("it is bitcode, not text", "Convert it with the llvm-dis of the LLVM that wrote it.")
    text = rewrite(data.decode("utf-8-sig", "surrogateescape"))
    Path(job.path(job.step.outputs[0])).write_bytes(text.encode("utf-8", "surrogateescape"))
