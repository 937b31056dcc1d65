"""Every path in the build folder.

.state/                  what is known of the whole project, and of the last build
ide/                     files for editors
install/                 the default prefix
<soc>/<profile>/         or <soc>/<profile>-emu/ under run_mode=emu
    kernels/, lib/, bin/, include/, vendors/      the public outputs
    set-aside/           what stood in the place of an output, and was not as we had written it
    obj/<target>/        intermediates, and the records of the target's steps
    gen/<target>/        generated sources
"""

from __future__ import annotations

#: The database that editors read. It lies beside the SConstruct, not in the build folder.
DATABASE = "compile_commands.json"


class BuildLayout:
    """The paths that all SoCs and profiles share."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.state = f"{root}/.state"
        self.lock = f"{self.state}/lock"
        #: While steps run, the mark that their processes carry.
        self.process_mark = f"{self.state}/running"
        #: The file tracker's answers about manifests, toolchain files and programs.
        self.project_state = f"{self.state}/project"
        #: The result of the last build.
        self.result = f"{self.state}/result.json"
        #: The result of the last build that ran a step, which is what the report shows.
        self.last_work = f"{self.state}/last-build.json"
        self.plan_file = f"{root}/plan.json"
        self.report = f"{root}/report.html"
        self.install_prefix = f"{root}/install"
        #: The view that 'scons ide' chose. Builds keep the editor's database current while this file exists.
        self.editor_view = f"{self.state}/editor"
        #: The files that the editor's database rests on.
        self.editor_inputs = f"{self.state}/editor.files"
        self.ide = f"{root}/ide"
        #: Headers that a build would generate, as well as they can be told before it has.
        self.provisional_headers = f"{self.ide}/include"
        #: Copies of headers in which clangd could not read the device compiler's qualifiers.
        self.plain_headers = f"{self.ide}/plain"
        #: Tells clangd to read those copies in the place of the headers.
        self.header_overlay = f"{self.ide}/overlay.json"
        #: The folder of the database that has the real compiler's commands.
        self.compiler_database = f"{self.ide}/compiler"

    def editor_state(self, soc: str) -> str:
        """The file that keeps what each target adds to the editor's view."""
        return f"{self.state}/editor.{soc}"

    def install_listing(self, key: str) -> str:
        """The file that lists what one install put under its prefix."""
        return f"{self.state}/installed-{key}.json"

    def outputs(self, soc: str, profile: str, is_emulated: bool = False) -> OutputLayout:
        ending = "-emu" if is_emulated else ""
        return OutputLayout(f"{self.root}/{soc}/{profile}{ending}")


class OutputLayout:
    """The paths of one SoC and profile."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.kernels = f"{root}/kernels"
        self.lib = f"{root}/lib"
        self.bin = f"{root}/bin"
        self.include = f"{root}/include"
        self.set_aside = f"{root}/set-aside"
        self.all_obj = f"{root}/obj"
        self.all_gen = f"{root}/gen"
        # The next four start with a dot, which the name of a target cannot.
        #: The file tracker's answers about targets.
        self.state = f"{self.all_obj}/.state"
        #: What each target adds to plan.json.
        self.saved_plan = f"{self.all_obj}/.plan"
        #: Holds a folder for each running step.
        self.scratch = f"{self.all_obj}/.scratch"
        #: Holds the lists of toolkit headers that the records of many steps refer to.
        self.shared_reads = f"{self.all_obj}/.shared"

    def obj(self, target: str) -> str:
        return f"{self.all_obj}/{target}"

    def gen(self, target: str) -> str:
        return f"{self.all_gen}/{target}"

    def package(self, name: str) -> str:
        """The tree of an operator package."""
        return f"{self.root}/vendors/{name}"

    def package_mark(self, name: str) -> str:
        """The file of a package's tree that is put in place last, and so stands for the whole."""
        return f"{self.package(name)}/version.info"

    def installer(self, package: str) -> str:
        return f"{self.root}/vendors/{package}.run"

    def link_warning(self, target: str, library: str) -> str:
        """The file that has the warning of the symbols that a library lacks. It is empty if there are none."""
        return f"{self.obj(target)}/{library.rpartition('/')[2]}.warning"

    def check_log(self, target: str) -> str:
        """The file that has what a target's check printed, if it passed."""
        return f"{self.obj(target)}/check.log"

    def check_memory_log(self, target: str) -> str:
        """The file that has the on-chip memory that a target's last check used on the CPU."""
        return f"{self.obj(target)}/check.memory"

    def check_folder(self, target: str) -> str:
        """The scratch folder of a target's check."""
        return f"{self.obj(target)}/check"

    def generator_listing(self, generator: str) -> str:
        """The file that lists what a generator wrote."""
        return f"{self.obj(generator)}/outputs.json"

    def generator_work(self, generator: str) -> str:
        """The folder that a generator may keep its own intermediates in."""
        return f"{self.obj(generator)}/work"

    def holds(self, path: str) -> bool:
        return path.startswith(f"{self.root}/")

    def is_public(self, path: str) -> bool:
        return self.holds(path) and not self.private_owner(path)

    def private_owner(self, path: str) -> str:
        """Return the name of the target in whose obj or gen folder a path lies, or an empty text."""
        for folder in (self.all_obj, self.all_gen):
            if path.startswith(f"{folder}/"):
                return path.removeprefix(f"{folder}/").partition("/")[0]
        return ""
