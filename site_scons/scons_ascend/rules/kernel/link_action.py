"""What the link of an image does: run the linker, check the image, and write its JSON."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action
from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json_writer
from scons_ascend.rules.kernel.expected_image import ExpectedImage
from scons_ascend.rules.kernel.products import ImageFiles
from scons_ascend.workspace.programs import LINK_VARIABLES

_ELF_MARK = b"\x7fELF"
#: Where an ELF header has its two bytes of e_type.
_ELF_TYPE = slice(16, 18)
#: The values of e_type for an executable and for a shared object.
_LINKED_TYPES = (b"\2\0", b"\3\0")


@dataclass(frozen=True)
class LinkImage(Action):
    """The step's outputs are its ``ImageFiles``."""

    expected_image: ExpectedImage
    #: Whether the first input may be a finished image already. Such an image is copied.
    may_be_linked: bool

    name = "link"
    is_link = True
    uses_our_code = True
    uses_output_names = True
    variables = LINK_VARIABLES

    def line_variable(self) -> str:
        return "AICORELINKCOMSTR"

    def run(self, job: Job) -> None:
        from scons_ascend.rules.kernel.image_check import check_image

        files = ImageFiles(*job.step.outputs)
        first_object = job.step.inputs[0]
        if self.may_be_linked and _is_linked(first_object):
            shutil.copyfile(first_object, job.path(files.image))
        else:
            self._link(job)
        description = check_image(job, self.expected_image)
        job.write_text(files.json, kernel_json_writer.write(description))

    def _link(self, job: Job) -> None:
        try:
            job.run_all()
        except AscendError as error:
            has_keys = any(entry.json.tiling_key is not None for entry in self.expected_image.entries)
            is_compiled_twice = has_keys or len(self.expected_image.type.cores) > 1
            if not is_compiled_twice or not re.search("multiple definition|duplicate symbol", job.messages):
                raise
            fix = (
                "The source is compiled once for each tiling key and core, "
                "so its other functions must be inline or static."
            )
            raise AscendError(error.message, error.at, f"{fix}\n{error.fix}") from None


def _is_linked(path: str) -> bool:
    with open(path, "rb") as file:
        header = file.read(_ELF_TYPE.stop)
    return header.startswith(_ELF_MARK) and header[_ELF_TYPE] in _LINKED_TYPES
