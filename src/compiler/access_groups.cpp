#include "compiler/access_groups.h"

#include <algorithm>

namespace stuntgpu::compiler {
namespace {

constexpr size_t fewest_guarded_accesses = 3;

bool differ_by_constant(const ir::Instruction& a, const ir::Instruction& b, int64_t farthest) {
  const int64_t bytes = a.access_bytes(), distance = b.immediate - a.immediate;
  return a.opcode == b.opcode && a.modifiers.space == b.modifiers.space && a.modifiers.space != ir::Space::local &&
         a.arguments[ir::base_argument] == b.arguments[ir::base_argument] &&
         a.arguments[ir::index_argument] == b.arguments[ir::index_argument] && a.scale == b.scale &&
         a.modifiers.signed_index == b.modifiers.signed_index && bytes == b.access_bytes() && distance % bytes == 0 &&
         std::abs(distance) < farthest;
}

bool changes_address_of(const ir::Instruction& instruction, const ir::Instruction& access) {
  return std::ranges::any_of(instruction.results, [&](ir::Register reg) {
    return access.arguments[ir::base_argument] == ir::Operand::reg(reg) ||
           access.arguments[ir::index_argument] == ir::Operand::reg(reg);
  });
}

} // namespace

std::vector<AccessGroup> group_accesses(const ir::Block& block, int64_t farthest) {
  const std::vector<ir::Instruction>& instructions = block.instructions;
  std::vector<AccessGroup> groups;
  std::vector<bool> is_grouped(instructions.size());
  for (size_t first = 0; first < instructions.size(); ++first) {
    const ir::Instruction& leader = instructions[first];
    if (!leader.accesses_memory() || is_grouped[first]) continue;
    AccessGroup group{{first}, leader.immediate, leader.immediate};
    for (size_t n = first + 1; n < instructions.size() && !changes_address_of(instructions[n - 1], leader); ++n) {
      const ir::Instruction& other = instructions[n];
      if (!other.accesses_memory() || is_grouped[n] || !differ_by_constant(leader, other, farthest)) continue;
      is_grouped[n] = true;
      group.members.push_back(n);
      group.lowest = std::min(group.lowest, other.immediate);
      group.highest = std::max(group.highest, other.immediate);
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

std::vector<std::optional<SharedGuard>> find_shared_guards(const ir::Graph& graph) {
  std::vector<std::optional<SharedGuard>> guards;
  for (const ir::Block& block : graph.blocks) {
    const size_t start = guards.size();
    guards.resize(start + block.instructions.size() + 1);
    for (const AccessGroup& group : group_accesses(block, widest_shared_guard / 2)) {
      const ir::Instruction& leader = block.instructions[group.members[0]];
      if (leader.modifiers.space != ir::Space::shared || group.members.size() < fewest_guarded_accesses) continue;
      for (const size_t n : group.members) guards[start + n] = {group.lowest, group.highest, n == group.members[0]};
    }
  }
  return guards;
}

} // namespace stuntgpu::compiler
