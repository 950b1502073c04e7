#pragma once

#include "exec/ops/operations.h"

namespace stuntgpu::exec {

// Where in the host's memory one lane's access lies.
struct Place {
  std::byte* host;
  bool is_interleaved; // in local memory, whose words are a row apart
};

// Checks one lane of a load, store or atomic, and throws its fault.
Place locate_lane(Context& context, const Operation& access, unsigned lane, uint64_t address, unsigned bytes);
// Makes the range around a global or generic address that of the access's site, if the access may touch it.
bool remember_range(Context& context, const Operation& access, unsigned lane, uint64_t address);

// Bytes that one lane touches.
struct Span {
  uint64_t address = 0, bytes = 0, alignment = 1;
  bool writes = false;
};

// The same checks for a span at a generic address. In local memory it must lie within one word.
std::byte* locate_span(Context& context, const Operation& operation, unsigned lane, const Span& span);

// Reads at a generic address on behalf of one lane, with the same checks.
void read_generic(Context& context, const Operation& operation, unsigned lane, uint64_t address, void* bytes,
                  unsigned size);

} // namespace stuntgpu::exec
