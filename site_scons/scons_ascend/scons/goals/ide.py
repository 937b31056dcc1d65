"""scons ide, and keeping its database current in later builds."""

from __future__ import annotations

from collections.abc import Sequence

from SCons.Script import ARGLIST, GetOption

from scons_ascend.engine.build_state import BuildState
from scons_ascend.errors import AscendError, Position, diagnostic
from scons_ascend.ide.view import Editor
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import DATABASE


def update_editor(states: Sequence[BuildState], session: Session, asked: bool) -> None:
    """``asked`` says whether the command line names the target 'ide'."""
    editor = Editor(session.workspace, states[0].external)
    if not asked:
        _refresh(editor, session)
        return
    try:
        _choose_view(editor, [state.config for state in states], session)
    except OSError as error:
        raise _cannot_write(error, session) from None


def _choose_view(editor: Editor, configs: Sequence[Configuration], session: Session) -> None:
    from scons_ascend.ide.variants import check_variants
    from scons_ascend.ide.vscode.folder import write_vscode_folder
    from scons_ascend.ide.vscode.scons_call import TypedCommand

    check_variants(session.workspace)
    typed = TypedCommand(
        sconstructs=GetOption("file") or (),
        words=ARGLIST,
        variable_prefix=session.variable_prefix,
    )
    write_vscode_folder(configs, typed)
    file_count = editor.choose(configs)
    session.console.say(_summary(configs, file_count))


def _summary(configs: Sequence[Configuration], file_count: int) -> str:
    variables = configs[0].workspace.variables
    socs = ",".join(config.soc.name for config in configs)
    view = f"soc={socs} profile={variables.profile} core={variables.core}"
    if variables.variant:
        view += f" variant={variables.variant}"
    noun = "file" if file_count == 1 else "files"
    return f"ascend: {DATABASE} describes {file_count} {noun} for {view}"


def _refresh(editor: Editor, session: Session) -> None:
    """A failure here is only a warning, since it does not harm the build."""
    try:
        editor.refresh()
    except AscendError as error:
        _warn_out_of_date(error, session)
    except OSError as error:
        _warn_out_of_date(_cannot_write(error, session), session)


def _warn_out_of_date(error: AscendError, session: Session) -> None:
    message = f"{DATABASE} is out of date: {error.message}"
    session.console.notify(diagnostic("warning", message, error.at, "Run 'scons ide' again."))


def _cannot_write(error: OSError, session: Session) -> AscendError:
    # When a rename fails, the second name is its destination.
    path = error.filename2 or error.filename
    at = None
    if path:
        at = Position(session.relative(str(path)))
    message = f"cannot write the editor's files: {error.strerror}"
    return AscendError(message, at, "Make this place writable.")
