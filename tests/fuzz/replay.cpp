// Stands for libFuzzer's main: gives each file to the target once.
#include "fuzzer.h"

#include <fstream>
#include <iterator>
#include <string>

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    std::ifstream file(argv[index], std::ios::binary);
    const std::string input(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
