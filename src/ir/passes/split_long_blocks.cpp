#include "ir/edit.h"
#include "ir/passes/passes.h"

#include <unordered_set>

namespace stuntgpu::ir {

void split_long_blocks(Graph& graph) {
  constexpr size_t longest_block = 400;
  std::unordered_set<const Instruction*> cuts;
  for (const Block& block : graph.blocks)
    for (size_t n = longest_block; n + longest_block / 2 < block.instructions.size(); n += longest_block)
      cuts.insert(&block.instructions[n]);
  split_blocks_after(graph, [&](const Instruction& instruction) { return cuts.erase(&instruction) != 0; });
}

} // namespace stuntgpu::ir
