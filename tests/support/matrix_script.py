"""The memories of one simulated core, and lists of intrinsics to run on them."""

import numpy as np

MEMORIES = ("GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB")
IMAGE_BYTES = 32768
PIPE_M, PIPE_MTE1, PIPE_ALL, PIPE_FIX = 2, 3, 6, 10
BARRIER = ("pipe_barrier", PIPE_ALL)
CALL = np.dtype([("name", "S48"), ("arguments", np.uint64, 20)])
#: The C++ name of the element type of each width. Four bits have none.
TYPE_OF_BITS = {4: "void", 8: "int8_t", 16: "half", 32: "float"}


class Core:
    """Its memories start with random bytes, so that a stray read or write shows."""

    def __init__(self, kernel, seed):
        self._kernel = kernel
        self.random = np.random.default_rng(seed)
        self._images = self.random.integers(0, 255, (len(MEMORIES), IMAGE_BYTES), np.uint8)

    def __getitem__(self, memory):
        return self._images[MEMORIES.index(memory)]

    def put(self, memory, offset, values):
        data = np.ascontiguousarray(values).view(np.uint8).ravel()
        self[memory][offset : offset + data.size] = data

    def get(self, memory, offset, dtype, *shape):
        return self[memory][offset:].view(dtype)[: np.prod(shape)].reshape(shape).copy()

    def run(self, *calls):
        script = np.zeros(len(calls) + 1, CALL)
        for index, (name, *arguments) in enumerate(calls):
            script["name"][index] = name
            script["arguments"][index, : len(arguments)] = [int(argument) for argument in arguments]
        self._kernel.launch("script", 1, script, self._images)


def unpack(data, bits):
    """Return the elements that some bytes hold, as unsigned numbers."""
    data = np.ascontiguousarray(data).ravel()
    if bits == 4:
        return np.stack([data & 15, data >> 4], -1).ravel()
    return data.view(f"u{bits // 8}")


def pack_nibbles(values):
    nibbles = (np.asarray(values).ravel() & 15).astype(np.uint8)
    return nibbles[0::2] | nibbles[1::2] << 4


def padded(matrix, row_unit, column_unit, value=0):
    rows, columns = matrix.shape
    return np.pad(matrix, ((0, -rows % row_unit), (0, -columns % column_unit)), constant_values=value)


def tiles(matrix, width):
    """Cut a matrix into tiles of 16 rows. The result's axes are the tile's row and column, and then those within it."""
    whole = padded(matrix, 16, width)
    return whole.reshape(whole.shape[0] // 16, 16, -1, width).swapaxes(1, 2)


def quantiser(scale, offset=0, is_signed=True, shift=0):
    shifting = (1 << 36 | (shift - 1) << 32) if shift else 0
    return int(np.float32(scale).view(np.uint32)) | shifting | (offset & 511) << 37 | is_signed << 46


def quantised(values, scale, offset, is_signed=True):
    """A scale of few bits loses nothing to the unit's shorter format."""
    whole = np.clip(np.rint(values.astype(np.float32) * np.float32(scale)), -256, 255) + offset
    limits = (-128, 127) if is_signed else (0, 255)
    return np.clip(whole, *limits).astype(np.int16).astype(np.uint8)
