"""What the link of an image does: run the linker, check the image, and write its JSON."""

from __future__ import annotations

import json
import re
import shutil
from dataclasses import dataclass
from typing import Any

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action
from scons_ascend.errors import AscendError
from scons_ascend.workspace.programs import LINK_VARIABLES

#: The values of e_type, as bytes, for an ELF executable and a shared object.
_LINKED_TYPES = (b"\2\0", b"\3\0")


@dataclass(frozen=True)
class LinkImage(Action):
    """The step's outputs are the image and its JSON."""

    #: What the image should hold.
    expectation: dict[str, Any]

    name = "link"
    is_link = True
    uses_our_code = True
    uses_output_names = True
    variables = LINK_VARIABLES

    def line_variable(self) -> str:
        return "AICORELINKCOMSTR"

    def run(self, job: Job) -> None:
        from scons_ascend.rules.kernel.image_check import describe

        image, json_file = job.step.outputs
        first_object = job.step.inputs[0]
        if self.expectation["may_be_linked"] and _is_linked(first_object):
            shutil.copyfile(first_object, job.path(image))
        else:
            self._link(job)
        job.write_text(json_file, json.dumps(describe(job, self.expectation), indent=2) + "\n")

    def _link(self, job: Job) -> None:
        try:
            job.run_all()
        except AscendError as error:
            is_keyed = any(entry["tiling_key"] is not None for entry in self.expectation["entries"])
            if not is_keyed or not re.search("multiple definition|duplicate symbol", job.messages):
                raise
            fix = "The source is compiled once for each tiling key, so its other functions must be inline or static."
            raise AscendError(error.message, error.at, f"{fix}\n{error.fix}") from None


def _is_linked(path: str) -> bool:
    with open(path, "rb") as file:
        head = file.read(18)
    return head[:4] == b"\x7fELF" and head[16:] in _LINKED_TYPES
