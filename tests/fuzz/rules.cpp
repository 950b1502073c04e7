#include "faults/rule.h"
#include "fuzzer.h"

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace stuntgpu::faults;
  survive([&] { targets_of(parse_fail({data, size})); });
  survive([&] { targets_of(parse_rule({data, size})); });
  return 0;
}
