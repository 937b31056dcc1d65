"""The step that writes the launch headers of a kernel which a library or a program embeds."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats import kernel_json
from scons_ascend.manifest.versions import satisfies
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.kernel import launchers
from scons_ascend.rules.kernel.products import image_files, launcher_suffix


def add_launch_headers(plan: Plan) -> None:
    """The launchers' parameters are known only when the link has written the kernel's JSON."""
    _check_release(plan)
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


def _check_release(plan: Plan) -> None:
    toolkit = plan.config.toolkit
    releases = plan.toolchain.launchers
    if toolkit and toolkit.version and releases and not satisfies(toolkit.version, releases):
        message = (
            f"the launchers of '{plan.target.name}' need CANN {releases.text}, but {toolkit.root} is {toolkit.version}"
        )
        fix = (
            "Choose a newer toolkit with cann=DIR, or take the kernel out of 'kernels:' lists.\n"
            "If this ACL has aclrtLaunchKernelWithHostArgs, set 'launchers' in a toolchain file of your own."
        )
        raise AscendError(message, plan.target.at, fix)
