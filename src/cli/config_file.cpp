#include "cli/config_file.h"

#include "faults/rule.h"
#include "support/place.h"
#include "support/quantity.h"
#include "support/text.h"
#include "support/text_file.h"

#include <algorithm>
#include <fmt/core.h>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace stuntgpu::cli {
namespace {

constexpr std::string_view version_key = "version";

std::string text_of(const toml::node& value, std::string_view key) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  throw bad_input(fmt::format("{} takes a string, a number, true or false", key));
}

// A lone value stands for a list of one.
std::vector<const toml::node*> items_of(const toml::node& value) {
  if (!value.is_array()) return {&value};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *value.as_array()) items.push_back(&item);
  return items;
}

const Option* find_option(std::string_view key) {
  const auto found = std::ranges::find(option_table(), key, &Option::key);
  return found == option_table().end() ? nullptr : &*found;
}

const Option& option_for(std::string_view key) {
  if (const Option* option = find_option(key)) return *option;
  std::vector<std::string> keys{std::string(version_key)};
  for (const Option& option : option_table()) keys.emplace_back(option.key);
  throw bad_input(unknown_name("key", key, keys));
}

class ConfigReader {
public:
  explicit ConfigReader(std::string file) : file_(std::move(file)) {}

  std::vector<ConfigEntry> read() const {
    const toml::table root = parse();
    // First, since a newer file may have keys that mean nothing to this release.
    if (const toml::node* version = root.get(version_key)) check_version(*version);

    std::vector<ConfigEntry> entries;
    for (const auto& pair : root) {
      if (pair.first == version_key) continue;
      const std::string place = place_of(pair.first.source());
      const Option& option = at_place(place, [&]() -> const Option& { return option_for(pair.first.str()); });
      if (!option.is_list()) {
        entries.push_back({&option, at_place(place, [&] { return text_of(pair.second, option.key); }), place});
      } else if (const std::string list = read_list(option, pair.second); !list.empty()) {
        entries.push_back({&option, list, place});
      }
    }
    return entries;
  }

private:
  std::string place_of(const toml::source_region& region) const {
    return fmt::format("{}:{}", file_, region.begin.line);
  }

  toml::table parse() const {
    try {
      return toml::parse(read_text_file(file_));
    } catch (const toml::parse_error& error) {
      throw bad_input(fmt::format("{}: {}", place_of(error.source()), error.description()));
    }
  }

  void check_version(const toml::node& value) const {
    at_place(place_of(value.source()), [&] {
      const uint64_t version = parse_whole_number(text_of(value, version_key), 1);
      if (version > config_version)
        throw bad_input(fmt::format("version {} needs a newer stuntgpu; this one reads {}", version, config_version));
    });
  }

  std::string read_list(const Option& option, const toml::node& value) const {
    std::vector<std::string> texts;
    for (const toml::node* item : items_of(value)) {
      const bool is_rule_table = option.key == "rule" && item->is_table();
      const std::string place = place_of(item->source());
      texts.push_back(is_rule_table ? read_rule(*item->as_table())
                                    : at_place(place, [&] { return text_of(*item, option.key); }));
      // Each alone, so that a wrong one is given with its own line.
      Options alone;
      option.set(texts.back(), place, alone);
      at_place(place, [&] { faults::rules_in(alone); });
    }
    return join(texts, ",");
  }

  // Gives the rule as --rule takes it.
  std::string read_rule(const toml::table& table) const {
    faults::Rule rule;
    std::vector<std::string> fields;
    if (const toml::node* calls = table.get("call")) {
      for (const toml::node* call : items_of(*calls))
        at_place(place_of(call->source()), [&] { faults::find_calls(text_of(*call, "call")); });
    }
    for (const auto& pair : table)
      at_place(place_of(pair.first.source()),
               [&] { fields.push_back(read_field(pair.first.str(), pair.second, rule)); });

    const toml::node* const error = table.get("error");
    const bool may_be_the_error = error && !rule.call.empty();
    at_place(place_of(may_be_the_error ? error->source() : table.source()), [&] { targets_of(rule); });
    return join(fields, " ");
  }

  static std::string read_field(std::string_view key, const toml::node& value, faults::Rule& rule) {
    if (find_option(key) && !faults::Rule::has_key(key))
      throw bad_input(fmt::format("{} belongs to no rule; move it above the first [[rule]]", key));
    std::vector<std::string> texts;
    for (const toml::node* item : key == "call" ? items_of(value) : std::vector{&value})
      texts.push_back(text_of(*item, key));
    const std::string text = join(texts, "|");
    rule.set(key, text);
    // Any space that is left is a harmless one, as in "50 ms".
    return fmt::format("{}={}", key, join(split(text, " "), ""));
  }

  const std::string file_;
};

} // namespace

std::vector<ConfigEntry> read_config_file(const std::filesystem::path& file) { return ConfigReader(file).read(); }

} // namespace stuntgpu::cli
