// What Python's GPU libraries need to be told, beyond where the libraries are.
#pragma once

#include "cli/settings.h"

namespace stuntgpu::cli {

// `folder` holds stuntgpu's libraries.
void add_client_variables(const Options& options, const std::filesystem::path& folder, Variables& variables);

} // namespace stuntgpu::cli
