"""A vector add for pyasc, which leaves the Ascend C that it generates in PYASC_DUMP_PATH."""

import asc
from asc.runtime.config import Backend, Platform, set_platform
from asc.runtime.jit import MockTensor

TILE = 64


@asc.jit
def vector_add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiles: int):
    left, right, result = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    first = asc.get_block_idx() * tiles * TILE
    left.set_global_buffer(x + first)
    right.set_global_buffer(y + first)
    result.set_global_buffer(z + first)
    pipe = asc.TPipe()
    inputs = asc.TQue(asc.TPosition.VECIN, 2)
    outputs = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 2, TILE * 4)
    pipe.init_buffer(outputs, 1, TILE * 4)
    for tile in range(tiles):
        a = inputs.alloc_tensor(asc.float32)
        b = inputs.alloc_tensor(asc.float32)
        asc.data_copy(a, left[tile * TILE :], TILE)
        asc.data_copy(b, right[tile * TILE :], TILE)
        inputs.enque(a)
        inputs.enque(b)
        c = inputs.deque(asc.float32)
        d = inputs.deque(asc.float32)
        total = outputs.alloc_tensor(asc.float32)
        asc.add(total, c, d, TILE)
        outputs.enque(total)
        inputs.free_tensor(c)
        inputs.free_tensor(d)
        done = outputs.deque(asc.float32)
        asc.data_copy(result[tile * TILE :], done, TILE)
        outputs.free_tensor(done)


class NoLauncher:
    def __init__(self, options):
        pass

    def run(self, *arguments):
        pass


set_platform(Backend.Model, Platform.Ascend910B1, check=False)
vector_add.launcher = NoLauncher
vector_add[4](*(MockTensor(asc.float32) for _ in range(3)), 3)
