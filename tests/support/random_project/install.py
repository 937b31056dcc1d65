"""Every build also installs, into a prefix that has files of the user's too."""

from random_project.part import Part, edit, slight_edit
from random_project.world import USERS
from scons_ascend.files.io import digest_of


class Install(Part):
    def start(self):
        self.files.update({f"api/{name}": f"// {name} 1 // version\n" for name in ("add/x.h", "mul/x.h", "y.h")})

    def words(self, build_dir):
        return ["install", f"prefix={self._prefix(build_dir)}"]

    def other_outputs(self, build_dir):
        prefix = self._prefix(build_dir)
        # A kill may leave a copy that was not yet renamed.
        paths = [path for path in prefix.rglob("*") if path.suffix != ".tmp"]
        return {f"installed {path.relative_to(prefix)}": path for path in paths}

    def own_folders(self):
        return [self._prefix(self.world.build_dir)]

    @edit
    def change_installed_headers(self):
        """One library has them, as two could not both install an x.h."""
        libraries = list(self.manifest["libraries"].values())
        for library in libraries:
            library.pop("headers", None)
        self.change(self.random.choice(libraries), "headers", (["api/y.h"], ["api/**/*.h"], ["api/add/x.h"], []))

    @slight_edit
    def harm_installed_file(self):
        files = self.world.output_files(self.world.build_dir)
        names = sorted(name for name in files if name.startswith(("installed bin/", "installed lib/")))
        if not names:
            return
        path = files[self.random.choice(names)]
        if path.suffix == ".cmake" or self.random.random() < 0.5:
            path.unlink()
        else:
            path.chmod(path.stat().st_mode ^ 0o111)

    @edit
    def add_users_file_to_prefix(self):
        folder = self._prefix(self.world.build_dir) / self.random.choice(("lib", "include", "share/first"))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{USERS}file").write_text("mine")

    def _prefix(self, build_dir):
        """An install removes only what the same build folder, SoCs and profile have installed. So each has its own."""
        if build_dir != self.world.build_dir:
            return build_dir / "install"
        return self.world.top / "prefixes" / digest_of(self.world.outs())[:8]
