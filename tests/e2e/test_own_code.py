"""A change to this package's code, or to the part of SCons that it hooks into, never goes unnoticed."""

import shutil
from pathlib import Path

import SCons

from harness import CHECKOUT


def test_an_edit_to_the_editor_code_renews_the_editor_files(npu):
    package = npu.use_copy_of_package()
    npu.kernels(k="aiv_only")
    npu.scons("ide")
    file = package / "ide/clang_commands.py"
    file.write_text(file.read_text().replace('"-nocudalib"', '"-nocudalib", "-DEDITED"'))
    npu.scons("ide")
    assert "-DEDITED" in (npu / "compile_commands.json").read_text()


def test_an_edit_in_a_nested_folder_of_the_package_links_again(npu):
    package = npu.use_copy_of_package()
    npu.kernels(k="aiv_only")
    npu.scons()
    with open(package / "engine/remote/tree.py", "a") as file:
        file.write("# edited\n")
    run = npu.scons("explain=1")
    assert (run.compiled, run.linked) == ([], ["k.o"])
    assert "because the tool scons-ascend changed" in run.out


def test_a_scons_that_bypasses_the_hook_fails_the_build(npu, tmp_path):
    copy = shutil.copytree(Path(SCons.__file__).parent, tmp_path / "changed/SCons")
    main = copy / "Script/Main.py"
    text = main.read_text().replace("SCons.Taskmaster.Job.Jobs(", "Jobs(")
    main.write_text(
        text.replace("\nimport SCons.Warnings\n", "\nimport SCons.Warnings\nfrom SCons.Taskmaster.Job import Jobs\n")
    )
    npu.environment["PYTHONPATH"] = f"{copy.parent}:{CHECKOUT / 'site_scons'}"
    npu.kernels(k="aiv_only")
    run = npu.scons(fails=True)
    assert "hook into SCons" in run.err
    assert npu.outputs() == {}
    assert npu.scons("-h").err == ""
