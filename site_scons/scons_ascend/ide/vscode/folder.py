"""Writing all the files in .vscode."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from scons_ascend.ide.vscode.debugging import debug_entries, update_launches
from scons_ascend.ide.vscode.json_files import edit_file
from scons_ascend.ide.vscode.scons_call import SconsCall, TypedCommand
from scons_ascend.ide.vscode.settings import update_extensions, update_settings, write_schemas
from scons_ascend.ide.vscode.tasks import update_tasks
from scons_ascend.workspace.configuration import Configuration


def write_vscode_folder(configs: Sequence[Configuration], typed: TypedCommand) -> None:
    workspace = configs[0].workspace
    call = SconsCall(configs, typed)
    debug = debug_entries(workspace, call)
    write_schemas(workspace)
    edit_file(workspace, "tasks.json", partial(update_tasks, call=call, debug_tasks=debug.tasks))
    edit_file(workspace, "launch.json", partial(update_launches, launches=debug.launches))
    edit_file(workspace, "settings.json", partial(update_settings, project=workspace.project))
    edit_file(workspace, "extensions.json", update_extensions)
