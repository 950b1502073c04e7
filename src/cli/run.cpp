// `stuntgpu run` and `stuntgpu env`.

#include "cli/commands.h"
#include "cli/environment.h"
#include "cli/supervisor.h"
#include "observe/journal.h"
#include "support/message.h"
#include "support/text.h"

#include <fmt/core.h>

namespace stuntgpu::cli {
namespace {

// Whether an enclosing run or sweep gathers these very findings and files.
bool is_gathered_outside(const Options& options) {
  if (environment_value(observe::journal_variable).empty()) return false;
  const Options outer = options_from_environment({"check", "report", "sarif", "trace", "coverage"});
  return outer.outputs == options.outputs && outer.checks == options.checks;
}

// A test runner may have kept a process's stderr to itself, and then its findings are given in full.
size_t summarise_checks(const observe::Report& report) {
  const std::string own_stderr = observe::identity_of_stderr();
  std::string lines;
  size_t count = 0;
  for (const observe::Finding& finding : report.findings) {
    if (finding.problem.empty() || finding.taken == finding.count) continue;
    if (finding.shown_on != own_stderr) print_message(to_text(finding));
    lines += "\n  " + summary_of(finding);
    ++count;
  }
  if (count > 0) print_message(fmt::format("{} finding{}:{}", count, count == 1 ? "" : "s", lines));
  return count;
}

} // namespace

int run(const Settings& settings, char* const* command) {
  const Options& options = settings.options;
  const bool needs_gathering = options.outputs.any() || options.checks.any();
  if (!needs_gathering || is_gathered_outside(options)) return execute(settings, command);

  observe::check_outputs(options.outputs);
  if (!options.outputs.sarif.empty() && !options.checks.any())
    print_message("no check is on, so the SARIF file will show none of their findings; add --check");
  const Supervisor supervisor;
  const observe::Report report = supervisor.run_in_front(settings, command);
  const size_t findings = summarise_checks(report);
  if (report.signal) end_by_signal(*report.signal);
  return report.status == 0 && findings > 0 ? observe::findings_status : report.status.value_or(0);
}

int print_environment(const Settings& settings) {
  for (const auto& [name, value] : environment_for(settings)) fmt::print("export {}={}\n", name, shell_word(value));
  return 0;
}

} // namespace stuntgpu::cli
