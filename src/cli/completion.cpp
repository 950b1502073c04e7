#include "cli/completion.h"

#include "card/profile.h"
#include "support/options.h"
#include "support/text.h"

#include <fmt/core.h>

namespace stuntgpu::cli {
namespace {

constexpr std::string_view script = R"(_stuntgpu() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} flag=${{COMP_WORDS[COMP_CWORD - 1]}} command=${{COMP_WORDS[1]}} words=
  COMPREPLY=()
  if [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *" -- "* ]]; then
    [[ $flag == -- ]] && COMPREPLY=($(compgen -c -- "$current"))
    return 0
  fi
  [[ $flag == = ]] && flag=${{COMP_WORDS[COMP_CWORD - 2]}}=
  [[ $current == = ]] && flag+== current=
  ((COMP_CWORD == 1)) && command=
  case $command in
{}  esac
  case $flag in
  --gpu | --gpu= | gpus) words='{}' ;;
  --engine | --engine=) words='{}' ;;
  --check=) words='{}' ;;
  --* | inspect) [[ $current == -* ]] || words= ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _stuntgpu stuntgpu
)";

} // namespace

int print_completion(const Vocabulary& vocabulary) {
  std::string cases;
  for (const auto& [command, words] : vocabulary)
    cases += fmt::format("  '{}') words='{}' ;;\n", command, join(words, " "));
  fmt::print(script, cases, join(card::built_in_names(), " "), join(engine_names(), " "), join(Checks::names(), " "));
  return 0;
}

} // namespace stuntgpu::cli
