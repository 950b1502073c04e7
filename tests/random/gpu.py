"""Runs a kernel's PTX through the driver API, on whichever libcuda it finds."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_int, c_size_t, c_uint32, c_uint64, c_void_p


class Gpu:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        device, context = c_int(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if error := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} gave error {error}")

    def upload(self, data: bytes) -> c_uint64:
        address = c_uint64()
        self.call("cuMemAlloc_v2", byref(address), c_size_t(len(data)))
        self.call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
        return address

    def download(self, address: c_uint64, size: int) -> bytes:
        """Also frees the memory."""
        result = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", result, address, c_size_t(size))
        self.call("cuMemFree_v2", address)
        return result.raw

    def run(
        self, ptx: str, name: str, blocks: int, block: tuple[int, int, int], arguments: Sequence[c_uint32 | c_uint64]
    ) -> None:
        module, kernel = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), ptx.encode())
        self.call("cuModuleGetFunction", byref(kernel), module, name.encode())
        pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, *block, 0, None, pointers, None)
        self.call("cuCtxSynchronize")
        self.call("cuModuleUnload", module)
