import numpy


def check(kernel):
    random = numpy.random.default_rng(0)
    for blocks, length in [(8, 16384), (3, 20005), (8, 13), (2, 5)]:
        x, y = random.standard_normal((2, length), dtype=numpy.float32)
        z = numpy.zeros_like(x)
        kernel.launch("add", blocks, x, y, z, numpy.uint32(length))
        numpy.testing.assert_allclose(z, x + y, rtol=1e-6)
