"""A step, which is one node of the build graph, and the action that says what it does."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

from scons_ascend.model import Command


@dataclass(frozen=True)
class Action:
    """What a step does. Each kind of step is a subclass, and lies beside the planner that adds it.

    The fields of a subclass hold what ``run`` needs besides the step's files and commands. They count like
    arguments: when one changes, the step runs again. A field that is declared with ``compare=False`` does not count.

    The class variables and methods below are all that the engine knows of a kind of step.
    """

    #: The word for the step on the console and in plan.json.
    name: ClassVar[str]
    #: Why the step runs in every build that includes it. It is empty for a step that can be up to date.
    always_runs_because: ClassVar[str] = ""
    #: Whether the summary of a build counts the step as a compile.
    is_compile: ClassVar[bool] = False
    #: Whether this package's code shapes the outputs, so that a change to that code runs the step again.
    uses_our_code: ClassVar[bool] = False
    #: Whether the outputs hold their own file names, so that an equal step with other names cannot share them.
    uses_output_names: ClassVar[bool] = False
    #: The environment variables that change the outputs, where a compiler driver writes them.
    variables: ClassVar[tuple[str, ...]] = ()
    #: Whether planners need the outputs before anything is compiled. 'scons ide' and 'scons plan' run such steps.
    prepares_sources: ClassVar[bool] = False
    #: Whether the step only finds things out. 'scons ide' and 'scons plan' go on if it fails.
    only_inspects: ClassVar[bool] = False
    #: Whether each command works without the commands before it.
    has_independent_commands: ClassVar[bool] = False
    #: Whether the step links its inputs. It then starts right after them, and its label is the path of its output.
    is_link: ClassVar[bool] = False
    #: The environment variable that may name a cache folder for such steps alone.
    cache_variable: ClassVar[str] = ""
    #: The seconds that the step is expected to take before it has ever been timed.
    typical_seconds: ClassVar[float] = 0.05

    def run(self, job: Any) -> None:
        """Write the outputs, or raise an AscendError. ``job`` is the ``Job`` that this step runs in."""
        raise NotImplementedError

    def may_run_remotely(self) -> bool:
        """Tell whether a worker on another machine may run the step's command."""
        return False

    def line_variable(self) -> str:
        """Name the construction variable, such as CCECOMSTR, that replaces the step's line on the console."""
        return ""

    def shown_sources(self) -> tuple[str, ...]:
        """Return what $SOURCES stands for in that variable, if it is not all of the step's inputs."""
        return ()

    def counted_fields(self) -> dict[str, object]:
        """Return the fields that count like arguments."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.compare}


class Step(NamedTuple):
    """Paths are absolute, or relative to the folder of the SConstruct."""

    action: Action
    #: The name of the target that the step belongs to.
    owner: str
    label: str
    outputs: tuple[str, ...]
    #: Files whose content always counts.
    inputs: tuple[str, ...] = ()
    #: Files that must be built first, and count only if the compiler reads them.
    after: tuple[str, ...] = ()
    commands: tuple[Command, ...] = ()
    #: The files in which the commands list what they read. They are not kept.
    depfiles: tuple[str, ...] = ()
    #: Other files that the commands write and nobody keeps.
    temps: tuple[str, ...] = ()
    #: The include path, in the compiler's order.
    search: tuple[str, ...] = ()
    #: The folders in which a link seeks libraries, in the linker's order.
    library_search: tuple[str, ...] = ()
    #: The flags that make the commands print in colour. They are added on a terminal, and do not count.
    colour_flags: tuple[str, ...] = ()
    #: A folder that the step fills in place, with files that are not known beforehand.
    output_folder: str = ""
    cacheable: bool = True

    @property
    def main_output(self) -> str:
        """The first output. No two steps share it, so it also stands for the step."""
        return self.outputs[0]

    @property
    def prerequisites(self) -> tuple[str, ...]:
        """The files that must be built before the step can run."""
        return (*self.inputs, *self.after)

    @property
    def written(self) -> tuple[str, ...]:
        """The files that the step writes, whether they are kept or not."""
        return (*self.outputs, *self.depfiles, *self.temps)

    @property
    def title(self) -> str:
        """Such as 'compile add (vec) add.cpp'."""
        return f"{self.action.name} {self.label}"
