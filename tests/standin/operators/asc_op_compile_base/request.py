"""What asc_opc was asked to build."""

import os
import time
from typing import NamedTuple


class CompileError(Exception):
    """asc_opc logs the message and exits 1."""


class Request(NamedTuple):
    op_type: str
    name: str
    #: "inputs", "outputs" and perhaps "attrs", as in the parameter file.
    signature: dict
    soc: str
    cube_arch: str
    #: None on a chip with one kind of core.
    vector_arch: str | None
    #: For the files in between.
    folder: str
    output: str
    chosen_keys: list | None
    relocatable: bool
    keeps_files: bool

    def path(self, ending):
        return f"{self.folder}/{self.name}{ending}"

    def generated_path(self, ending):
        """The names of generated sources differ from run to run, unless BIN_FILENAME_HASHED is 1."""
        if os.environ.get("BIN_FILENAME_HASHED") == "1":
            return self.path(ending)
        return self.path(f"_{os.getpid()}{ending}")

    def tensors(self, side):
        """`side` is "inputs" or "outputs". A list of tensors is represented by its first."""
        return [tensor[0] if isinstance(tensor, list) else tensor for tensor in self.signature[side]]

    def log(self, level, subject, message):
        print(f"[{time.strftime('%Y-%m-%d %H:%M:%S')}] [{level}] [{self.soc}] {subject} {message}", flush=True)


def write(path, text):
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
