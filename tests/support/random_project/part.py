"""What a part of a random project is, and the three sorts of edit."""

import copy


def edit(function):
    """An edit that can share a batch with any other."""
    function.sort = "plain"
    return function


def slight_edit(function):
    """An edit that is easy to miss. Another sort in the same batch often rebuilds everything, and hides the miss.

    It must not take a public output out of the project.
    """
    function.sort = "slight"
    return function


def record_loss(function):
    """An edit after which outputs may have no record. One that left the project then would pass for the user's."""
    function.sort = "loss"
    return function


class Part:
    """A part keeps its state in the world's files and manifest, so that an old state can be brought back."""

    #: Globs for the outputs that must equal those of a clean build. They start from the folder of a SoC and profile.
    outputs = ()
    #: Whether the toolkit must have the tools for operator packages, which take long to install.
    needs_operator_tools = False

    def __init__(self, world):
        self.world = world
        self.random = world.random

    def start(self):
        """Add the first files and declarations."""

    def words(self, build_dir):
        """Return more arguments for a build in this folder."""
        return []

    def other_outputs(self, build_dir):
        """Return the outputs to compare that no glob of ``outputs`` finds, each by a name."""
        return {}

    def own_folders(self):
        """Return the folders, besides the build folder, that a build may write into."""
        return []

    def edits(self):
        return [getattr(self, name) for name in dir(type(self)) if hasattr(getattr(type(self), name), "sort")]

    @property
    def files(self):
        return self.world.files

    @property
    def manifest(self):
        return self.world.manifest

    def change(self, mapping, key, values):
        """Give a key another of some values."""
        mapping[key] = copy.deepcopy(self.random.choice([value for value in values if value != mapping.get(key)]))

    def toggle(self, path, content):
        if self.files.pop(path, None) is None:
            self.files[path] = content
