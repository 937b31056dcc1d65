"""asc_opc ADAPTER --main_func=F --input_param=FILE --soc_version=CHIP --output=FOLDER ...: build one binary."""

import argparse
import configparser
import glob
import json
import os
import runpy
import shutil
import sys
import time

ROOT = os.path.realpath(__file__ + "/../../../..")
# The compile shares the stand-in's code for ELF files and for the log of calls.
sys.path.insert(0, ROOT + "/.standin")

from asc_op_compile_base.request import CompileError, Request  # noqa: E402
from programs.main import log_call  # noqa: E402


def parse_arguments():
    parser = argparse.ArgumentParser(prog="asc_opc", allow_abbrev=False)
    parser.add_argument("adapter")
    for name in ("main_func", "input_param", "soc_version", "output"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--impl_mode", required=True, choices=["high_performance,optional"])
    parser.add_argument("--simplified_key_mode", required=True, choices=["0"])
    parser.add_argument("--op_mode", required=True, choices=["dynamic"])
    parser.add_argument("--tiling_key")
    parser.add_argument("--op_relocatable_kernel_binary", choices=["true", "True", "false", "False"], default="false")
    parser.add_argument("--op_debug_config", choices=["dump_cce"])
    return parser.parse_args()


def read_request(options):
    platform = configparser.ConfigParser()
    if not platform.read(glob.glob(f"{glob.escape(ROOT)}/*-linux/data/platform_config/{options.soc_version}.ini")):
        sys.exit(f"asc_opc: unknown soc_version {options.soc_version}")
    with open(options.input_param, encoding="utf-8") as file:
        parameters = json.load(file)
    (signature,) = parameters["op_list"]
    name = signature.pop("bin_filename")
    return Request(
        op_type=parameters["op_type"],
        name=name,
        signature=signature,
        soc=platform["version"]["Short_SoC_version"].lower(),
        cube_arch=platform["version"]["CCEC_AIC_version"],
        vector_arch=platform["version"].get("CCEC_AIV_version"),
        folder=os.path.abspath(f"kernel_meta_{name}/kernel_meta"),
        output=options.output,
        chosen_keys=options.tiling_key.split(",") if options.tiling_key else None,
        relocatable=options.op_relocatable_kernel_binary.lower() == "true",
        keeps_files=bool(options.op_debug_config),
    )


def build(options):
    print("Opc tool start working now, please wait for a moment.", flush=True)
    request = read_request(options)
    os.makedirs(request.folder, exist_ok=True)
    try:
        runpy.run_path(options.adapter)[options.main_func](request)
    except CompileError as error:
        request.log("ERROR", request.name, error)
        return 1
    finally:
        if not request.keeps_files:
            shutil.rmtree(os.path.dirname(request.folder))
    return 0


def main():
    start = time.time()
    status = 1
    try:
        status = build(parse_arguments())
    finally:
        log_call("asc_opc", ROOT, os.getcwd(), start, status)
    return status


if __name__ == "__main__":
    sys.exit(main())
