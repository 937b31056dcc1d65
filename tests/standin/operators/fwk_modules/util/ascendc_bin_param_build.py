"""ascendc_bin_param_build.py INI FOLDER SOC [--opc-config-file FILE]: a parameter file and a script for each binary."""

import argparse
import hashlib
import json
import os
import re

from const_var import SOC_MAP_EXT
from standin_files import overwrite, read_ops_info, tensors_of

RELOCATABLE = "--op_relocatable_kernel_binary=true"
ZERO_VALUES = {"str": "", "int": 0, "float": 0.0, "bool": False, "list_list_int": [[]]}

SCRIPT = """\
#!/bin/bash
# The arguments are --kernel-src=FILE, the adapter and the output folder.
export BUILD_KERNEL_SRC=${{1#--kernel-src=}}
asc_opc $2 --main_func={function} --input_param={parameters} --soc_version={chip} --output=$3 \
--impl_mode=high_performance,optional --simplified_key_mode=0 --op_mode=dynamic {more}
"""


def gen_bin_param_file(cfgfile, out_dir, soc, opc_config_file="", ops=None):
    if not os.path.exists(cfgfile):
        print(f"INFO: there is no {cfgfile}")
        return
    for op_type, operator in read_ops_info(cfgfile, ops).items():
        # The suffix of a binary's name, and what its script adds to the command.
        forms = {"": ""}
        if wants_twins(opc_config_file, op_type, soc):
            forms["_relocatable"] = RELOCATABLE
        index = 0
        for name, signature in binaries(op_type, operator).items():
            for suffix, option in forms.items():
                path = os.path.realpath(f"{out_dir}/{name}{suffix}_param.json")
                overwrite(path, parameter_text(op_type, name + suffix, signature))
                function = operator["opInterface"]["value"]
                script = SCRIPT.format(function=function, parameters=path, chip=SOC_MAP_EXT[soc], more=option)
                overwrite(f"{out_dir}/{op_type}-{operator['opFile']['value']}-{index}.sh", script)
                index += 1


def wants_twins(config_file, op_type, soc):
    """Each line of the file is TYPE@SOCS@OPTION. TYPE may be ALL, and SOCS may be empty."""
    if not os.path.exists(config_file):
        return False
    with open(config_file, encoding="utf-8") as file:
        for line in file.read().split():
            line_type, socs, option = line.split("@", 2)
            if option != f"--op_debug_config={RELOCATABLE}":
                raise ValueError(f"the stand-in does not know the option {option}")
            if line_type in (op_type, "ALL") and (not socs or soc in socs.split(";")):
                return True
    return False


def binaries(op_type, operator):
    """Return the signatures by name. A column that differs from an earlier one only in optional tensors has none."""
    all_tensors = tensors_of(operator, "input") + tensors_of(operator, "output")
    needed = [tensor for tensor in all_tensors if tensor["paramType"] != "optional"]
    seen = []
    signatures = {}
    for column in range(len(all_tensors[0]["dtype"].split(","))):
        combination = [(item(tensor, "dtype", column), item(tensor, "format", column)) for tensor in needed]
        if combination in seen:
            continue
        seen.append(combination)
        signature = {f"{side}s": tensor_list(operator, side, column) for side in ("input", "output")}
        if "attr" in operator:
            signature["attrs"] = [attribute(operator, name) for name in operator["attr"]["list"].split(",")]
        digest = hashlib.md5(parameter_text(op_type, "", signature).encode()).hexdigest()
        signatures[f"{op_type}_{digest}"] = signature
    return signatures


def parameter_text(op_type, name, signature):
    return json.dumps({"op_type": op_type, "op_list": [{"bin_filename": name, **signature}]}, indent=2)


def item(tensor, key, column):
    return tensor[key].split(",")[column]


def tensor_list(operator, side, column):
    described = []
    for index, tensor in enumerate(tensors_of(operator, side)):
        description = {
            "name": tensor["name"],
            "index": index,
            "dtype": item(tensor, "dtype", column),
            "format": item(tensor, "format", column),
            "paramType": tensor["paramType"],
            "shape": [-2],
            "format_match_mode": "FormatAgnostic",
        }
        described.append([description] if tensor["paramType"] == "dynamic" else description)
    return described


def attribute(operator, name):
    dtype = re.sub(r"([A-Z])", r"_\1", operator[f"attr_{name}"]["type"]).lower()
    return {"name": name, "dtype": dtype, "value": ZERO_VALUES.get(dtype, [])}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for positional in ("ini", "folder", "soc"):
        parser.add_argument(positional)
    parser.add_argument("--opc-config-file", nargs="?", const="", default="")
    options = parser.parse_args()
    gen_bin_param_file(options.ini, options.folder, options.soc, options.opc_config_file)
