#pragma once

#include "support/error.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace stuntgpu::ptx {

// Both count from 1; a column is a byte.
struct Position {
  uint32_t line = 1, column = 1;
  auto operator<=>(const Position&) const = default;
};

// PTX text and its name in messages. Tokens and syntax trees point into the text, so it must outlive them.
struct Source {
  std::string_view text;
  std::string origin;

  std::string place(Position position) const; // "ORIGIN:LINE:COLUMN"
  Error error(Position position, std::string_view message) const;
};

// Text from the source in quotes, cut to a length that suits a message.
std::string quoted(std::string_view text);

} // namespace stuntgpu::ptx
