"""Where the files of init --ci get scons-ascend from."""

import json
import shlex
import subprocess

import pytest
import yaml

from harness import need
from scons_ascend.cli import ci_files, own_origin

URL = "https://forge.invalid/team/scons-ascend"


def installed(files):
    """What the workflow and each container hand to pip."""
    requirements = {yaml.safe_load(files.pop(".github/workflows/ascend.yml"))["env"]["SCONS_ASCEND"]}
    for text in files.values():
        requirements.add(shlex.split(json.loads(text)["postCreateCommand"])[4])
    (requirement,) = requirements
    return requirement


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ({"url": URL, "vcs_info": {"vcs": "git", "commit_id": "abc"}}, f"git+{URL}@abc"),
        ({"url": f"{URL}.whl".replace("//", "//me:secret@"), "archive_info": {}}, f"{URL}.whl"),
        ({"url": "file:///home/me/a.whl", "archive_info": {}}, None),
        ({}, None),
    ],
)
def test_ci_installs_from_where_this_copy_came_from_and_never_by_name(monkeypatch, capsys, origin, expected):
    monkeypatch.setattr(own_origin, "_direct_url", lambda: origin)
    requirement = installed(ci_files.workflow_and_containers(""))
    warning = capsys.readouterr().err
    if expected:
        assert (requirement, warning) == (expected, "")
    else:
        assert requirement.startswith("./") and f"Replace {requirement} in the workflow" in warning


def test_a_clone_is_named_by_its_commit_once_its_remote_has_that(monkeypatch, tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@test.invalid"]
        return subprocess.check_output([need("git"), *identity, *arguments], cwd=tmp_path, text=True).strip()

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "first")
    git("remote", "add", "origin", URL)
    monkeypatch.setattr(own_origin, "_direct_url", lambda: {"url": tmp_path.as_uri(), "dir_info": {}})
    assert own_origin.requirement() == ""
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert own_origin.requirement() == f"git+{URL}@{git('rev-parse', 'HEAD')}"


def test_a_given_place_stays_text(project):
    given = """wheels/it's "mine" $HOME {image}.whl"""
    assert "Add --ci" in project.cli("init", "--install-from", given, fails=True).err
    assert project.cli("init", "--ci", "--install-from", given).err == ""
    paths = [path for path in project.root.glob(".*/**/*") if path.is_file()]
    assert installed({str(path.relative_to(project.root)): path.read_text() for path in paths}) == given
