"""The process in which a probe kernel runs. Its arguments are the kernel's JSON, and the file for the answer.

Each core marks a slot of its own in global memory. The answer is the list of the slots that were marked.
"""

import json
import sys
from pathlib import Path

from scons_ascend.errors import AscendError

BLOCKS = 2
#: Cores that wrote to one cache line would undo each other's marks.
SLOT_SIZE = 512
FIRST_VECTOR_SLOT = 64
_SLOT_COUNT = 2 * FIRST_VECTOR_SLOT


def main(kernel_json: str, answer_file: str) -> None:
    import numpy

    from scons_ascend import runtime

    slots = numpy.zeros((_SLOT_COUNT, SLOT_SIZE), numpy.uint8)
    try:
        runtime.load(kernel_json).launch("probe", BLOCKS, slots)
    except AscendError as error:
        sys.exit(f"{error.message}\n{error.fix}")
    marked = numpy.flatnonzero(slots.any(axis=1))
    Path(answer_file).write_text(json.dumps(marked.tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
