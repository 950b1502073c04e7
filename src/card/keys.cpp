#include "card/keys.h"

#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <climits>
#include <fmt/core.h>

namespace stuntgpu::card {
namespace {

struct Bounds {
  int64_t least, most;
};

// The values that stuntgpu can work with.
Bounds bounds_of(CUdevice_attribute attribute, std::string_view name) {
  if (name.ends_with("_supported") || name.ends_with("_enabled") || name.starts_with("can_")) return {0, 1};
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
  case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST:
  case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
  case CU_DEVICE_ATTRIBUTE_INTEGRATED:
  case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT:
  case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
  case CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD:
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES:
  case CU_DEVICE_ATTRIBUTE_TCC_DRIVER:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS: return {0, 1};
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return {32, 32};
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return {1, 1024};
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return {5, 12};
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return {0, 9};
  case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: return {CU_COMPUTEMODE_DEFAULT, CU_COMPUTEMODE_EXCLUSIVE_PROCESS};
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return {32, 65536};
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return {1, 16384};
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
  case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return {1, INT_MAX};
  case CU_DEVICE_ATTRIBUTE_NUMA_ID:
  case CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID: return {-1, INT_MAX};
  case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return {0, 255};
  case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID: return {0, 31};
  case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID: return {0, 65535};
  case CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID:
  case CU_DEVICE_ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID: return {0, UINT_MAX};
  default: return {0, INT_MAX};
  }
}

struct NamedAttribute {
  CUdevice_attribute attribute;
  const char* name;
};

constexpr NamedAttribute named_attributes[] = {
#define DEVICE_ATTRIBUTE(attribute, name) {attribute, name},
#include "device_attributes.inc"
#undef DEVICE_ATTRIBUTE
};

std::vector<Key> list_keys() {
  std::vector<Key> keys{{"", "peer_access", 0, 0, 1}};
  for (const auto& [attribute, name] : named_attributes) {
    // cuda.h gives a deprecated name after the present one, but for this one.
    const bool is_deprecated = std::string_view(name) == "virtual_address_management_supported" ||
                               std::ranges::find(keys, attribute, &Key::index) != keys.end();
    if (is_deprecated) continue;
    const Bounds bounds = bounds_of(attribute, name);
    keys.push_back({attributes_table, name, attribute, bounds.least, bounds.most});
  }
#define FIGURE(key, least, most) keys.push_back({nvml_table, #key, int(Figure::key), least, most});
#include "card/figures.def"
#undef FIGURE
  return keys;
}

} // namespace

std::string Key::demand() const {
  if (is_flag()) return fmt::format("{} must be true or false", name);
  if (least == most) return fmt::format("{} must be {}", name, least);
  return fmt::format("{} must be a whole number from {} to {}", name, least, most);
}

int64_t Key::get(const Profile& profile) const {
  if (table.empty()) return profile.peer_access;
  const int value = table == nvml_table ? profile.figures[index] : profile.attributes[index];
  return is_pci_id() ? int64_t(uint32_t(value)) : value;
}

void Key::set(Profile& profile, int64_t value) const {
  if (table.empty()) {
    profile.peer_access = value != 0;
  } else {
    (table == nvml_table ? profile.figures[index] : profile.attributes[index]) = int(value);
  }
}

std::string Key::text(const Profile& profile) const {
  const int64_t value = get(profile);
  if (is_flag()) return value ? "true" : "false";
  return is_pci_id() ? fmt::format("{:#010x}", value) : std::to_string(value);
}

std::span<const Key> all_keys() {
  // Never destroyed, since a program may first use CUDA in a static destructor.
  static const auto& keys = *new std::vector(list_keys());
  return keys;
}

void set_attribute(Profile& profile, std::string_view name, int64_t value) {
  const auto key = std::ranges::find(all_keys(), name, &Key::name);
  if (key == all_keys().end()) {
    std::vector<std::string> names;
    for (const Key& known : all_keys()) names.emplace_back(known.name);
    throw bad_input(unknown_name("attribute", name, names));
  }
  if (!key->accepts(value)) throw bad_input(key->demand());
  key->set(profile, value);
}

std::vector<std::string> all_key_names() {
  std::vector<std::string> names{"name", "memory"};
  for (const Key& key : all_keys()) names.emplace_back(key.name);
  return names;
}

} // namespace stuntgpu::card
