#pragma once

#include "check/books.h"

namespace stuntgpu::check {

// Checks a copy or memset that is about to run. The caller holds the books' lock.
void check_transfer(Books& books, const Actor& actor, const observe::Transfer& transfer);

} // namespace stuntgpu::check
