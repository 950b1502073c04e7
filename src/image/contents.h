// All that a loader needs from an image.
#pragma once

#include "image/bytes.h"
#include "image/image.h"
#include "image/outline.h"
#include "support/error.h"

namespace stuntgpu::image {

struct Contents {
  std::optional<std::vector<std::string>> ptx; // for each translation unit
  // Of a stand-in, or of the cubin that a card would run.
  std::optional<Outline> outline;
  // Why the kernels cannot run, if they are real and have no PTX. There is an outline then.
  std::optional<Error> obstacle;
};

struct Reading {
  Gpu gpu;
  std::string origin; // names the image in messages
  std::string stand_in_defaults;
};

// They take what extract_ptx takes, and stand-ins. They throw as it does, unless a cubin's outline is left to give.
Contents read_contents(Bytes image, const Reading& reading);
Contents read_contents(const void* image, const Reading& reading);

} // namespace stuntgpu::image
