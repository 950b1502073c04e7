// All that a loader takes: fatbins, cubins with their line tables, and stand-in modules.
#include "fuzzer.h"
#include "image/contents.h"

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  survive([&] { stuntgpu::image::read_contents(std::as_bytes(std::span(data, size)), {{80}, "fuzz.fatbin"}); });
  return 0;
}
