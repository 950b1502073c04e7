#pragma once

#include <map>
#include <string>
#include <vector>

namespace stuntgpu::cli {

// The flags and subcommands that may follow each command, or "" for the program itself.
using Vocabulary = std::map<std::string, std::vector<std::string>>;

// Prints a script for bash, which zsh takes too.
int print_completion(const Vocabulary& vocabulary);

} // namespace stuntgpu::cli
