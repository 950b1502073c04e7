"""Usage: run_ptx.py FILE KERNEL. Launches two blocks with a pointer to four bytes, and prints the status."""

import sys
from ctypes import CDLL, addressof, byref, c_void_p

driver = CDLL("libcuda.so.1")
context, module, kernel, memory = c_void_p(), c_void_p(), c_void_p(), c_void_p()
print(
    driver.cuInit(0)
    or driver.cuDevicePrimaryCtxRetain(byref(context), 0)
    or driver.cuCtxSetCurrent(context)
    or driver.cuMemAlloc_v2(byref(memory), 4)
    or driver.cuModuleLoad(byref(module), sys.argv[1].encode())
    or driver.cuModuleGetFunction(byref(kernel), module, sys.argv[2].encode())
    or driver.cuLaunchKernel(kernel, 2, 1, 1, 1, 1, 1, 0, None, byref(c_void_p(addressof(memory))), None)
    or driver.cuCtxSynchronize()
)
