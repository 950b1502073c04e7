#include "smi/request.h"

#include "smi/failure.h"
#include "support/error.h"
#include "support/quantity.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace stuntgpu::smi {
namespace {

std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items = split(list, ", ");
  if (items.empty()) throw bad_input("the list is empty");
  return items;
}

template <Action action>
void choose(const std::string&, Request& request) {
  if (request.action != Action::summary) throw bad_input("only one thing can be asked for at a time");
  request.action = action;
}

template <Action action>
void choose_fields(const std::string& list, Request& request) {
  choose<action>(list, request);
  request.fields = items_of(list);
}

void read_ids(const std::string& list, Request& request) { request.ids = items_of(list); }

void read_format(const std::string& list, Request& request) {
  for (const std::string& word : items_of(to_lower(list))) {
    if (word == "noheader") {
      request.header = false;
    } else if (word == "nounits") {
      request.units = false;
    } else if (word != "csv") {
      throw bad_input(unknown_name("format", word, {"csv", "noheader", "nounits"}));
    }
  }
}

template <class Unit>
void read_period(const std::string& number, Request& request) {
  request.period = Unit(parse_whole_number(number, 1, INT32_MAX));
}

struct Flag {
  std::string_view name, short_name;
  std::string_view placeholder; // empty if it takes no value
  std::string_view help;
  void (*read)(const std::string& value, Request& request);
  std::string_view implied = {}; // the value, if it may be left out
};

constexpr Flag flags[] = {
    {"--list-gpus", "-L", "", "One line for each GPU", choose<Action::list>},
    {"--query-gpu", "", "FIELD,...", "These fields of each GPU", choose_fields<Action::query_gpus>},
    {"--query-compute-apps", "", "FIELD,...", "These fields of each process", choose_fields<Action::query_processes>},
    {"--format", "", "csv[,noheader][,nounits]", "The form of a query's answer", read_format},
    {"--id", "-i", "ID,...", "Only these GPUs, by index, UUID or PCI address", read_ids},
    {"--loop", "-l", "SECONDS", "Repeat until interrupted", read_period<std::chrono::seconds>, "5"},
    {"--loop-ms", "-lms", "MILLISECONDS", "The same", read_period<std::chrono::milliseconds>},
    {"--help-query-gpu", "", "", "List the fields of a GPU", choose<Action::help_gpus>},
    {"--help-query-compute-apps", "", "", "List the fields of a process", choose<Action::help_processes>},
    {"--version", "", "", "The versions of the driver, NVML and CUDA", choose<Action::version>},
    {"--help", "-h", "", "This text", choose<Action::help>},
};

const Flag& flag_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Flag& flag : flags) {
    if (!name.empty() && (flag.name == name || flag.short_name == name)) return flag;
    names.emplace_back(flag.name);
  }
  const std::string hint =
      name.starts_with("--") ? fmt::format("did you mean '{}'?", nearest(name, names)) : "see --help for the options";
  throw Failure(Exit::invalid_argument, fmt::format("nvidia-smi's '{}' is not supported; {}", name, hint));
}

} // namespace

Request parse_request(const std::vector<std::string>& words) {
  Request request;
  for (size_t index = 0; index < words.size(); ++index) {
    const size_t equals = words[index].find('=');
    const Flag& flag = flag_named(words[index].substr(0, equals));
    const bool takes_value = !flag.placeholder.empty();
    std::string value(flag.implied);
    if (equals != std::string::npos) {
      value = words[index].substr(equals + 1);
    } else if (takes_value && index + 1 < words.size() && !words[index + 1].starts_with('-')) {
      value = words[++index];
    }
    if (takes_value == value.empty()) {
      throw Failure(Exit::invalid_argument,
                    fmt::format("{} takes {}", flag.name, takes_value ? flag.placeholder : "no value"));
    }
    try {
      flag.read(value, request);
    } catch (const Error& error) {
      throw Failure(Exit::invalid_argument, fmt::format("{}: {}", flag.name, error.what()));
    }
  }
  return request;
}

std::string usage() {
  std::string text = "stuntgpu's stand-in for nvidia-smi. With no option it shows devices, memory and processes.\n\n";
  for (const Flag& flag : flags) {
    const std::string spelling = fmt::format("{}{}{}{}{}", flag.short_name, flag.short_name.empty() ? "" : ", ",
                                             flag.name, flag.placeholder.empty() ? "" : "=", flag.placeholder);
    text += fmt::format("  {:<36}{}\n", spelling, flag.help);
  }
  return text;
}

} // namespace stuntgpu::smi
