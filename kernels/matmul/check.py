import numpy


def check(kernel):
    blocks = 4
    random = numpy.random.default_rng(0)
    a = random.standard_normal((16 * blocks, 128)).astype(numpy.float16)
    b = random.standard_normal((128, 64)).astype(numpy.float16)
    c = numpy.zeros((16 * blocks, 64), numpy.float32)
    kernel.launch("matmul", blocks, a, b, c)
    product = a.astype(numpy.float32) @ b.astype(numpy.float32)
    numpy.testing.assert_allclose(c, product, rtol=1e-3, atol=1e-3)
