// Finds reads of memory that nothing has written.
//
// Good code reads such memory all the time: padding, the tail of a tile, a load that the compiler has hoisted. So the
// value only stains its register, and the read is reported when a stain decides a branch or an address, or reaches
// global memory.
#pragma once

#include "check/block.h"

namespace stuntgpu::check {

class InitCheck {
public:
  explicit InitCheck(Block& block) : block_(block) {}

  bool has_stains() const { return !warps_[block_.context.warp].empty(); }
  // For any instruction but a memory access, while there are stains.
  void compute(const exec::Step& step, Mask lanes);
  void branch(const exec::Step& step, Mask lanes);
  // These two need the books' lock. `lanes` includes those that are out of bounds.
  void access(const Access& access, Mask lanes);
  // For bulk copies, printf and system calls.
  void span(const Access& access);

private:
  struct Read {
    const ir::Instruction& instruction;
    unsigned warp;
    Mask lanes;
    exec::Lanes<std::pair<ir::Space, uint64_t>> addresses;
  };
  using ReadPtr = std::shared_ptr<const Read>;

  struct Stain {
    Mask lanes = 0;
    Mask partly = 0; // from a load that found some bytes written; only arithmetic on it counts
    ReadPtr read;

    void add(const Stain& other, Mask among);
  };

  Stain stain_of(ir::Operand operand) const;
  void assign(ir::Register result, Mask lanes, const Stain& stain);
  Stain result_of_pure(const exec::Operation& operation) const;
  Stain result_of_shuffle(const exec::Operation& operation) const;

  uint64_t written_bytes(const Target& target, unsigned lane, unsigned bytes) const;
  const std::byte* key_of(const Target& target, unsigned lane, unsigned offset) const;
  void load(const Access& access, Mask lanes);
  void store(const Access& access);
  void mark(const Target& target, unsigned lane, unsigned offset, unsigned bytes, const ReadPtr& stain);
  ReadPtr origin_of(const Access& access, Mask blank) const;

  void use(const Stain& stain, Mask lanes, uint32_t location, std::string_view how);

  Block& block_;
  std::array<std::vector<Stain>, exec::most_warps> warps_; // by register; empty until a warp has a stain
  // Stains that have been stored in shared or local memory, by byte.
  std::unordered_map<const std::byte*, ReadPtr> stored_;
};

} // namespace stuntgpu::check
