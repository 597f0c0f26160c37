import cupy
import numpy

# Code that is written for both asks this, and stays with NumPy.
arrays = cupy if cupy.cuda.is_available() else numpy
print(f"result={arrays.arange(5).sum()} by {arrays.__name__}")
