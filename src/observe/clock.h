#pragma once

#include <cstdint>
#include <memory>

namespace stuntgpu::observe {

// A vector clock: a time for each of very many indices, nearly all zero.
//
// It is a trie whose nodes never change, so a copy costs nothing and a join costs only what differs. That is what lets
// each of a million blocks know all those before it.
class Clock {
public:
  uint32_t at(uint64_t index) const;
  bool is_empty() const { return !root_; }
  // Whether no time of `other`, from this index on, is later than this one's. The index is a multiple of 32.
  bool covers(const Clock& other, uint64_t first = 0) const;
  // True only for copies of one clock.
  bool operator==(const Clock&) const = default;

  void raise(uint64_t index, uint32_t time);
  // The same for `first + n`, for each bit n of `members`. `first` is a multiple of 32.
  void raise(uint64_t first, uint32_t members, uint32_t time);
  void join(const Clock& other);

  struct Node;

private:
  std::shared_ptr<const Node> root_;
};

} // namespace stuntgpu::observe
