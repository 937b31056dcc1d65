"""y = x * factor, a tile for each block."""

import asc
from offsets import first_of


@asc.jit
def scale(x: asc.GlobalAddress, y: asc.GlobalAddress, factor: float, TILE: asc.ConstExpr[int]):
    source, result = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x + first_of(TILE))
    result.set_global_buffer(y + first_of(TILE))
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, TILE)
    asc.data_copy(tile, source, TILE)
    asc.set_flag(asc.HardEvent.MTE2_V, 0)
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    asc.muls(tile, tile, factor, TILE)
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(result, tile, TILE)


if __name__ == "__main__":
    raise SystemExit("the build must not run this")
