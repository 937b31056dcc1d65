"""Build and script the recording ACL library, for Python and C++ callers alike."""

import json
from pathlib import Path

from . import libraries

HERE = Path(__file__).parent
INCLUDE = HERE / "include"
FAILURE_CODE = 507000
FFTS_ADDRESS = 0xFF75000


class Recorder:
    """Installs `root`/lib64/libascendcl.so. Its settings and its log are files beside it, so copies are independent.

    It loads images by the rules of the toolkit at `root`, or of CANN 9.1 if there is none.
    """

    def __init__(self, root):
        self.library = Path(root) / "lib64/libascendcl.so"
        self.library.parent.mkdir(parents=True, exist_ok=True)
        self.library.write_bytes(libraries.built()["libascendcl.so"])
        self.library.with_name("libascend_dump.so").write_bytes(libraries.built()["dump"])

    def configure(self, soc="Ascend910B1", devices=1, fail="", increment=-1, code=FAILURE_CODE, jit_compile=""):
        """Set all the settings, at any time.

        `fail` names a call, or a compile option, that returns `code`. `increment` is the offset of a pointer among
        the arguments: a launch adds 1 to each byte from there to the end of its allocation. `jit_compile` is what
        aclGetCompileopt reports.
        """
        settings = {
            "soc": soc,
            "devices": devices,
            "fail": fail,
            "increment": increment,
            "code": code,
            "jit_compile": jit_compile,
        }
        for key, value in settings.items():
            Path(f"{self.library}.{key}").write_text(str(value))

    def calls(self):
        """Return and forget the calls: dicts of call, device, status and the call's own arguments.

        A launch has its `arguments` in hex and, as `at_<offset>`, the first 64 bytes behind each device pointer.
        Its `task` is "aicore", or else "cube", "vector" or "mix" with the cores per block, as in "mix 1:2".
        A load that the release would not allow has a `refusal`.
        """
        log = Path(f"{self.library}.log")
        if not log.exists():
            return []
        lines = log.read_text().splitlines()
        log.unlink()
        return [json.loads(line) for line in lines]
