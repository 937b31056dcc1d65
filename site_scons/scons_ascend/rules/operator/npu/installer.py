"""The step that packs a tree into a .run file, with the toolkit's own install script and makeself."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError
from scons_ascend.model import Command
from scons_ascend.rules.common.patterns import matching_files
from scons_ascend.rules.operator.npu.tools import OperatorTools

_MAKESELF_FLAGS = ("--help-header", "./help.info", "--tar-format", "posix", "--gzip", "--complevel", "4")
_CHECKSUM_FLAGS = ("--nomd5", "--sha256")


@dataclass(frozen=True)
class PackInstaller(Action):
    #: All that shapes the tree besides the step's inputs.
    contents: Action
    tree: str = field(compare=False)
    scripts: tuple[str, ...] = field(compare=False)

    name = "installer"
    uses_our_code = True

    def run(self, job: Job) -> None:
        name = os.path.basename(self.tree)
        staging = Path(job.path(job.step.main_output)).with_name("staging")
        shutil.copytree(self.tree, staging / "packages/vendors" / name)
        for script in map(Path, self.scripts):
            text = script.read_bytes().replace(b"vendor_name=customize", os.fsencode(f"vendor_name={name}"))
            (staging / script.name).write_bytes(text)
            (staging / script.name).chmod(0o755)
        (command,) = job.step.commands
        result = job.attempt(command, folder=str(staging))
        # makeself lists every file that it packs.
        job.accept(result if result.status else result._replace(text=""))
        job.require(command)


def add_installer_step(plan: Plan, tools: OperatorTools, tree_step: Step) -> None:
    folder = tools.generator_folder()
    makeself = f"{folder}/makeself/makeself.sh"
    header = f"{folder}/makeself/makeself-header.sh"
    scripts = matching_files(plan, os.path.dirname(folder), "scripts/*")
    if not plan.tracker.is_file(makeself) or not scripts:
        message = f"the toolkit has no makeself or no install scripts in {os.path.dirname(folder)}"
        raise AscendError(message, plan.target.at, "Remove 'installer'. The tree works without one.")
    output = plan.layout.installer(plan.target.name)
    args = (
        makeself,
        "--header",
        header,
        *_MAKESELF_FLAGS,
        *_CHECKSUM_FLAGS,
        "./",
        output,
        "version:1.0",
        "./install.sh",
    )
    step = Step(
        action=PackInstaller(tree_step.action, tree_step.output_folder, tuple(scripts)),
        owner=plan.target.name,
        label=plan.config.roots.shown(output),
        outputs=(output,),
        inputs=(*tree_step.outputs, *tree_step.inputs, makeself, header, *scripts),
        commands=(Command(plan.tool("bash"), args),),
        cacheable=False,
    )
    plan.add(step)
