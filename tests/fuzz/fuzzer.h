#pragma once

#include "support/error.h"

#include <cstdio>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size);

// Bad input must give one of the user's errors, and never an internal one.
template <class Step>
void survive(Step step) {
  try {
    step();
  } catch (const stuntgpu::Error& error) {
    if (error.status() != stuntgpu::Status::unknown) return;
    std::fprintf(stderr, "%s\n", error.what());
    std::abort();
  }
}
