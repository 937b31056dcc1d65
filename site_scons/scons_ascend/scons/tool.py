"""What SCons calls when an environment loads the tool ``ascend``."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from SCons.Util import flatten

from scons_ascend.engine.console import Console
from scons_ascend.errors import AscendError
from scons_ascend.scons import construction_variables, patches
from scons_ascend.scons.builders import add_builders
from scons_ascend.scons.driver import drive
from scons_ascend.scons.methods import add_methods
from scons_ascend.scons.session import Session

#: The one session of this process, once an environment has loaded the tool.
_session: Session | None = None


def exists(env: Any) -> bool:
    return True


def generate(env: Any, **options: object) -> None:
    texts = {name: ",".join(map(str, flatten([value]))) for name, value in options.items()}
    try:
        session = _session_with(env, texts)
    except AscendError as error:
        Console().fail(error)
        sys.exit(2)
    construction_variables.set_defaults(env)
    add_builders(env, session)
    add_methods(env, session)


def current_session() -> Session | None:
    return _session


def _session_with(env: Any, options: dict[str, str]) -> Session:
    global _session
    if _session is None:
        _session = Session(env, options)
        patches.take_over_builds(partial(drive, _session))
    elif options and options != _session.options:
        fix = "Give the options to the first environment alone. soc= takes several SoCs; 'socs' limits a target."
        raise AscendError("the tool's options hold for the whole build, and they are set already", fix=fix)
    return _session
