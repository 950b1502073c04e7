#include "device/function.h"

#include "device/context.h"
#include "device/machine.h"
#include "device/module.h"
#include "device/status.h"
#include "device/translate.h"

#include <algorithm>

namespace stuntgpu::device {
namespace {

constexpr unsigned portable_cluster_blocks = 8, largest_cluster_blocks = 16;

bool uses_opcode(const ir::Graph& graph, ir::Opcode opcode) {
  return std::ranges::any_of(graph.blocks, [&](const ir::Block& block) {
    return std::ranges::count(block.instructions, opcode, &ir::Instruction::opcode) > 0;
  });
}

} // namespace

Context& Function::context() const { return module_.context(); }

std::shared_ptr<const HostKernel> Function::host_kernel() const { return context().machine().host_kernels.find(name_); }

const Function::Prepared& Function::prepared() {
  if (!is_prepared_) {
    const std::lock_guard lock(mutex_);
    if (!is_prepared_) prepared_ = prepare();
    is_prepared_ = true;
  }
  if (prepared_.obstacle && !host_kernel()) throw Error(*prepared_.obstacle);
  return prepared_;
}

Function::Prepared Function::prepare() const {
  const image::KernelOutline* const compiled = module_.outline() ? module_.outline()->find_kernel(name_) : nullptr;
  std::optional<Error> obstacle = module_.obstacle();
  try {
    if (module_.source()) return translate(compiled);
  } catch (const Error& error) {
    obstacle = error;
  }
  return {figures_of(compiled ? *compiled : image::KernelOutline{}, context().profile()), nullptr, obstacle};
}

Function::Prepared Function::translate(const image::KernelOutline* compiled) const {
  const lower::Module& source = *module_.source();
  const Profile& profile = context().profile();
  ir::Kernel translated = translate_kernel(source, name_, profile, compiled, context().machine().checks);
  std::vector<uint64_t> addresses;
  addresses.reserve(translated.symbols.size());
  for (const std::string& symbol : translated.symbols) addresses.push_back(module_.variable(symbol).address);

  const auto kernel = std::make_shared<exec::Kernel>(std::move(translated), std::move(addresses));
  const lower::LaunchBounds bounds = source.launch_bounds(name_);
  const ir::Graph& graph = kernel->ir().graph;
  // PTX for a newer card may be tuned for other blocks than the machine code beside it.
  if (source.target() > profile.capability()) compiled = nullptr;
  return {figures_of(*kernel, bounds, compiled, profile), kernel, std::nullopt, uses_opcode(graph, ir::Opcode::print),
          uses_opcode(graph, ir::Opcode::system_call),    bounds};
}

unsigned Function::max_dynamic_shared_bytes() {
  if (const int chosen = chosen_dynamic_shared_bytes_; chosen >= 0) return chosen;
  return std::max(context().profile()[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] - int(prepared().shared_bytes),
                  0);
}

int Function::attribute(CUfunction_attribute attribute) {
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return int(prepared().max_threads);
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return int(prepared().shared_bytes);
  case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return int(module_.constant_bytes());
  case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return int(prepared().local_bytes);
  case CU_FUNC_ATTRIBUTE_NUM_REGS: return int(prepared().registers);
  case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    return module_.source() ? int(module_.source()->target()) : this->attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  case CU_FUNC_ATTRIBUTE_BINARY_VERSION: {
    const unsigned compiled_for = module_.outline() ? module_.outline()->capability : 0;
    return int(compiled_for ? compiled_for : context().profile().capability());
  }
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return int(max_dynamic_shared_bytes());
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return shared_carveout_;
  case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return 0;
  case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return prepared().bounds.needs_cluster;
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: return int(required_cluster().value_or(Dim3{0, 0, 0}).x);
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: return int(required_cluster().value_or(Dim3{0, 0, 0}).y);
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return int(required_cluster().value_or(Dim3{0, 0, 0}).z);
  case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return allows_large_clusters_;
  case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return cluster_policy_;
  default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

cudaFuncAttributes Function::runtime_attributes() {
  return {
      .sharedSizeBytes = size_t(attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
      .constSizeBytes = size_t(attribute(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)),
      .localSizeBytes = size_t(attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)),
      .maxThreadsPerBlock = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .numRegs = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
      .ptxVersion = attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION),
      .binaryVersion = attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
      .maxDynamicSharedSizeBytes = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
      .preferredShmemCarveout = attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
      .clusterDimMustBeSet = attribute(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
      .requiredClusterWidth = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
      .requiredClusterHeight = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
      .requiredClusterDepth = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
      .clusterSchedulingPolicyPreference = cluster_policy_,
      .nonPortableClusterSizeAllowed = allows_large_clusters_,
  };
}

std::optional<Dim3> Function::required_cluster() {
  if (const auto declared = prepared().bounds.required_cluster) return declared;
  const Dim3 chosen{chosen_cluster_[0], chosen_cluster_[1], chosen_cluster_[2]};
  return chosen == Dim3{0, 0, 0} ? std::nullopt : std::optional(chosen);
}

unsigned Function::most_cluster_blocks() {
  if (!context().profile()[CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH]) return 1;
  const unsigned limit = allows_large_clusters_ ? largest_cluster_blocks : portable_cluster_blocks;
  return std::min(limit, prepared().bounds.max_cluster_blocks.value_or(limit));
}

void Function::set_attribute(CUfunction_attribute attribute, int value) {
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: {
    const int limit = context().profile()[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN];
    require(value >= 0 && value <= limit - int(prepared().shared_bytes));
    chosen_dynamic_shared_bytes_ = value;
    context().machine().record.add(
        Seen::shared_opt_in,
        {.device = context().device().ordinal(), .handle = handle(), .bytes = uint64_t(value), .kernel = name_});
    return;
  }
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    require(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
    shared_carveout_ = value;
    return;
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
    require(value >= 0);
    require(!prepared().bounds.required_cluster, CUDA_ERROR_NOT_PERMITTED);
    chosen_cluster_[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = value;
    return;
  case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: allows_large_clusters_ = value != 0; return;
  case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    require(unsigned(value) <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
    cluster_policy_ = value;
    return;
  default: fail(CUDA_ERROR_INVALID_VALUE);
  }
}

} // namespace stuntgpu::device
