"""scons install"""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.console import Console


def install(states: Sequence[BuildState], console: Console) -> None:
    from scons_ascend.packaging import install

    configs = [state.config for state in states]
    variables = configs[0].workspace.variables
    prefix = variables.prefix or f"{variables.build_dir}/install"
    copied, total = install.install(configs, prefix)
    console.say(f"ascend: installed {total} files in {configs[0].roots.shown(prefix)}, {copied} of them new")
