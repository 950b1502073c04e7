// From text to a verified kernel. A form feed divides units to link.
#include "fuzzer.h"
#include "lower/module.h"

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::vector<std::string> units(1);
  for (const char letter : std::string_view(data, size)) {
    if (letter == '\f')
      units.emplace_back();
    else
      units.back() += letter;
  }
  survive([&] {
    const stuntgpu::lower::Module module(units, "fuzz.ptx");
    for (const std::string& name : module.kernel_names()) {
      module.launch_bounds(name);
      survive([&] { stuntgpu::ir::build_kernel(module.lower(name)); });
    }
  });
  return 0;
}
