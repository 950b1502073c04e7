#include "cli/clients.h"

namespace stuntgpu::cli {
namespace {

namespace fs = std::filesystem;

struct ClientCache {
  const char *variable, *name;
};

constexpr ClientCache client_caches[] = {
    {"CUPY_CACHE_DIR", "cupy"},
    {"NUMBA_CACHE_DIR", "numba"},
    {"PYCUDA_CACHE_DIR", "pycuda"},
    {"PYTORCH_KERNEL_CACHE_PATH", "torch"},
    {"TORCHINDUCTOR_CACHE_DIR", "torch-inductor"},
    {"TORCH_EXTENSIONS_DIR", "torch-extensions"},
    {"TRITON_CACHE_DIR", "triton"},
};

// A real card's kernels may lack the PTX that we need, and what was tuned here would be slow there.
void separate_caches(const fs::path& cache, Variables& variables) {
  const fs::path mark = "stuntgpu";
  for (const auto& [variable, name] : client_caches) {
    const fs::path chosen = environment_value(variable);
    if (chosen.filename() == mark) continue;
    if (!chosen.empty())
      variables[variable] = fs::absolute(chosen) / mark;
    else if (!cache.empty())
      variables[variable] = cache / name / mark;
  }
  // tinygrad's. The name is too common to change a value that it has.
  if (!cache.empty() && environment_value("CACHEDB").empty()) variables["CACHEDB"] = cache / "tinygrad/cache.db";
}

} // namespace

void add_client_variables(const Options& options, const fs::path& folder, Variables& variables) {
  separate_caches(options.cache_dir.empty() ? fs::path() : fs::absolute(options.cache_dir) / "clients", variables);
  variables["TRITON_LIBCUDA_PATH"] = folder;
}

} // namespace stuntgpu::cli
