import numpy


def check(package):
    random = numpy.random.default_rng(0)
    for dtype in (numpy.float32, numpy.float16):
        # The second shape gives each core more tiles than its queues have buffers.
        for shape in [(5,), (7, 70001)]:
            x = random.standard_normal(shape).astype(dtype)
            # On an NPU the caller must allocate the outputs. On the CPU, out= may be left out.
            y = package.run("Scale", x, factor=2.5, out=numpy.empty_like(x))
            numpy.testing.assert_allclose(y, x * dtype(2.5), rtol=1e-3)
