import cupy
import numpy
from cupy_backends.cuda.libs import cublas, curand  # noqa: F401 (each loads its library)

# CuPy has no CPU path of its own, but code that is written for both imports it.
values = numpy.arange(5)
print(f"result={cupy.get_array_module(values).sum(values)}")
