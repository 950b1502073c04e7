#pragma once

#include "compiler/analyses.h"

#include <string>

namespace stuntgpu::compiler {

// Position-independent machine code with its constants, laid out as exec/abi.h says. With a prefix, each stage is also
// written to a file of that name: .ir, .ll, .opt.ll and .s.
std::string compile(const Analyses& analyses, const std::string& dump_prefix);

// Lays an object file's sections out, code first, and resolves their references to each other.
std::string link(std::string_view object);

} // namespace stuntgpu::compiler
