import ctypes as c
import sys

# As XGBoost's own Python package opens it.
xgboost = c.CDLL(f"{sys.prefix}/lib/libxgboost.so")
values, count = (c.c_float * 16)(*range(16)), c.c_ulong(16)
matrix, booster, report = c.c_void_p(), c.c_void_p(), c.c_char_p()
assert not xgboost.XGDMatrixCreateFromMat(values, count, c.c_ulong(1), c.c_float(-1), c.byref(matrix))
assert not xgboost.XGDMatrixSetFloatInfo(matrix, b"label", values, count)
assert not xgboost.XGBoosterCreate(c.byref(matrix), c.c_ulong(1), c.byref(booster))
for step in range(10):
    assert not xgboost.XGBoosterUpdateOneIter(booster, step, matrix)
name = c.c_char_p(b"train")
assert not xgboost.XGBoosterEvalOneIter(
    booster, 9, c.byref(matrix), c.byref(name), c.c_ulong(1), c.byref(report)
)
print(f"result={report.value.decode()}")
