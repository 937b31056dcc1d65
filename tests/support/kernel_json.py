"""Write a kernel's JSON by hand, for tests of the runtime that need no build."""

import hashlib
import json


def parameter(kind, size=None, **more):
    if kind == "pointer":
        size = 8
    return {"name": "p", "type": kind, "kind": kind, "size": size, "align": size, "offset": None, **more}


POINTER = parameter("pointer")
UINT32 = parameter("uint", 4)


def entry(name, parameters=None, **more):
    return {
        "name": name,
        "function": name,
        "tiling_key": None,
        "type": "aiv_only",
        "ratio": [0, 1],
        "symbols": {"vec": name},
        "parameters": parameters,
        **more,
    }


def write(folder, image, *entries, soc="host", **more):
    """Write demo.json and its image, and return the JSON's path. `more` replaces keys under "scons_ascend"."""
    suffix = ".so" if soc == "host" else ".o"
    (folder / f"demo{suffix}").write_bytes(image)
    ours = {
        "format": 1,
        "soc": soc,
        "device": soc != "host",
        "runs_on": [soc],
        "defines": {"TILE": "128"},
        "sanitize": False,
        "entries": entries,
    }
    ours.update(more)
    description = {
        "kernelName": "demo",
        "binFileName": "demo",
        "binFileSuffix": suffix,
        "magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC",
        "sha256": hashlib.sha256(image).hexdigest(),
        "scons_ascend": ours,
    }
    (folder / "demo.json").write_text(json.dumps(description))
    return folder / "demo.json"
