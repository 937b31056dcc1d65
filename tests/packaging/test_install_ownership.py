"""'scons install' beside the user's files, and over what an earlier release installed."""

import json
import os
import shutil

import pytest

pytestmark = pytest.mark.slow

LISTING = "out/share/scons-ascend/installed.json"


def install(project, prefix="out", **options):
    return project.scons("soc=host", "install", f"prefix={prefix}", **options)


def generate(project, **texts):
    """Make the project install a small file of each name under 'data'."""
    script = "; ".join(f"echo {text} > $0/{name}" for name, text in texts.items())
    generator = {"command": ["sh", "-c", script, "{out}"], "outputs": ["*"], "install": "data"}
    project.manifest(json.dumps({"generated": {"g": generator}}))


def data(project):
    return {path.name: path.read_text().strip() for path in (project / "out/data").iterdir()}


def test_an_install_is_upgraded_from_a_new_build_folder_but_not_over_an_edit(project):
    generate(project, a=1, b=1)
    install(project)
    shutil.rmtree(project / "build")
    generate(project, a=2, b=2)
    install(project)
    project.write("out/data/b", "mine")
    generate(project, a=3, b=3)
    assert "out/data/b is in the way" in install(project, fails=True).err
    assert data(project) == {"a": "2", "b": "mine"}
    generate(project, c=4)
    install(project)
    assert data(project) == {"b": "mine", "c": "4"}


@pytest.mark.parametrize("keeps_build_folder", [True, False])
def test_a_prefix_of_a_release_without_checksums_is_taken_over(project, keeps_build_folder):
    generate(project, a=1, gone=1)
    install(project)
    names = json.loads((project / LISTING).read_text())
    (project / LISTING).unlink()
    (own_listing,) = (project / "build/.state").glob("installed-*.json")
    own_listing.write_text(json.dumps({name: (project / "out" / name).stat().st_mtime_ns for name in names}))
    if not keeps_build_folder:
        shutil.rmtree(project / "build")
    generate(project, a=2)
    install(project)
    assert data(project) == ({"a": "2"} if keeps_build_folder else {"a": "2", "gone": "1"})


def test_headers_with_one_name_keep_their_folders_and_sources_are_never_removed(project):
    sources = ["include/add/more.h", "include/add/tiling.h", "include/mul/tiling.h", "api/ops.h"]
    for path in sources:
        project.write(path, f"// {path}")
    project.manifest("libraries: {ops: {kind: static, host_sources: f.c, headers: ['include/**/*.h', api/ops.h]}}")
    project.write("f.c", "int f;")
    install(project)
    installed = sorted(
        os.path.relpath(path, project / "out/include") for path in (project / "out/include").rglob("*.h")
    )
    assert installed == ["add/more.h", "add/tiling.h", "mul/tiling.h", "ops.h"]

    install(project, prefix=".")
    assert (project / "include/ops.h").exists()
    project.manifest("libraries: {ops: {kind: static, host_sources: f.c}}")
    install(project, prefix=".")
    assert not (project / "include/ops.h").exists()
    assert [path for path in sources if not (project / path).exists()] == []
