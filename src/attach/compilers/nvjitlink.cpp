#include "attach/compilers/pass_through.h"

using namespace stuntgpu::attach;

const Word stuntgpu::attach::internal_error = 6;

namespace {

Word create_link(const char* name, void* handle, int count, const char* const* options) {
  return with_line_info(options, count, {"-lineinfo", "-g"},
                        [&](const char* const* all, int all_count) { return call_real(name, handle, all_count, all); });
}

} // namespace

// The header calls each function by a name that holds the toolkit's version.
#define FUNCTIONS(prefix, suffix)                                                                                      \
  STAND_IN Word prefix##Create##suffix(void* handle, int count, const char* const* options) {                          \
    return create_link(#prefix "Create" #suffix, handle, count, options);                                              \
  }                                                                                                                    \
  PASS_THROUGH(prefix##Destroy##suffix)                                                                                \
  PASS_THROUGH(prefix##AddData##suffix)                                                                                \
  PASS_THROUGH(prefix##AddFile##suffix)                                                                                \
  PASS_THROUGH(prefix##Complete##suffix)                                                                               \
  PASS_THROUGH(prefix##GetErrorLog##suffix)                                                                            \
  PASS_THROUGH(prefix##GetErrorLogSize##suffix)                                                                        \
  PASS_THROUGH(prefix##GetInfoLog##suffix)                                                                             \
  PASS_THROUGH(prefix##GetInfoLogSize##suffix)                                                                         \
  PASS_THROUGH(prefix##GetLinkedCubin##suffix)                                                                         \
  PASS_THROUGH(prefix##GetLinkedCubinSize##suffix)                                                                     \
  PASS_THROUGH(prefix##GetLinkedLTOIR##suffix)                                                                         \
  PASS_THROUGH(prefix##GetLinkedLTOIRSize##suffix)                                                                     \
  PASS_THROUGH(prefix##GetLinkedPtx##suffix)                                                                           \
  PASS_THROUGH(prefix##GetLinkedPtxSize##suffix)

PASS_THROUGH(nvJitLinkVersion)
FUNCTIONS(nvJitLink, )
#if MAJOR_VERSION == 12
FUNCTIONS(__nvJitLink, _12_0)
FUNCTIONS(__nvJitLink, _12_1)
FUNCTIONS(__nvJitLink, _12_2)
FUNCTIONS(__nvJitLink, _12_3)
FUNCTIONS(__nvJitLink, _12_4)
FUNCTIONS(__nvJitLink, _12_5)
FUNCTIONS(__nvJitLink, _12_6)
FUNCTIONS(__nvJitLink, _12_7)
FUNCTIONS(__nvJitLink, _12_8)
FUNCTIONS(__nvJitLink, _12_9)
#else
FUNCTIONS(__nvJitLink, _13_0)
FUNCTIONS(__nvJitLink, _13_1)
FUNCTIONS(__nvJitLink, _13_2)
FUNCTIONS(__nvJitLink, _13_3)
FUNCTIONS(__nvJitLink, _13_4)
FUNCTIONS(__nvJitLink, _13_5)
#endif
