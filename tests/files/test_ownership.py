"""What may be removed: nothing behind a link that leads out, and nothing that has changed."""

import os
import sys

import pytest

from harness import without_privileges
from scons_ascend.errors import AscendError
from scons_ascend.files.ownership import Folder, content_digest


@pytest.fixture
def ours(tmp_path):
    """A folder with a link to a neighbour, whose name starts like its own."""
    (tmp_path / "ours2").mkdir()
    (tmp_path / "ours2/file").write_text("theirs")
    (tmp_path / "ours/private").mkdir(parents=True)
    (tmp_path / "ours/private/out").symlink_to("../../ours2")
    return tmp_path / "ours"


def test_nothing_is_removed_through_a_link_that_leads_out(ours):
    folder = Folder(ours)
    behind_link = f"{ours}/private/out/file"
    folder.remove_if_unchanged(behind_link, [content_digest(behind_link)])
    folder.remove_file(behind_link)
    folder.remove_private(behind_link)
    with pytest.raises(AscendError, match="private/out is a link that leads out"):
        folder.require_inside(behind_link)
    folder.remove_private(f"{ours}/private")
    assert os.listdir(ours) == []
    assert (ours.parent / "ours2/file").read_text() == "theirs"


def test_a_link_inside_the_folder_or_to_it_is_followed(ours):
    (ours / "lib").symlink_to("private")
    (ours.parent / "alias").symlink_to("ours")
    (ours / "private/file").write_text("ours")
    Folder(ours.parent / "alias").remove_file(f"{ours.parent}/alias/lib/file")
    assert not (ours / "private/file").exists()


def test_only_a_file_with_our_content_is_removed(ours):
    for name in ("same", "changed"):
        (ours / name).write_text("ours")
    digest = content_digest(ours / "same")
    (ours / "changed").write_text("mine")
    (ours / "link").symlink_to("same")
    for name in ("link", "changed", "private", "absent", "same"):
        Folder(ours).remove_if_unchanged(str(ours / name), [digest])
    assert sorted(os.listdir(ours)) == ["changed", "link", "private"]


def test_read_only_folders_of_our_own_are_removed(project, ours):
    (ours / "private/a/b").mkdir(parents=True)
    (ours / "private/a/b/file").touch()
    for path, mode in (("private/a/b", 0o000), ("private/a", 0o500), ("../ours2", 0o555)):
        (ours / path).chmod(mode)
    code = "import sys, scons_ascend.files.ownership as o; o.Folder(sys.argv[1]).remove_private(sys.argv[2])"
    project.command(*without_privileges(), sys.executable, "-c", code, ours, ours / "private")
    assert os.listdir(ours) == []
    assert (ours.parent / "ours2").stat().st_mode & 0o777 == 0o555
