"""Opens the video libraries and cuFile at the given paths, and asks each something."""

import ctypes as c
import sys

driver = c.CDLL("libcuda.so.1")
decoder, encoder, files = map(c.CDLL, sys.argv[1:])
context, number = c.c_void_p(), c.c_int()
assert not (driver.cuInit(0) or driver.cuCtxCreate_v2(c.byref(context), 0, 0))

# CUVIDDECODECAPS, asking for H.264 in 4:2:0.
capabilities = (c.c_int * 32)(4, 1)
print(f"nvcuvid={decoder.cuvidGetDecoderCaps(capabilities)} {list(capabilities)}")
print(f"nvidia-encode={encoder.NvEncodeAPIGetMaxSupportedVersion(c.byref(number))} {number.value}")
print(f"cufile={files.cuFileGetVersion(c.byref(number))} {number.value}")
