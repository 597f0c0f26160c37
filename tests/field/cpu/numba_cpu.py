import numba
import numba.cuda

print(f"result={numba.njit(lambda x: x * x)(12)} {numba.cuda.is_available()}")
