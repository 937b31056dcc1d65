"""Runs the toolkit's generators for one operator type, in a process of its own.

Usage: generators_child.py FOLDER_OF_THE_GENERATORS TYPE SOC. The current folder has ops-info.ini and
custom_compile_options.ini, and gets ops-info.json, parameters/ and dynamic/.
"""

import importlib
import inspect
import os
import runpy
import sys

_INI = "ops-info.ini"


def _run_script(path: str, *arguments: str) -> None:
    sys.argv = [path, *arguments]
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as exit_request:
        if exit_request.code:
            raise


def _write_adapter(operator_type: str) -> None:
    """This generator's own command line does not work in every release, but its function does."""
    names = importlib.import_module("const_var")
    write_scripts = importlib.import_module("ascendc_impl_build").write_scripts
    replays = {names.REPLAY_BATCH: "", names.REPLAY_ITERATE: ""}
    folders = {names.CFG_IMPL_DIR: "", names.CFG_OUT_DIR: os.path.abspath("dynamic"), names.AUTO_GEN_DIR: os.getcwd()}
    more_arguments = {}
    if "kernel_source_ini_file" in inspect.signature(write_scripts).parameters:
        more_arguments["kernel_source_ini_file"] = ""
    write_scripts(_INI, replays, folders, [operator_type], **more_arguments)


def main(generators: str, operator_type: str, soc: str) -> None:
    sys.path[0] = generators
    os.mkdir("parameters")
    os.mkdir("dynamic")
    _run_script(f"{generators}/parse_ini_to_json.py", _INI, "ops-info.json")
    _run_script(f"{generators}/ascendc_bin_param_build.py", _INI, "parameters", soc)
    _write_adapter(operator_type)


if __name__ == "__main__":
    main(*sys.argv[1:])
