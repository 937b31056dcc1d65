"""Small shell scripts that stand for a machine's other programs."""

import platform


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return path


def npu_smi(tmp_path, board, table=""):
    """Return a folder with an npu-smi that shows one card, whose number is 4."""
    cases = f"""
        "info -l") echo "Total Count : 1"; echo "NPU ID : 4";;
        "info -t board -i 4") echo "Product Name : card";;
        "info -t board -i 4 -c 0") echo "{board}";;
        "info") echo "{table}";;
        *) exit 1;;
    """
    return script(tmp_path / "driver/npu-smi", f'case "$*" in {cases} esac').parent


def hide_standard_headers(tmp_path, toolkit):
    """Return a compiler that finds no C++ headers, and the folders in which openEuler would have them."""
    top = tmp_path / "system/usr/include/c++"
    folders = [top / "12", top / f"12/{platform.machine()}-openEuler-linux"]
    files = {
        top / "7.3.0/cstdint": "#error this is the older GCC\n",
        folders[0] / "cstdint": "#include <bits/c++config.h>\n#include <stdint.h>\n",
        folders[1] / "bits/c++config.h": "#define FROM_THE_TRIPLE_FOLDER 1\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return script(tmp_path / "blind/bisheng", f'exec "{toolkit.compiler}" -nostdinc++ "$@"'), list(map(str, folders))
