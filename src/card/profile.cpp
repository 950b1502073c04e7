#include "card/profile.h"

#include "card/reader.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace stuntgpu::card {
namespace {

struct BuiltIn {
  std::string_view id;
  std::string_view name;
  uint64_t memory_bytes;
  bool peer_access;
  decltype(Profile::attributes) attributes;
  decltype(Profile::figures) figures;
  std::string_view claims; // as tabulate.cpp writes them

  Profile profile() const { return {std::string(name), memory_bytes, peer_access, attributes, figures}; }
};

constexpr BuiltIn built_ins[] = {
#include "built_in_profiles.inc"
};

const BuiltIn& built_in_named(std::string_view name) {
  const std::string id = to_lower(name);
  for (const BuiltIn& built_in : built_ins) {
    if (built_in.id == id) return built_in;
  }
  throw bad_input(unknown_name("GPU", name, built_in_names()) + " `stuntgpu gpus` lists them");
}

Description describe_built_in(std::string_view name) {
  const BuiltIn& built_in = built_in_named(name);
  Description description{built_in.profile()};
  for (const std::string& claim : split(built_in.claims, "\n")) {
    const size_t tab = claim.find('\t');
    const Origin origin{Basis(claim[0] - '0'), claim.substr(tab + 1)};
    for (const std::string& key : split(claim.substr(1, tab - 1), " ")) description.origins[key] = origin;
  }
  return description;
}

} // namespace

Profile load_profile(const std::string& name_or_path) {
  return names_a_file(name_or_path) ? describe_profile(name_or_path).profile : built_in_named(name_or_path).profile();
}

Description describe_profile(const std::string& name_or_path) {
  if (names_a_file(name_or_path)) return read_profile_file(name_or_path, describe_built_in);
  return describe_built_in(name_or_path);
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const BuiltIn& built_in : built_ins) names.emplace_back(built_in.id);
  return names;
}

std::string closest_built_in(unsigned capability) {
  const BuiltIn* closest = &built_ins[0];
  for (const BuiltIn& built_in : built_ins) {
    const unsigned own = built_in.profile().capability();
    if (own <= capability && own > closest->profile().capability()) closest = &built_in;
  }
  return std::string(closest->id);
}

} // namespace stuntgpu::card
