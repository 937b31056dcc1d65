"""op_build LIBRARY FOLDER [--compute_unit=SOCS]"""

import ctypes
import json
import os
import sys
import time

from programs.main import log_call
from programs.system import Refusal

from . import api_sources, ops_info, proto_sources


def main(root):
    start = time.time()
    status = 0
    try:
        generate(sys.argv[1:])
    except Refusal as refusal:
        # The vendor's logger writes to a file unless it is asked for this.
        if os.environ.get("ASCEND_SLOG_PRINT_TO_STDOUT") == "1":
            print("[ERROR]", *refusal.args)
        status = 1
    log_call("op_build", root, os.getcwd(), start, status)
    sys.exit(status)


def generate(arguments):
    paths = []
    chosen_socs = None
    for argument in arguments:
        if argument.startswith("--compute_unit="):
            chosen_socs = argument.removeprefix("--compute_unit=").split(";")
        else:
            paths.append(argument)
    if len(paths) != 2:
        raise Refusal("expected a library and a folder")
    library, folder = paths
    operators = load_operators(library)
    if not os.path.isdir(folder):
        print(f"Path: {folder} is not valid!", file=sys.stderr)
        raise Refusal("file generate failed!")

    files = ops_info.files(operators, chosen_socs) | api_sources.files(operators) | proto_sources.files(operators)
    for name, text in files.items():
        with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
            file.write(text)


def load_operators(library):
    try:
        # The vendor's program is linked with the toolkit's libraries, and has no run path.
        register = ctypes.CDLL("libregister.so", ctypes.RTLD_GLOBAL)
    except OSError as error:
        print(f"op_build: error while loading shared libraries: {error}", file=sys.stderr)
        raise Refusal(error) from None
    try:
        ctypes.CDLL(library)
    except OSError as error:
        raise Refusal(f"dlopen error : [{library}] : {error}") from None
    register.standin_loaded_definitions.restype = ctypes.c_char_p
    description = json.loads(register.standin_loaded_definitions() or "{}")
    # A second definition of a type only repeats the first, and nothing is said.
    first_by_type = {}
    operators = [first_by_type.setdefault(each["type"], each) for each in description.get("operators", [])]
    if not operators:
        raise Refusal("No operator is registered!")
    for operator in operators:
        if operator["problems"]:
            print(*operator["problems"], sep="\n", file=sys.stderr)
            raise Refusal("file generate failed!")
    return operators
