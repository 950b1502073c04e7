// Between ncclGroupStart and ncclGroupEnd a thread's calls are kept, to be made all at once.
#pragma once

#include "api/nccl/operation.h"

namespace stuntgpu::api::nccl {

// Outside a group these take effect at once.
void add_to_group(Operation operation);
// For a step that waits for other ranks, which may be this thread's too. It may throw Error or collective::Failure.
void add_to_group(std::function<void()> meeting);

} // namespace stuntgpu::api::nccl
