"""A generator depends on the files that its command names, and on the variables that it gets."""

import json

import pytest

from harness import HOST

pytestmark = pytest.mark.slow

#: For each file, an argument that names it.
SPELLINGS = {
    "a.csv": "--table=a.csv",
    "Makefile": "Makefile",
    "b.txt": "@b.txt",
    "c.txt": "-fc.txt",
    "sub/d.txt": "--pair=key=x.txt,sub/d.txt",
    "e f.txt": "--table=e f.txt",
    "g h.txt": "cat 'g h.txt' | sort",
    "i.txt": "sort <i.txt >log.txt",
    "more/j.dat": "wc more/*.dat",
    "k.txt": "./sub/../k.txt",
}


def generators(project, commands, **keys):
    declared = {name: {"command": command, "outputs": ["x"], **keys} for name, command in commands.items()}
    project.manifest(json.dumps({"socs": ["host"], "generated": declared}))


def test_each_named_file_counts_however_it_is_spelled(project):
    touch = ["sh", "-c", 'touch "$0/x"', "{out}"]
    names = [f"g{number}" for number in range(len(SPELLINGS))]
    generators(project, {name: [*touch, word] for name, word in zip(names, SPELLINGS.values(), strict=True)})
    for path in (*SPELLINGS, "log.txt", "unnamed.txt"):
        project.write(path, "one")
    project.scons()
    for path in ("log.txt", "unnamed.txt"):
        project.write(path, "two")
    assert project.scons().steps == []
    for path in SPELLINGS:
        project.write(path, "two")
    assert project.scons().ran("generate") == names
    (project / "a.csv").chmod(0o755)
    assert project.scons().ran("generate") == ["g0"]
    assert project.scons("cache=force").ran("generate") == names


def test_the_variables_count_as_the_command_gets_them(project):
    generators(project, {"g": ["sh", "-c", 'echo "$LISTED $SET" > "$0/x"', "{out}"]}, environment=["LISTED"])

    def build(script_variables, **shell):
        project.sconstruct(f"env['ENV'].update({script_variables!r})\nenv.AscendProject('ascend.yaml')")
        runs = len(project.scons(**shell).steps)
        return runs, (project / HOST / "gen/g/x").read_text().split()

    assert build({"SET": "a"}, LISTED="shell") == (1, ["shell", "a"])
    assert build({"SET": "b"}, LISTED="shell") == (1, ["shell", "b"])
    assert build({"SET": "b", "LISTED": "script"}, LISTED="shell") == (1, ["script", "b"])
    assert build({"SET": "b", "LISTED": "script"}, LISTED="hidden", OTHER="1") == (0, ["script", "b"])


def test_a_glob_finds_files_behind_links_that_dangled(project):
    generators(project, {"g": ["sh", "-c", 'touch "$0/x"', "{out}"]}, inputs=["data/*.txt", "data/*/*.txt"])
    for path in ("data/a.txt", "data/sub/b.txt"):
        project.write(path, "")
    (project / "data/file.txt").symlink_to("../../outside/file")
    (project / "data/folder").symlink_to("../../outside/folder")
    project.scons()
    for path, name in (("file", "data/file.txt"), ("folder/c.txt", "data/folder/c.txt")):
        project.write(f"../outside/{path}", "")
        assert f"because {name} is a new input" in project.scons("explain=1").out
