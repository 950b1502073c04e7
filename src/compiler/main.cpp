// stuntgpu-compile: turns a kernel's IR into machine code. exec/compile_protocol.h describes how it is called.
#include "compiler/backend.h"
#include "ir/serialise.h"
#include "ir/verify.h"
#include "support/cache_folder.h"

#include <iostream>
#include <sstream>
#include <unistd.h>

namespace {

using namespace stuntgpu;

void run(const std::vector<std::string>& arguments) {
  exec::CompileRequest request;
  if (arguments.size() < 2 || isatty(STDIN_FILENO) || !std::cin.read(reinterpret_cast<char*>(&request), sizeof request))
    throw std::runtime_error("stuntgpu-compile is run by stuntgpu's JIT, not by hand");
  std::ostringstream rest;
  rest << std::cin.rdbuf();
  const ir::Graph graph = ir::deserialise(rest.view());
  ir::verify(graph);

  const std::string dump_prefix = arguments.size() > 2 ? arguments[2] : "";
  const std::string sealed = exec::seal(compiler::compile(compiler::Analyses(request, graph), dump_prefix));
  if (!arguments[0].empty()) add_to_cache(arguments[0], sealed, std::stoull(arguments[1]));
  std::cout << sealed << std::flush;
}

} // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    run({argv + 1, argv + argc});
    std::_Exit(0); // taking LLVM apart would only cost time
  } catch (const std::exception& error) {
    std::cerr << error.what();
    return 1;
  }
}
