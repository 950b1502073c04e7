#include "ptx/link.h"

#include "ptx/parser.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace stuntgpu::ptx {
namespace {

using Renaming = std::unordered_map<std::string_view, std::string>;

template <class Visit>
void for_each_symbol(const Module& module, Visit visit) {
  for (const Variable& variable : module.variables) visit(variable.name, variable.linkage);
  for (const Function& function : module.functions) visit(function.name, function.linkage);
}

// The first unit that has a private name keeps it, so that the host can still ask for it.
std::vector<Renaming> choose_names(const std::vector<Module>& modules) {
  std::unordered_set<std::string_view> taken;
  std::vector<std::unordered_set<std::string_view>> public_names(modules.size());
  for (size_t n = 0; n < modules.size(); ++n) {
    for_each_symbol(modules[n], [&](std::string_view name, Linkage linkage) {
      if (linkage != Linkage::internal) public_names[n].insert(name);
    });
    taken.insert(public_names[n].begin(), public_names[n].end());
  }

  std::vector<Renaming> renamings(modules.size());
  for (size_t n = 0; n < modules.size(); ++n) {
    std::unordered_set<std::string_view> seen = std::move(public_names[n]);
    for_each_symbol(modules[n], [&](std::string_view name, Linkage) {
      if (seen.insert(name).second && !taken.insert(name).second)
        renamings[n][name] = fmt::format("{}$unit{}", name, n);
    });
  }
  return renamings;
}

std::string joint_header(const std::vector<Module>& modules) {
  unsigned version = 0, target = 0, address_size = 64;
  std::set<std::string_view> options;
  for (const Module& module : modules) {
    version = std::max(version, module.isa_version);
    target = std::max(target, module.target);
    address_size = std::min(address_size, module.address_size.value_or(64));
    options.insert(module.target_options.begin(), module.target_options.end());
  }
  std::string header = fmt::format(".version {}.{} .target sm_{}", version / 10, version % 10, target);
  for (const std::string_view option : options) header += fmt::format(", {}", option);
  return header + fmt::format(" .address_size {} ", address_size);
}

// Copies a unit with some tokens replaced. No line is added or lost.
class UnitCopier {
public:
  UnitCopier(const Source& unit, const Renaming& renaming, uint32_t file_offset, std::string& output)
      : lexer_(unit, {}), copied_(unit.text.data() + lexer_.cursor().offset), renaming_(renaming),
        file_offset_(file_offset), output_(output) {}

  void copy() {
    for (advance(); token_.kind != Token::Kind::end;) {
      const std::string_view word = token_.text;
      if (word == ".version" || word == ".target" || word == ".address_size")
        drop_directive();
      else if (word == ".file" || word == ".loc" || word == "inlined_at")
        renumber_file();
      else
        rename();
    }
    replace("\n");
  }

private:
  void advance() { token_ = lexer_.next(); }

  void replace(std::string_view text) {
    output_.append(copied_, token_.text.data()).append(text);
    copied_ = token_.text.data() + token_.text.size();
    advance();
  }

  void drop_directive() {
    do {
      replace(""); // the directive, or a comma
      replace("");
    } while (token_.text == ",");
  }

  void renumber_file() {
    advance();
    if (token_.kind == Token::Kind::number) replace(std::to_string(std::atoll(token_.text.data()) + file_offset_));
  }

  // A function may be called `min` or `abs`, but only a mnemonic has a modifier behind it.
  void rename() {
    const auto found = renaming_.find(token_.text);
    if (found != renaming_.end() && token_.text.data()[token_.text.size()] != '.') return replace(found->second);
    advance();
  }

  Lexer lexer_;
  Token token_;
  const char* copied_;
  const Renaming& renaming_;
  uint32_t file_offset_;
  std::string& output_;
};

} // namespace

std::string link(std::vector<Source> units) {
  std::vector<Module> modules;
  modules.reserve(units.size());
  for (const Source& unit : units) modules.push_back(parse_module(unit));
  const std::vector<Renaming> renamings = choose_names(modules);

  std::string text = joint_header(modules);
  uint32_t file_offset = 0;
  for (size_t n = 0; n < units.size(); ++n) {
    UnitCopier(units[n], renamings[n], file_offset, text).copy();
    if (!modules[n].files.empty()) file_offset += modules[n].files.rbegin()->first + 1;
  }
  return text;
}

} // namespace stuntgpu::ptx
