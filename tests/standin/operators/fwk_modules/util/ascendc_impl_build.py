"""Write each operator's adapter: the Python file through which asc_opc learns its source and its flags."""

import os

from const_var import AUTO_GEN_DIR, CFG_IMPL_DIR, CFG_OUT_DIR, REPLAY_BATCH, REPLAY_ITERATE
from standin_files import overwrite, read_ops_info

ADAPTER = """\
from asc_op_compile_base.adapter import compile_operator


def {function}(request):
    compile_operator(request, __file__, {function!r}, {stem!r}, {flags!r})
"""


def write_scripts(cfgfile, cfgs, dirs, ops=None, op_compile_option=None, kernel_source_ini_file=None):
    """Return the stem of each adapter by type. As with the vendor's, the last argument cannot be left out."""
    if cfgs[REPLAY_BATCH] or cfgs[REPLAY_ITERATE] or op_compile_option or os.path.exists(kernel_source_ini_file):
        raise ValueError("the stand-in knows no replay, no op_compile_option and no file of kernel sources")
    stems = {}
    for op_type, operator in read_ops_info(cfgfile, ops).items():
        stem = operator["opFile"]["value"]
        if dirs[CFG_IMPL_DIR] and not os.path.exists(f"{dirs[CFG_IMPL_DIR]}/{stem}.cpp"):
            raise FileNotFoundError(f"operator: {stem} has no source file in {dirs[CFG_IMPL_DIR]}")
        folder = os.path.abspath(dirs[CFG_OUT_DIR])
        is_dynamic = operator.get("dynamicShapeSupport", {}).get("flag") == "true"
        if is_dynamic and not folder.endswith("dynamic"):
            folder += "/dynamic"
            os.makedirs(folder, exist_ok=True)
        flags = read_flags(dirs.get(AUTO_GEN_DIR), op_type)
        adapter = ADAPTER.format(function=operator["opInterface"]["value"], stem=stem, flags=flags)
        overwrite(f"{folder}/{stem}.py", adapter)
        stems[op_type] = stem
    return stems


def read_flags(folder, op_type):
    """Return pairs of a SoC, which is empty for any, and its flags, in the order in which they are passed.

    Each line of the file is TYPE,SOCS,FLAGS, so no flag can hold a comma. A line replaces an earlier one for its SoC.
    """
    path = f"{folder}/custom_compile_options.ini"
    if not os.path.exists(path):
        print(f"WARNING: cannot find {path}")
        return []
    by_type = {"ALL": {}, op_type: {}}
    with open(path, encoding="utf-8") as file:
        for line in file.read().splitlines():
            fields = line.split(",")
            if len(fields) != 3:
                raise ValueError(f"custom compile option {fields} does not have 3 fields")
            line_type, socs, flags = fields
            for soc in socs.split(";"):
                by_type.get(line_type, {})[soc] = flags.split(";")
    pairs = []
    for by_soc in by_type.values():
        # Flags for one SoC come before those for any.
        pairs += sorted(by_soc.items(), reverse=True)
    return pairs
