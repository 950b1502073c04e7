#pragma once

#include "check/zeroed_array.h"

#include <algorithm>
#include <cstdint>

namespace stuntgpu::check {

// One bit for each byte of some memory; none is set at first.
class ByteSet {
public:
  static constexpr unsigned widest = 64;
  static constexpr uint64_t all_of(unsigned count) { return ~uint64_t{0} >> (widest - count); }

  ByteSet() = default;
  explicit ByteSet(uint64_t bytes) : words_(bytes / widest + 2) {}

  explicit operator bool() const { return bool(words_); }

  // The bits of from 1 to `widest` bytes.
  uint64_t get(uint64_t first, unsigned count) const {
    const unsigned shift = first % widest;
    uint64_t bits = words_[first / widest] >> shift;
    if (shift + count > widest) bits |= words_[first / widest + 1] << (widest - shift);
    return bits & all_of(count);
  }

  void set(uint64_t first, unsigned count, uint64_t bits) {
    const uint64_t changed = get(first, count) ^ (bits & all_of(count));
    if (!changed) return;
    const unsigned shift = first % widest;
    words_[first / widest] ^= changed << shift;
    if (shift + count > widest) words_[first / widest + 1] ^= changed >> (widest - shift);
  }

  void fill(uint64_t first, uint64_t count, bool is_in) {
    in_pieces(count, [&](uint64_t done, unsigned piece) { set(first + done, piece, is_in ? ~uint64_t{0} : 0); });
  }

  void copy(uint64_t first, uint64_t count, const ByteSet& source, uint64_t source_first) {
    in_pieces(count,
              [&](uint64_t done, unsigned piece) { set(first + done, piece, source.get(source_first + done, piece)); });
  }

  bool has_any(uint64_t first, uint64_t count) const {
    for (uint64_t done = 0; done < count; done += widest)
      if (get(first + done, unsigned(std::min<uint64_t>(count - done, widest)))) return true;
    return false;
  }

private:
  template <class Visit>
  static void in_pieces(uint64_t count, Visit visit) {
    for (uint64_t done = 0; done < count; done += widest)
      visit(done, unsigned(std::min<uint64_t>(count - done, widest)));
  }

  ZeroedArray<uint64_t> words_;
};

} // namespace stuntgpu::check
