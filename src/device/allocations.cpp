#include "device/allocations.h"

#include "device/context.h"
#include "device/machine.h"
#include "device/range_hints.h"
#include "device/status.h"
#include "support/random.h"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

namespace stuntgpu::device {
namespace {

using memory::Access;
using memory::Kind;
using observe::Observer;

// Noise commits pages, so the rest of a larger allocation stays zero.
constexpr uint64_t most_noise = 1 << 30;

// Tells the observers of the point at which a stream reaches it.
Task sighting(Observation& observation, void (Observer::*event)(uint64_t, const observe::ActivityPtr&),
              BufferPtr buffer) {
  return {[&observation, event, buffer = std::move(buffer)](Completion& completion) {
    if (Moment* const moment = completion.moment())
      observation.tell(event, buffer->address, observation.begin(*moment));
    return true;
  }};
}

void note_buffer(Seen kind, const Buffer& buffer) {
  buffer.device->machine().record.add(kind, {.device = buffer.device->ordinal(),
                                             .address = buffer.address,
                                             .bytes = buffer.size,
                                             .flags = buffer.flags,
                                             .memory = buffer.kind});
}

// A copy is carried out by whichever side has the right.
Access access_of_copies(const Buffer& mapping) {
  return std::max(mapping.grants->of(memory::all_devices), mapping.grants->host.load());
}

} // namespace

bool is_host_range(uint64_t address, uint64_t size) {
  const uint64_t offset = address % memory::page_size;
  if (size > UINT64_MAX - address) return false;
  // Asked not to wait, msync does nothing but fail where there is a hole.
  return msync(reinterpret_cast<void*>(address - offset), size + offset, MS_ASYNC) == 0;
}

BufferPtr Allocations::allocate(Context& context, Kind kind, uint64_t size, unsigned flags) {
  return hand_to_program(
      make_buffer({.device = context.device(), .context = &context, .kind = kind, .size = size, .flags = flags}));
}

BufferPtr Allocations::register_host(Context& context, void* start, uint64_t size, unsigned flags) {
  const auto address = reinterpret_cast<uint64_t>(start);
  require(is_host_range(address, size) && !is_device_address(address));
  const auto allocation = space_.adopt(start, size, (flags & CU_MEMHOSTREGISTER_READ_ONLY) == 0);
  require(allocation.has_value(), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  return hand_to_program(track(own(*allocation, context.device(), &context, flags)));
}

BufferPtr Allocations::allocate_variable(Context& context, Kind kind, uint64_t size, uint64_t alignment,
                                         std::string_view name) {
  return make_buffer({.device = context.device(),
                      .context = &context,
                      .kind = kind,
                      .size = std::max<uint64_t>(size, 1),
                      .alignment = std::max(alignment, granule),
                      .name = name});
}

BufferPtr Allocations::adopt_variable(Context& context, void* start, uint64_t size, bool writable) {
  const auto allocation = space_.adopt(start, size, writable);
  require(allocation.has_value());
  return track(own(*allocation, context.device(), &context, 0));
}

BufferPtr Allocations::make_buffer(const Request& request) {
  Device& device = request.device;
  require(request.size <= INT64_MAX, CUDA_ERROR_OUT_OF_MEMORY);
  if (request.kind == Kind::pinned)
    require(request.size / memory::page_size < uint64_t(sysconf(_SC_PHYS_PAGES)), CUDA_ERROR_OUT_OF_MEMORY);
  // Managed memory may exceed the card's, so it takes none.
  const bool is_on_card = request.kind == Kind::device;
  Charge charge;
  if (is_on_card && request.is_charged) charge = Charge(device, memory::round_up(request.size, granule));

  // Device memory that the host may read lies among the host's own pages.
  const bool is_hidden = is_on_card && !device.machine().setup().host_visible;
  memory::Allocation allocation =
      space_.allocate(is_hidden ? Kind::device : Kind::pinned, request.size, request.alignment,
                      is_on_card ? device.bit() | request.also_open : memory::all_devices,
                      request.pool ? request.pool->grants() : nullptr);
  allocation.kind = request.kind;
  const auto buffer = own(allocation, device, request.context, request.flags);
  buffer->charge = std::move(charge);
  buffer->is_imported = request.imported != nullptr;
  if (request.imported) space_.attach(buffer->address, request.imported);
  if (const auto byte = device.machine().setup().fresh_byte; byte && !request.imported)
    std::fill_n(buffer->host, request.size, std::byte(*byte));
  if (request.kind == Kind::managed) buffer->hints = std::make_shared<RangeHints>();
  buffer->pool = request.pool;
  return track(buffer, request.name, !request.is_heap);
}

void Allocations::add_noise(const Buffer& buffer, uint64_t seed) {
  Random{seed, ++noisy_count_}.fill({buffer.host, std::min(buffer.size, most_noise)});
}

BufferPtr Allocations::hand_to_program(BufferPtr buffer) {
  const Machine& machine = buffer->device->machine();
  const bool is_fresh = buffer->kind != Kind::registered && !buffer->is_imported && !machine.setup().fresh_byte;
  // A graph's memory is handed over at each launch, when the one before may still be using it.
  if (machine.seed && is_fresh && (buffer->context || buffer->pool)) add_noise(*buffer, *machine.seed);
  const bool is_blank = is_fresh && buffer->kind == Kind::device && !machine.setup().host_visible;
  observation_.tell(&Observer::allocated, buffer->address, is_blank ? observe::Use::blank : observe::Use::open);
  note_buffer(buffer->kind == Kind::registered ? Seen::host_register : Seen::allocation, *buffer);
  const std::lock_guard lock(mutex_);
  freeable_.emplace(buffer->address, buffer);
  ++live_count_;
  live_bytes_ += buffer->size;
  return buffer;
}

BufferPtr Allocations::hand_over_in_order(BufferPtr buffer, Stream& stream) {
  if (stream.context().machine().checks.memory) {
    observation_.tell(&Observer::valid_after, buffer->address, nullptr);
    stream.enqueue(sighting(observation_, &Observer::valid_after, buffer));
  }
  return hand_to_program(std::move(buffer));
}

BufferPtr Allocations::take_back(const Buffer& buffer) {
  std::unique_lock lock(mutex_);
  const auto freed = freeable_.extract(buffer.address);
  lock.unlock();
  require(!freed.empty());
  count_as_freed(buffer);
  observation_.tell(&Observer::freed, buffer.address);
  note_buffer(buffer.kind == Kind::registered ? Seen::host_unregister : Seen::free, buffer);
  if (buffer.pool) buffer.pool->note_free(buffer);
  return freed.mapped();
}

void Allocations::free(const Buffer& buffer) {
  if (buffer.context && buffer.device->machine().setup().free_waits)
    buffer.context->synchronize();
  else if (buffer.context)
    buffer.context->check();
  take_back(buffer);
}

void Allocations::free_in_order(const Buffer& buffer, Stream& stream) {
  stream.enqueue(sighting(observation_, &Observer::valid_before, take_back(buffer)));
}

void Allocations::free_all(const Context* context) {
  std::vector<BufferPtr> freed;
  const std::lock_guard lock(mutex_);
  for (const auto& [address, buffer] : freeable_)
    if (buffer->context.get() == context) freed.push_back(buffer);
  for (const BufferPtr& buffer : freed) {
    freeable_.erase(buffer->address);
    count_as_freed(*buffer);
    observation_.tell(&Observer::freed, buffer->address);
  }
}

void Allocations::count_as_freed(const Buffer& buffer) {
  --live_count_;
  live_bytes_ -= buffer.size;
}

void Allocations::add_mapping(const BufferPtr& mapping) { track(mapping); }

void Allocations::forget(const Buffer& buffer) {
  observation_.tell(&Observer::destroyed, buffer.address);
  const std::lock_guard lock(mutex_);
  all_.erase(buffer.address);
}

std::vector<BufferPtr> Allocations::live() const {
  std::vector<BufferPtr> buffers;
  const std::lock_guard lock(mutex_);
  buffers.reserve(freeable_.size());
  for (const auto& [address, buffer] : freeable_) buffers.push_back(buffer);
  return buffers;
}

BufferPtr Allocations::find(uint64_t address) const {
  std::unique_lock lock(mutex_);
  const auto next = all_.upper_bound(address);
  if (next == all_.begin()) return nullptr;
  BufferPtr buffer = std::prev(next)->second.lock();
  lock.unlock();
  return buffer && buffer->holds(address, 1) ? buffer : nullptr;
}

BufferPtr Allocations::reach(uint64_t address, uint64_t bytes) const {
  BufferPtr next = find(address);
  if (!next || !next->reservation) return next;
  require(access_of_copies(*next) != Access::none);

  struct Joined {
    Buffer whole;
    std::vector<BufferPtr> parts;
  };
  const auto joined = std::make_shared<Joined>();
  Buffer& whole = joined->whole;
  static_cast<memory::Allocation&>(whole) = *next;
  whole.size = 0;
  whole.device = next->device;
  whole.syncs_memops = next->syncs_memops.load();
  do {
    whole.size += next->size;
    whole.writable &= access_of_copies(*next) == Access::read_write;
    joined->parts.push_back(next);
    next = whole.holds(address, bytes) ? nullptr : find(whole.address + whole.size);
  } while (next && next->reservation && access_of_copies(*next) != Access::none);
  return {joined, &whole};
}

BufferPtr Allocations::find_freeable(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto found = freeable_.find(address);
  return found == freeable_.end() ? nullptr : found->second;
}

std::shared_ptr<Buffer> Allocations::own(const memory::Allocation& allocation, Device& device, Context* context,
                                         unsigned flags) {
  std::shared_ptr<Buffer> buffer(new Buffer, [this](const Buffer* ended) {
    forget(*ended);
    space_.release(ended->address);
    if (ended->pool) ended->pool->note_release(*ended);
    delete ended;
  });
  static_cast<memory::Allocation&>(*buffer) = allocation;
  buffer->device = device.shared_from_this();
  if (context) buffer->context = context->shared_from_this();
  buffer->flags = flags;
  buffer->id = next_serial_number();
  return buffer;
}

BufferPtr Allocations::track(BufferPtr buffer, std::string_view name, bool is_observed) {
  if (is_observed) observation_.tell(&Observer::created, *buffer, observe::Use::internal, name);
  const std::lock_guard lock(mutex_);
  all_[buffer->address] = buffer;
  return buffer;
}

} // namespace stuntgpu::device
