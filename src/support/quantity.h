// Numbers as users write them. Each parser throws Error(invalid_value) with a text that shows the right form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stuntgpu {

uint64_t parse_whole_number(std::string_view text, uint64_t least = 0, uint64_t most = UINT64_MAX);

// "64MiB", "1.5 GB" or plain bytes. K, M, G and T alone are powers of 1024.
uint64_t parse_size(std::string_view text);

// "2.5", "2.5s", "50ms" or "10us"; more than zero.
double parse_seconds(std::string_view text);

// From 0 to 1, or "25%".
double parse_probability(std::string_view text);

// true, on, yes or 1; false, off, no or 0.
bool parse_switch(std::string_view text);
std::optional<bool> switch_in(std::string_view text);

// "512 B", "3.0 KiB".
std::string readable_size(uint64_t bytes);

} // namespace stuntgpu
