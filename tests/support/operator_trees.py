"""Small operator packages, written file by file."""

import hashlib
import json

from elf_files import ET_EXEC, ET_REL, ElfSymbol, elf

SCALE_INFO = {
    "attr": {"list": "factor"},
    "attr_factor": {"defaultValue": "1.0", "paramType": "optional", "type": "float", "value": "all"},
    "input0": {"name": "x", "dtype": "float16,float32", "format": "ND,FRACTAL_NZ", "paramType": "required"},
    "input1": {"name": "bias", "dtype": "float16,float32", "format": "ND,ND", "paramType": "optional"},
    "output0": {"name": "y", "dtype": "float16,float32", "format": "ND,ND", "paramType": "required"},
}


class ScaleTree:
    """The operator Scale on one SoC. It has a vector binary with a twin, and a mixed binary."""

    def __init__(self, folder, soc="ascend910b"):
        self.folder = folder
        tbe = folder / "op_impl/ai_core/tbe"
        self.ops_info = tbe / f"config/{soc}/aic-{soc}-ops-info.json"
        self.main_index = tbe / f"kernel/config/{soc}/binary_info_config.json"
        self.own_index = tbe / f"kernel/config/{soc}/scale.json"
        self.binaries = tbe / f"kernel/{soc}/scale"

        write_json(self.ops_info, {"Scale": SCALE_INFO})
        self.add_binary("Scale_0a", "VectorCore", [2, 1], "float16")
        self.add_binary("Scale_0a_relocatable", "VectorCore", [2, 1], "float16", file_type=ET_REL)
        self.add_binary("Scale_0b", "MIX", [7], "float32", x_format="FRACTAL_NZ")
        stems = [f"{soc}/scale/Scale_0a", f"{soc}/scale/Scale_0b"]
        listed = [{"binPath": f"{stem}.o", "jsonPath": f"{stem}.json"} for stem in stems]
        write_json(self.main_index, {"Scale": {"binaryList": listed}})
        write_json(self.own_index, {"binList": [{"binInfo": {"jsonFilePath": f"{stem}.json"}} for stem in stems]})

    def add_binary(self, name, core_type, keys, dtype, x_format="ND", file_type=ET_EXEC):
        suffixes = ["_mix_aic", "_mix_aiv"] if core_type == "MIX" else [""]
        symbols = [ElfSymbol(f"{name}_{key}{suffix}") for key in keys for suffix in suffixes]
        image = elf({}, symbols, file_type=file_type)
        description = {
            "binFileName": name,
            "binFileSuffix": ".o",
            "kernelName": name,
            "coreType": core_type,
            "sha256": hashlib.sha256(image).hexdigest(),
            "kernelList": [{"kernelName": f"{name}_{key}"} for key in keys],
            "supportInfo": {
                "inputs": [tensor("x", dtype, x_format), tensor("bias", dtype)],
                "outputs": [tensor("y", dtype)],
            },
        }
        write_json(self.binaries / f"{name}.json", description)
        (self.binaries / f"{name}.o").write_bytes(image)


def tensor(name, dtype, tensor_format="ND"):
    return {"name": name, "dtype": dtype, "format": tensor_format}


def write_json(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(data, indent=2, sort_keys=True))


def update_json(file, **members):
    write_json(file, {**json.loads(file.read_text()), **members})
