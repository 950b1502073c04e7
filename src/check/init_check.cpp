#include "check/init_check.h"

#include "exec/ops/shuffle.h"

#include <fmt/core.h>

namespace stuntgpu::check {
namespace {

using ir::Opcode;
using ir::Space;

Mask lanes_holding(const exec::Operation& operation, size_t argument, uint64_t value) {
  const ir::Width width = operation.instruction.argument_width(argument);
  if (width == ir::Width::pred) return exec::mask_in(operation.arguments[argument]) ^ (value ? 0 : exec::all_lanes);
  Mask lanes = 0;
  for (const unsigned lane : Members(operation.lanes)) {
    const uint64_t held = width == ir::Width::b64 ? operation.argument<uint64_t>(argument)[lane]
                                                  : operation.argument<uint32_t>(argument)[lane];
    lanes |= held == (value & all_ones(width)) ? bit(lane) : 0;
  }
  return lanes;
}

// The operand that settles the result on its own, if there is one.
std::optional<uint64_t> absorbing_value(const ir::Instruction& instruction) {
  if (instruction.opcode == Opcode::bit_or) return ~uint64_t{0};
  if (instruction.opcode == Opcode::bit_and || (instruction.opcode == Opcode::mul && is_integer(instruction.type)))
    return 0;
  return std::nullopt;
}

bool picks_bits(const ir::Instruction& instruction) {
  switch (instruction.opcode) {
  case Opcode::bit_and:
  case Opcode::bit_or:
  case Opcode::bit_xor:
  case Opcode::shift_left:
  case Opcode::shift_right:
  case Opcode::permute_bytes: return true;
  default: return instruction.opcode == Opcode::convert && is_integer(instruction.modifiers.from);
  }
}

} // namespace

void InitCheck::Stain::add(const Stain& other, Mask among) {
  if (!((other.lanes | other.partly) & among)) return;
  if (!lanes) read = other.read;
  lanes |= other.lanes & among;
  partly |= other.partly & among;
}

InitCheck::Stain InitCheck::stain_of(ir::Operand operand) const {
  return operand.is_reg() && has_stains() ? warps_[block_.context.warp][operand.id()] : Stain{};
}

void InitCheck::assign(ir::Register result, Mask lanes, const Stain& stain) {
  std::vector<Stain>& registers = warps_[block_.context.warp];
  if (registers.empty() && !stain.read) return;
  registers.resize(block_.kernel.graph.registers.size());
  Stain& held = registers[result];
  held.lanes &= ~lanes;
  held.partly &= ~lanes;
  held.add(stain, lanes);
}

InitCheck::Stain InitCheck::result_of_pure(const exec::Operation& operation) const {
  const ir::Instruction& instruction = operation.instruction;
  const auto argument = [&](size_t n) { return stain_of(instruction.arguments[n]); };
  Stain result;
  if (instruction.opcode == Opcode::select) {
    const Mask first = exec::mask_in(operation.arguments[0]);
    result.add(argument(0), operation.lanes);
    result.add(argument(1), operation.lanes & first);
    result.add(argument(2), operation.lanes & ~first);
    return result;
  }
  for (size_t n = 0; n < instruction.arguments.size(); ++n) result.add(argument(n), operation.lanes);
  if (!result.read || instruction.opcode == Opcode::mov || instruction.opcode == Opcode::canonical_nan) return result;

  if (!picks_bits(instruction)) result.lanes |= result.partly;
  result.partly = 0;
  if (const auto absorbing = absorbing_value(instruction))
    for (const size_t n : {0, 1}) result.lanes &= ~(lanes_holding(operation, n, *absorbing) & ~argument(n).lanes);
  return result;
}

InitCheck::Stain InitCheck::result_of_shuffle(const exec::Operation& operation) const {
  const Stain value = stain_of(operation.instruction.arguments[1]);
  Stain result{.read = value.read};
  for (const unsigned lane : Members(value.lanes ? operation.lanes : 0)) {
    const auto source =
        exec::shuffle_source(operation.instruction.modifiers.shuffle, lane, operation.argument<uint32_t>(2)[lane],
                             operation.argument<uint32_t>(3)[lane]);
    if (value.lanes & operation.lanes & bit(source.lane)) result.lanes |= bit(lane);
  }
  return result;
}

void InitCheck::compute(const exec::Step& step, Mask lanes) {
  const ir::Instruction& instruction = *step.instruction;
  const std::vector<Stain>& registers = warps_[block_.context.warp];
  const auto is_stained = [&](ir::Operand operand) {
    return operand.is_reg() && ((registers[operand.id()].lanes | registers[operand.id()].partly) & lanes);
  };
  Stain result;
  if (std::ranges::any_of(instruction.arguments, is_stained)) {
    if (instruction.is_pure()) result = result_of_pure(block_.operation(step, lanes));
    if (instruction.opcode == Opcode::shuffle) result = result_of_shuffle(block_.operation(step, lanes));
    // Which sums an element goes into is too much to follow, unless all lanes have one.
    for (const ir::Operand argument : instruction.arguments)
      if (instruction.opcode == Opcode::matrix_product && stain_of(argument).lanes == exec::all_lanes)
        result = stain_of(argument);
  }
  for (size_t n = 0; n < instruction.results.size(); ++n)
    assign(instruction.results[n], lanes, n == 0 || instruction.opcode == Opcode::matrix_product ? result : Stain{});
}

void InitCheck::branch(const exec::Step& step, Mask lanes) {
  if (step.targets[0] == step.targets[1]) return;
  const exec::Code& code = block_.launch.code;
  const ir::Terminator& end =
      code.graph.blocks[code.positions.block_at(uint32_t(&step - code.steps.data()))].terminator;
  const Stain stain = stain_of(end.condition);
  if (!(stain.lanes & lanes)) return;
  const std::lock_guard lock(block_.books.mutex);
  use(stain, lanes, end.location.value_or(stain.read->instruction.location), "decides a branch");
}

// A byte's place on the host names it, in local memory as in shared.
const std::byte* InitCheck::key_of(const Target& target, unsigned lane, unsigned offset) const {
  if (target.memory) return target.memory->host + target.offset() + offset;
  return block_.context.local_memory() + exec::interleaved_offset(target.address + offset) +
         lane * exec::local_word_bytes;
}

uint64_t InitCheck::written_bytes(const Target& target, unsigned lane, unsigned bytes) const {
  if (target.memory && target.memory->starts_blank) return target.memory->written.get(target.offset(), bytes);
  uint64_t written = ByteSet::all_of(bytes);
  for (unsigned n = 0; n < bytes && target.space == Space::local && !stored_.empty(); ++n)
    if (stored_.contains(key_of(target, lane, n))) written &= ~(uint64_t{1} << n);
  return written;
}

// The read that first found the bytes unwritten: this one, unless they have been carried here.
[[gnu::noinline]] InitCheck::ReadPtr InitCheck::origin_of(const Access& access, Mask blank) const {
  const unsigned first = exec::lowest(blank);
  for (unsigned n = 0; n < access.bytes && !stored_.empty(); ++n)
    if (const auto found = stored_.find(key_of(access.targets[first], first, n)); found != stored_.end())
      return found->second;
  Read read{access.instruction, block_.context.warp, blank, {}};
  for (const unsigned lane : Members(blank))
    read.addresses[lane] = {access.targets[lane].space, access.targets[lane].address};
  return std::make_shared<Read>(read);
}

[[gnu::flatten]] void InitCheck::load(const Access& access, Mask lanes) {
  const auto bytes = unsigned(access.bytes);
  exec::Lanes<uint64_t> written;
  Mask blank = 0;
  for (const unsigned lane : Members(access.lanes)) {
    written[lane] = written_bytes(access.targets[lane], lane, bytes);
    blank |= written[lane] != ByteSet::all_of(bytes) ? bit(lane) : 0;
  }
  const ReadPtr origin = blank ? origin_of(access, blank) : nullptr;
  const ir::Instruction& instruction = access.instruction;
  if (instruction.opcode == Opcode::atomic && instruction.modifiers.atomic != ir::Atomic::exchange && blank)
    use({blank, 0, origin}, blank, instruction.location, "");

  const unsigned size = size_of(instruction.type);
  for (size_t n = 0; n < instruction.results.size(); ++n) {
    Stain stain{.read = origin};
    for (const unsigned lane : Members(instruction.opcode == Opcode::load ? blank : 0))
      if (~written[lane] >> n * size & ByteSet::all_of(size)) (written[lane] ? stain.partly : stain.lanes) |= bit(lane);
    assign(instruction.results[n], lanes, stain);
  }
}

void InitCheck::mark(const Target& target, unsigned lane, unsigned offset, unsigned bytes, const ReadPtr& stain) {
  if (target.memory && target.memory->written)
    target.memory->written.set(target.offset() + offset, bytes, stain ? 0 : ByteSet::all_of(bytes));
  if (target.space == Space::global || (!stain && stored_.empty())) return;
  for (unsigned n = offset; n < offset + bytes; ++n) {
    if (stain)
      stored_[key_of(target, lane, n)] = stain;
    else
      stored_.erase(key_of(target, lane, n));
  }
}

void InitCheck::store(const Access& access) {
  const ir::Instruction& instruction = access.instruction;
  const unsigned size = size_of(instruction.type), elements = instruction.elements();
  if (!has_stains()) {
    for (const unsigned lane : Members(access.lanes))
      mark(access.targets[lane], lane, 0, unsigned(access.bytes), nullptr);
    return;
  }
  // A vector that is stained only in part is a structure with padding, or the tail of a tile.
  Mask wholly_stained = access.lanes, global = 0;
  for (const unsigned lane : Members(access.lanes))
    global |= access.targets[lane].space == Space::global ? bit(lane) : 0;
  const Mask used = instruction.opcode == Opcode::atomic ? access.lanes : global;
  for (unsigned n = 0; n < elements; ++n) {
    const Stain stain = stain_of(instruction.arguments[ir::first_value_argument + n]);
    wholly_stained &= stain.lanes;
    for (const unsigned lane : Members(access.lanes))
      mark(access.targets[lane], lane, n * size, size, stain.lanes & ~used & bit(lane) ? stain.read : nullptr);
  }
  use(stain_of(instruction.arguments[ir::first_value_argument]), wholly_stained & used, instruction.location,
      instruction.opcode == Opcode::atomic ? "goes into an atomic" : "is stored in global memory");
}

void InitCheck::access(const Access& access, Mask lanes) {
  const ir::Instruction& instruction = access.instruction;
  if (has_stains())
    for (const size_t n : {ir::base_argument, ir::index_argument})
      use(stain_of(instruction.arguments[n]), lanes, instruction.location, "decides an address");
  if (instruction.opcode != Opcode::store) load(access, lanes);
  if (instruction.opcode != Opcode::load) store(access);
}

void InitCheck::span(const Access& access) {
  const unsigned lane = exec::lowest(access.lanes);
  const Target& target = access.targets[lane];
  if (access.writes && target.memory && target.memory->written)
    target.memory->written.fill(target.offset(), access.bytes, true);
  if (access.writes && target.space == Space::local) mark(target, lane, 0, unsigned(access.bytes), nullptr);
  if (access.instruction.opcode == Opcode::print && !written_bytes(target, lane, unsigned(access.bytes)))
    use({access.lanes, 0, origin_of(access, access.lanes)}, access.lanes, access.instruction.location, "is printed");
}

[[gnu::noinline]] void InitCheck::use(const Stain& stain, Mask lanes, uint32_t location, std::string_view how) {
  if (!(stain.lanes & lanes)) return;
  const Read& read = *stain.read;
  for (const unsigned lane : Members(stain.lanes & lanes)) {
    const unsigned reader =
        read.warp == block_.context.warp && (read.lanes & bit(lane)) ? lane : exec::lowest(read.lanes);
    const Deed reading{block_.actor, block_.number, read.warp * warp_size + reader, read.instruction.location};
    block_.books.reporter.add(problems::uninitialised, reading.place(), 0, [&] {
      const auto [space, address] = read.addresses[reader];
      const bool is_shared = space == Space::shared;
      const uint64_t bytes =
          read.instruction.accesses_memory() ? size_of(read.instruction.type) * read.instruction.elements() : 1;
      Story story{fmt::format("a read of {} memory that was never written", is_shared ? "shared" : "global"),
                  {scene_of(reading, describe_access(read.instruction, false, bytes, address))},
                  block_.whereabouts(space, address),
                  is_shared ? "write it first; shared memory does not start as zeros"
                            : "clear it with cudaMemset, or check the size of the copy or kernel that should fill it"};
      if (!how.empty()) {
        const Deed using_it{block_.actor, block_.number, block_.thread_of(lane), location};
        observe::Scene scene = scene_of(using_it, "");
        scene.text = fmt::format("the value {}", how);
        story.background.insert(story.background.begin(), std::move(scene));
      }
      return story;
    });
  }
}

} // namespace stuntgpu::check
