"""SCons keeps a file of its own in the project's folder."""

from harness import kernel_source


def test_no_file_appears_in_the_projects_folder_once_steps_have_begun(npu):
    npu.manifest("""
        generated:
          listing: {command: [sh, -c, 'ls -A > "$0"', "{out}/names.txt"], outputs: [names.txt]}
        kernels:
          k: {sources: k.cpp, type: aiv_only, needs: [listing]}
    """)
    npu.write("k.cpp", kernel_source("k"))
    npu.scons("k")
    (listing,) = (npu / "build").rglob("names.txt")
    assert set(listing.read_text().split()) == {path.name for path in npu.root.iterdir()}
