#pragma once

#include "ir/kernel.h"

#include <optional>

namespace stuntgpu::compiler {

// Accesses in one block that differ only by a small constant, as those of an unrolled loop do. One check covers them.
struct AccessGroup {
  std::vector<size_t> members; // in the block's order
  int64_t lowest = 0, highest = 0;
};

// Each access is in exactly one. Its constant is less than `farthest` from that of the first member.
std::vector<AccessGroup> group_accesses(const ir::Block& block, int64_t farthest);

// A group in shared memory that is checked before its first member. Where that fails, the interpreter takes over.
struct SharedGuard {
  int64_t lowest = 0, highest = 0;
  bool is_first = false;
};
constexpr int64_t widest_shared_guard = 8192;

// For each position.
std::vector<std::optional<SharedGuard>> find_shared_guards(const ir::Graph& graph);

} // namespace stuntgpu::compiler
