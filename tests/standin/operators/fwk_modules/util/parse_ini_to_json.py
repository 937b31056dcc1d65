"""parse_ini_to_json.py INI... JSON. Arguments are told apart by their endings, and a missing ini is passed over."""

import json
import os
import sys

from standin_files import overwrite, read_ops_info


def parse_ini_to_json(ini_file_paths, outfile_path):
    operators = {}
    for path in ini_file_paths:
        operators |= read_ops_info(path)
    overwrite(outfile_path, json.dumps(operators, sort_keys=True, indent=4, separators=(",", ":")))
    print("Compile op info cfg successfully.")
    return True


if __name__ == "__main__":
    inputs = [argument for argument in sys.argv if argument.endswith("ini") and os.path.exists(argument)]
    outputs = [argument for argument in sys.argv if argument.endswith("json")]
    if inputs:
        parse_ini_to_json(inputs, outputs[-1])
