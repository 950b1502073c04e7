#pragma once

#include "compiler/access.h"

#include <map>

namespace stuntgpu::compiler {

// One lane's loads and stores in one block of a solo loop.
class SoloAccesses {
public:
  using Reader = std::function<Value*(const ir::Instruction& instruction, size_t argument)>;

  SoloAccesses(WarpState& warp, const ir::Block& block, Value* lane, Reader argument);

  // The nth instruction of the block. Gives its results.
  Values emit(size_t n);

private:
  struct Group : AccessGroup {
    // Pairs of a member that loads an index, and a later load of a fixed array at that index.
    std::vector<std::pair<size_t, size_t>> lookups;
    Value* pointer = nullptr; // for `lowest`; null at run time if the check has failed
  };

  void find_lookups();
  Value* address(Access& access, int64_t immediate);
  Value* check(Access& access, Value* address, uint64_t reach, BasicBlock* missed);
  void check_group(Access& access, Group& group);
  void prefetch_lookups(const Group& group, Value* pointer);
  Value* locate(Access& access, Group& group);

  WarpState& warp_;
  Builder& builder_;
  const std::vector<ir::Instruction>& instructions_;
  Value* lane_;
  Reader argument_;
  uint32_t first_position_;
  std::vector<Group> groups_;
  std::map<size_t, size_t> group_of_;
};

} // namespace stuntgpu::compiler
