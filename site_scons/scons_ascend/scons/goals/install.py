"""scons install"""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.build_state import Configuration
from scons_ascend.engine.console import Console


def install(configurations: Sequence[Configuration], console: Console) -> None:
    from scons_ascend.packaging import install

    setups = [configuration.setup for configuration in configurations]
    variables = setups[0].workspace.variables
    prefix = variables.prefix or f"{variables.build_dir}/install"
    copied, total = install.install(setups, prefix)
    console.say(f"ascend: installed {total} files in {setups[0].roots.shown(prefix)}, {copied} of them new")
