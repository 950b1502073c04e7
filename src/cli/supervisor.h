// Runs a command as a child, and gathers the report of all its processes.
#pragma once

#include "cli/settings.h"
#include "observe/report.h"

#include <csignal>
#include <functional>

namespace stuntgpu::cli {

// A run that was kept away from the terminal.
struct Trial {
  observe::Report report;
  std::string output; // the end of its stdout and stderr
  double seconds = 0;
  bool timed_out = false;
};

// While one exists, the signals that would end this process wait for it to deal with them.
class Supervisor {
public:
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  ~Supervisor();

  // The command has our terminal and files, and gets the signals that are sent to us. Writes the run's outputs.
  observe::Report run_in_front(const Settings& settings, char* const* command) const;

  // The command gets no input, and its process group does not outlive it. A signal ends it, and then this process.
  Trial run_apart(const Settings& settings, char* const* command, std::optional<double> time_limit) const;

private:
  pid_t start(Settings settings, char* const* command, const std::filesystem::path& journals,
              const std::function<void()>& prepare_child) const;
  // Waits until the child has ended (SIGCHLD), the time is up (0) or another signal comes. The child is not reaped.
  siginfo_t wait_for(pid_t child, std::optional<double> seconds) const;

  sigset_t handled_{}, previous_mask_{};
  sighandler_t previous_child_handler_;
};

[[noreturn]] void end_by_signal(int number);

} // namespace stuntgpu::cli
