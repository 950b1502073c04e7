// The host's programs, objects and archives, as the shim and `stuntgpu inspect` read them.
#include "attach/runtime_scan.h"
#include "fuzzer.h"
#include "image/host_file.h"

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace stuntgpu;
  const image::Bytes bytes = std::as_bytes(std::span(data, size));
  survive([&] { image::relocatable_units_in(bytes, "fuzz.a"); });
  if (const auto file = image::Elf::parse(bytes)) {
    attach::scan_for_runtime(*file);
    attach::is_fully_static(*file);
    file->soname();
    survive([&] { image::find_device_code(*file, "fuzz.o"); });
  }
  return 0;
}
