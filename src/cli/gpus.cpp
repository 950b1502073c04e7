// `stuntgpu gpus`: the built-in profiles, or all of one.

#include "card/keys.h"
#include "card/writer.h"
#include "cli/commands.h"
#include "support/quantity.h"
#include "support/text.h"

#include <fmt/core.h>

namespace stuntgpu::cli {

int list_gpus() {
  constexpr const char* row = "{:<10} {:<24} {:>5} {:>4} {:>10} {:>9} {:>11} {:>10}\n";
  fmt::print(row, "PROFILE", "NAME", "CC", "SMS", "MEMORY", "MEASURED", "DOCUMENTED", "ESTIMATED");
  for (const std::string& name : card::built_in_names()) {
    const card::Description description = card::describe_profile(name);
    const card::Profile& profile = description.profile;
    std::map<card::Basis, int> counts;
    for (const std::string& key : card::all_key_names()) ++counts[description.origin_of(key).basis];
    fmt::print(row, name, profile.name, fmt::format("{}.{}", profile.capability() / 10, profile.capability() % 10),
               profile[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT], readable_size(profile.memory_bytes),
               counts[card::Basis::measured], counts[card::Basis::documented], counts[card::Basis::estimated]);
  }
  return 0;
}

int show_gpu(const std::string& name_or_path) {
  const card::Description description = card::describe_profile(name_or_path);
  const std::string base =
      names_a_file(name_or_path) ? card::closest_built_in(description.profile.capability()) : to_lower(name_or_path);
  fmt::print("{}", card::write_profile(description, base));
  return 0;
}

} // namespace stuntgpu::cli
