"""Have pyasc compile in each of its configurations, and name each one in the log of the recording tools."""

import itertools
import os

from asc.runtime.compiler import CompileOptions, Compiler
from asc.runtime.config import Backend, KernelType, Platform, set_platform

set_platform(Backend.Model, Platform.Ascend910B1, check=False)
for kind, debug, sync, level in itertools.product(KernelType, (False, True), (False, True), (1, 2, 3)):
    with open(os.environ["RECORD"], "a") as log:
        log.write(f"# {kind.name} {debug} {sync} {level}\n")
    Compiler(CompileOptions(kernel_type=kind, debug=debug, auto_sync=sync, opt_level=level)).run_compilation("")
