"""The step that writes the launch headers of a kernel which a library or a program embeds."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.kernel import launchers
from scons_ascend.rules.kernel.products import image_files, launcher_suffix


def add_launch_headers(plan: Plan) -> None:
    """The launchers' parameters are known only when the link has written the kernel's JSON."""
    json_file = image_files(plan.target, plan.config).json
    plan.wait_for([json_file])
    try:
        kernel = kernel_json.read(plan.tracker.read(json_file) or b"", json_file)
    except AscendError:
        # Only a provisional plan can find the file missing or damaged, and the link is about to write it.
        return

    try:
        headers = launchers.headers(kernel.name, kernel.entries, launcher_suffix(plan.target))
    except AscendError as error:
        raise AscendError(error.message, plan.target.at, error.fix) from None
    texts = {f"{plan.layout.include}/{file}": text for file, text in headers.items()}
    add_write_step(plan, "launch headers", texts)
