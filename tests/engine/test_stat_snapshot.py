"""A few files of a snapshot stand for all of them, when the build asks what changed while a step ran."""

import os

from scons_ascend.engine.deps.races import StatSnapshot


def test_the_newest_file_of_a_folder_and_each_link_that_was_read_stand_for_it(tmp_path):
    (tmp_path / "old.h").write_text("")
    (tmp_path / "link.h").symlink_to("old.h")
    (tmp_path / "unread.h").symlink_to("old.h")
    (tmp_path / "new.h").write_text("")
    paths = [str(tmp_path / name) for name in ("old.h", "link.h", "new.h")]
    assert StatSnapshot(paths, os.stat).representatives == set(paths[1:])
