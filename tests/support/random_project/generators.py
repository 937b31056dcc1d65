"""Two generators. The second reads the first, and the program compiles what the first writes."""

from random_project.libraries import main_program
from random_project.part import Part, edit, slight_edit
from random_project.world import Link, Script

_FIRST = """\
set -e
cat "${1#--table=}" > "$2/table.c"
echo "int tile = ${TILE:-0};" >> "$2/table.c"
for file in data/*.in; do test ! -f "$file" || cat "$file"; done > "$2/all.txt"
cp data/tool.in "$2/tool"
"""
#: What else the first generator may do.
_HABITS = (
    "",
    'echo "int spare;" > "$2/spare.c"',
    'cp -rL data "$2/data" 2>/dev/null || true',
    'ln -s "$PWD/data" "$2/data"',
    'mkdir "$2/data"; echo locked > "$2/data/locked"; chmod 500 "$2/data"',
    'echo plain > "$2/data"',
)


class Generators(Part):
    outputs = ("gen/first/**/*", "gen/second*/**/*")

    def start(self):
        self.files["gen.sh"] = _FIRST + _HABITS[2]
        self.files["table.txt"] = "int table = 1; // version\n"
        self.files["data/tool.in"] = "true\n"
        self.files["data/linked.in"] = Link("../../afar/linked.txt")
        first = {"command": ["sh", "gen.sh", "--table=table.txt", "{out}"], "inputs": ["data/*.in"], "outputs": ["*.c"]}
        second = {"command": ["cp", "{first}/tool", "{first}/all.txt", "{out}"], "outputs": ["tool"]}
        first.update(environment=["TILE"], install="share/first")
        second.update(needs=["first"], install="share/second")
        self.manifest["generated"] = {"first": first, "second": second}
        main_program(self.manifest)["host_sources"].append("{first}/*.c")

    @slight_edit
    def change_habit(self):
        self.change(self.files, "gen.sh", [_FIRST + habit for habit in _HABITS])

    @slight_edit
    def change_table(self):
        self.change(self.files, "table.txt", [f"int table = {value}; // version\n" for value in (1, 2, 3)])

    @slight_edit
    def toggle_input(self):
        self.toggle(self.random.choice(("data/more.in", "../afar/linked.txt")), f"{self.random.randint(1, 3)}\n")

    @slight_edit
    def change_mode_of_input(self):
        self.change(self.files, "data/tool.in", ("true\n", Script("true\n")))

    @slight_edit
    def change_tile(self):
        self.change(self.world.project.environment, "TILE", ("1", "2", "3"))

    @edit
    def rename_generator(self):
        generated = self.manifest["generated"]
        old, new = ("second", "second2") if "second" in generated else ("second2", "second")
        generated[new] = generated.pop(old)
