"""Harm to the build folder and the cache, and files of the user's among the outputs."""

import shutil
from pathlib import Path

from random_project.part import Part, edit, record_loss, slight_edit
from random_project.world import USERS, overwrite_unseen


def damage(path, random):
    data = bytearray(path.read_bytes() or b"?")
    how = random.choice(("delete", "truncate", "flip"))
    if how == "delete":
        path.unlink()
    elif how == "truncate":
        path.write_bytes(data[: random.randrange(len(data))])
    else:
        data[random.randrange(len(data))] ^= 1
        overwrite_unseen(path, data)


class Damage(Part):
    @slight_edit
    def damage_output(self):
        self._damage_one(self._found("kernels/*", "lib/*", "bin/*", "include/*", "vendors/**/*"))

    @slight_edit
    def flip_execute_bits(self):
        """Most outputs are written again for other edits, so every one is hit."""
        for path in self._found("kernels/*", "lib/*", "bin/*"):
            path.chmod(path.stat().st_mode ^ 0o111)

    @slight_edit
    def damage_intermediate(self):
        self._damage_one(self._found("obj/*/*.o", "obj/*/*.json", "obj/*/*.zip", "gen/*/*"))

    @edit
    def damage_state(self):
        self._damage_one(self._found(self.random.choice(("obj/.shared/*", "obj/.state", "../../.state/project"))))

    @edit
    def damage_cache(self):
        files = sorted(path for path in (self.world.top / "cache").rglob("*") if path.is_file())
        for path in self.random.sample(files, len(files) // 4):
            damage(path, self.random)

    @edit
    def delete_outputs(self):
        part = self.random.choice(("kernels", "lib", "gen", "vendors", "."))
        shutil.rmtree(self.random.choice(self.world.outs()) / part, ignore_errors=True)

    @edit
    def add_users_file(self):
        folder = self.random.choice(self.world.outs()) / self.random.choice(("kernels", "lib", "bin", "."))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{USERS}file{self.random.choice(('.o', '.json', '.so'))}").write_text("mine")

    @record_loss
    def damage_record(self):
        self._damage_one(self._found("obj/*/*.record"))

    @record_loss
    def delete_intermediates(self):
        shutil.rmtree(self.random.choice(self.world.outs()) / "obj", ignore_errors=True)

    @record_loss
    def clean(self):
        self.world.run_scons("-c", ".")

    def _found(self, *patterns):
        paths = [path for out in self.world.outs() for pattern in patterns for path in out.glob(pattern)]
        files = [path for path in filter(Path.is_file, paths) if not path.is_symlink()]
        return sorted(path for path in files if not path.name.startswith(USERS))

    def _damage_one(self, paths):
        if paths:
            damage(self.random.choice(paths), self.random)
