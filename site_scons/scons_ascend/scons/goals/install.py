"""scons install"""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.console import Console
from scons_ascend.packaging import install as installer
from scons_ascend.workspace.configuration import Configuration


def install(configs: Sequence[Configuration], console: Console) -> None:
    workspace = configs[0].workspace
    prefix = workspace.variables.prefix or workspace.layout.install_prefix
    copied, total = installer.install(configs, prefix)
    console.say(f"ascend: installed {total} files in {configs[0].roots.shown(prefix)}, {copied} of them new")
