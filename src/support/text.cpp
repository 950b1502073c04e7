#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <numeric>

namespace stuntgpu {
namespace {

// Not std::tolower, which follows whatever locale the user's program has set.
std::string change_case(std::string_view text, char from_a, char to_a) {
  std::string changed(text);
  for (char& letter : changed) {
    if (letter >= from_a && letter <= from_a + ('z' - 'a')) letter += to_a - from_a;
  }
  return changed;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter != to[column - 1]);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

} // namespace

std::string to_lower(std::string_view text) { return change_case(text, 'A', 'a'); }
std::string to_upper(std::string_view text) { return change_case(text, 'a', 'A'); }

std::string trimmed(std::string text) {
  constexpr std::string_view blanks = " \t\r";
  return text.erase(text.find_last_not_of(blanks) + 1).erase(0, text.find_first_not_of(blanks));
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != &pieces.front()) text += separator;
    text += piece;
  }
  return text;
}

std::string shell_word(std::string_view text) {
  // zsh expands a word that starts with '='.
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_-+./:,@=";
  if (!text.empty() && text[0] != '=' && to_lower(text).find_first_not_of(plain) == std::string::npos)
    return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string nearest(std::string_view word, const std::vector<std::string>& names) {
  constexpr size_t longest_name = 100;
  const std::string wanted = to_lower(word.substr(0, longest_name));
  const auto distance = [&](const std::string& name) -> size_t {
    const std::string candidate = to_lower(name);
    // An abbreviation is many edits away from its word, yet is surely meant as that word.
    return candidate.starts_with(wanted) ? 0 : edit_distance(wanted, candidate);
  };
  return *std::ranges::min_element(names, {}, distance);
}

std::string unknown_name(std::string_view kind, std::string_view word, const std::vector<std::string>& names) {
  return fmt::format("unknown {} '{}'; did you mean '{}'?", kind, word, nearest(word, names));
}

} // namespace stuntgpu
