#include "attach/compilers/pass_through.h"

using namespace stuntgpu::attach;

const Word stuntgpu::attach::internal_error = 11;

STAND_IN Word nvrtcCompileProgram(void* program, int count, const char* const* options) {
  return with_line_info(
      options, count, {"-lineinfo", "--generate-line-info", "-G", "--device-debug"},
      [&](const char* const* all, int all_count) { return call_real("nvrtcCompileProgram", program, all_count, all); });
}

STAND_IN Word nvrtcGetErrorString(Word code) {
  return call_or(reinterpret_cast<Word>(SONAME " was not found"), "nvrtcGetErrorString", code);
}

PASS_THROUGH(nvrtcAddNameExpression)
PASS_THROUGH(nvrtcCreateProgram)
PASS_THROUGH(nvrtcDestroyProgram)
PASS_THROUGH(nvrtcGetBundledHeadersInfo)
PASS_THROUGH(nvrtcGetCUBIN)
PASS_THROUGH(nvrtcGetCUBINSize)
PASS_THROUGH(nvrtcGetLTOIR)
PASS_THROUGH(nvrtcGetLTOIRSize)
PASS_THROUGH(nvrtcGetLoweredName)
PASS_THROUGH(nvrtcGetNVVM)
PASS_THROUGH(nvrtcGetNVVMSize)
PASS_THROUGH(nvrtcGetNumSupportedArchs)
PASS_THROUGH(nvrtcGetOptiXIR)
PASS_THROUGH(nvrtcGetOptiXIRSize)
PASS_THROUGH(nvrtcGetPCHCreateStatus)
PASS_THROUGH(nvrtcGetPCHHeapSize)
PASS_THROUGH(nvrtcGetPCHHeapSizeRequired)
PASS_THROUGH(nvrtcGetPTX)
PASS_THROUGH(nvrtcGetPTXSize)
PASS_THROUGH(nvrtcGetProgramLog)
PASS_THROUGH(nvrtcGetProgramLogSize)
PASS_THROUGH(nvrtcGetSupportedArchs)
PASS_THROUGH(nvrtcGetTileIR)
PASS_THROUGH(nvrtcGetTileIRSize)
PASS_THROUGH(nvrtcInstallBundledHeaders)
PASS_THROUGH(nvrtcRemoveBundledHeaders)
PASS_THROUGH(nvrtcSetFlowCallback)
PASS_THROUGH(nvrtcSetPCHHeapSize)
PASS_THROUGH(nvrtcVersion)
