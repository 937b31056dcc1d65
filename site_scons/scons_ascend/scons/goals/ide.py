"""scons ide, and keeping its database current in later builds."""

from __future__ import annotations

from collections.abc import Sequence

from SCons.Script import ARGUMENTS, GetOption

from scons_ascend.engine.build_state import BuildState
from scons_ascend.errors import AscendError, Position, diagnostic
from scons_ascend.ide.view import Editor
from scons_ascend.scons.session import Session
from scons_ascend.workspace.layout import DATABASE


def update_editor(states: Sequence[BuildState], session: Session, asked: bool) -> None:
    editor = Editor(session.workspace, states[0].external)
    try:
        if asked:
            _set_up(editor, states, session)
        else:
            editor.refresh()
    except (AscendError, OSError) as problem:
        error = problem if isinstance(problem, AscendError) else _cannot_write(problem, session)
        if asked:
            raise error from None
        # The build itself is sound, so it does not fail.
        message = f"{DATABASE} is out of date: {error.message}"
        session.console.notify(diagnostic("warning", message, error.at, "Run 'scons ide' again."))


def _set_up(editor: Editor, states: Sequence[BuildState], session: Session) -> None:
    from scons_ascend.ide import target_views, vscode

    configs = [state.config for state in states]
    names = target_views.preferred_names(session.workspace, strict=True)
    options = [f"--file={file}" for file in GetOption("file") or ()]
    vscode.write_settings(configs, names, ARGUMENTS, options)
    count = editor.choose(configs)
    variables = session.workspace.variables
    view = f"soc={','.join(config.soc.name for config in configs)} profile={variables.profile} core={variables.core}"
    view += f" variant={variables.variant}" if variables.variant else ""
    session.console.say(f"ascend: {DATABASE} describes {count} file{'s' * (count != 1)} for {view}")


def _cannot_write(error: OSError, session: Session) -> AscendError:
    path = error.filename2 or error.filename
    at = Position(session.relative(str(path))) if path else None
    return AscendError(f"cannot write the editor's files: {error.strerror}", at, "Make this place writable.")
