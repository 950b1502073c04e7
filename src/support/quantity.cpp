#include "support/quantity.h"

#include "support/error.h"
#include "support/text.h"

#include <charconv>
#include <fmt/core.h>
#include <optional>
#include <span>

namespace stuntgpu {
namespace {

struct Unit {
  std::string_view name; // in lower case
  double factor;
};

constexpr double kib = 1024, mib = kib * kib, gib = mib * kib, tib = gib * kib;

constexpr Unit size_units[] = {{"", 1},     {"b", 1},     {"k", kib},   {"kib", kib}, {"kb", 1e3},
                               {"m", mib},  {"mib", mib}, {"mb", 1e6},  {"g", gib},   {"gib", gib},
                               {"gb", 1e9}, {"t", tib},   {"tib", tib}, {"tb", 1e12}};
constexpr Unit time_units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}};
constexpr Unit probability_units[] = {{"", 1}, {"%", 0.01}};

// Far beyond any use, and small enough for any sum of bytes or count of nanoseconds.
constexpr double max_size = 1024 * tib, max_seconds = 1e9;

// A number and one of `units`, from `least` to `most`.
std::optional<double> read_quantity(std::string_view text, std::span<const Unit> units, double least, double most) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc()) return std::nullopt;
  std::string name = to_lower({rest, end});
  name.erase(0, name.find_first_not_of(' '));
  for (const Unit& unit : units) {
    const double value = number * unit.factor;
    if (unit.name == name && value >= least && value <= most) return value;
  }
  return std::nullopt;
}

Error wrong_quantity(std::string_view text, std::string_view wanted) {
  return bad_input(fmt::format("'{}' is not {}", text, wanted));
}

} // namespace

uint64_t parse_whole_number(std::string_view text, uint64_t least, uint64_t most) {
  uint64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc() && rest == end && number >= least && number <= most) return number;
  if (most == UINT64_MAX) throw wrong_quantity(text, fmt::format("a whole number of {} or more", least));
  throw wrong_quantity(text, fmt::format("a whole number from {} to {}", least, most));
}

uint64_t parse_size(std::string_view text) {
  if (const auto bytes = read_quantity(text, size_units, 1, max_size)) return uint64_t(*bytes);
  throw wrong_quantity(text, "a size from 1 byte to 1024TiB, such as 64MiB or 1.5GiB");
}

double parse_seconds(std::string_view text) {
  if (const auto seconds = read_quantity(text, time_units, 1e-9, max_seconds)) return *seconds;
  throw wrong_quantity(text, "a time above zero, such as 2.5 (seconds) or 50ms");
}

double parse_probability(std::string_view text) {
  if (const auto probability = read_quantity(text, probability_units, 0, 1)) return *probability;
  throw wrong_quantity(text, "a probability from 0 to 1, such as 0.25 or 25%");
}

std::optional<bool> switch_in(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "on" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "off" || word == "no" || word == "0") return false;
  return std::nullopt;
}

bool parse_switch(std::string_view text) {
  if (const std::optional<bool> is_on = switch_in(text)) return *is_on;
  throw wrong_quantity(text, "true or false");
}

std::string readable_size(uint64_t bytes) {
  const auto size = double(bytes);
  if (size < kib) return fmt::format("{} B", bytes);
  if (size < mib) return fmt::format("{:.1f} KiB", size / kib);
  if (size < gib) return fmt::format("{:.1f} MiB", size / mib);
  return fmt::format("{:.1f} GiB", size / gib);
}

} // namespace stuntgpu
