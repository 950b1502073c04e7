#include "observe/clock.h"

#include <algorithm>
#include <array>
#include <bit>

namespace stuntgpu::observe {

// It holds the `width` indices from `first` on. A width is a power of two, and divides its `first`.
struct Clock::Node {
  uint64_t first, width;
};

namespace {

using Node = Clock::Node;
using NodePtr = std::shared_ptr<const Node>;

constexpr uint64_t leaf_width = 32;

struct Leaf : Node {
  std::array<uint32_t, leaf_width> times;
};

struct Fork : Node {
  std::array<NodePtr, 2> halves;
};

bool is_leaf(const Node& node) { return node.width == leaf_width; }
bool spans(const Node& node, uint64_t index) { return index - node.first < node.width; }
size_t side_of(const Node& fork, uint64_t index) { return (index & fork.width / 2) != 0; }
const auto& times_of(const Node& leaf) { return static_cast<const Leaf&>(leaf).times; }
const auto& halves_of(const Node& fork) { return static_cast<const Fork&>(fork).halves; }

NodePtr fork_over(const NodePtr& a, const NodePtr& b) {
  const uint64_t width = 2 * std::bit_floor(a->first ^ b->first);
  const Node span{a->first & -width, width};
  return std::make_shared<Fork>(a->first < b->first ? Fork{span, {a, b}} : Fork{span, {b, a}});
}

// An old node serves where it can. Between equal ones the choice is always the same, so that clocks come to share them.
template <class Kind, class Contents>
NodePtr node_with(const Contents& contents, Contents Kind::* member, const NodePtr& a, const NodePtr& b) {
  for (const NodePtr* old : {a < b ? &a : &b, a < b ? &b : &a})
    if ((*old)->width == a->width && static_cast<const Kind&>(**old).*member == contents) return *old;
  return std::make_shared<Kind>(Kind{*a, contents});
}

NodePtr joined(const NodePtr& a, const NodePtr& b) {
  if (!a || !b || a == b) return a ? a : b;
  if (a->width < b->width) return joined(b, a);
  if (!spans(*a, b->first)) return fork_over(a, b);
  if (is_leaf(*a)) {
    auto times = times_of(*a);
    for (size_t n = 0; n < leaf_width; ++n) times[n] = std::max(times[n], times_of(*b)[n]);
    return node_with(times, &Leaf::times, a, b);
  }
  auto halves = halves_of(*a);
  if (a->width == b->width) {
    for (const size_t side : {0, 1}) halves[side] = joined(halves[side], halves_of(*b)[side]);
  } else {
    NodePtr& half = halves[side_of(*a, b->first)];
    half = joined(half, b);
  }
  return node_with(halves, &Fork::halves, a, b);
}

bool node_covers(const Node* a, const Node& b, uint64_t first) {
  if (a == &b || b.first + b.width <= first) return true;
  while (a && a->width > b.width) a = spans(*a, b.first) ? halves_of(*a)[side_of(*a, b.first)].get() : nullptr;
  if (!is_leaf(b)) return node_covers(a, *halves_of(b)[0], first) && node_covers(a, *halves_of(b)[1], first);
  return a && a->first == b.first && std::ranges::equal(times_of(*a), times_of(b), std::greater_equal());
}

} // namespace

uint32_t Clock::at(uint64_t index) const {
  for (const Node* node = root_.get(); node && spans(*node, index);
       node = halves_of(*node)[side_of(*node, index)].get())
    if (is_leaf(*node)) return times_of(*node)[index % leaf_width];
  return 0;
}

bool Clock::covers(const Clock& other, uint64_t first) const {
  return !other.root_ || node_covers(root_.get(), *other.root_, first);
}

void Clock::raise(uint64_t index, uint32_t time) {
  raise(index - index % leaf_width, uint32_t{1} << index % leaf_width, time);
}

void Clock::raise(uint64_t first, uint32_t members, uint32_t time) {
  if (members == 0 || time == 0) return;
  Leaf leaf{{first, leaf_width}, {}};
  for (size_t n = 0; n < leaf_width; ++n) leaf.times[n] = members >> n & 1 ? time : 0;
  root_ = joined(root_, std::make_shared<Leaf>(leaf));
}

void Clock::join(const Clock& other) {
  if (other.root_ && other.root_ != root_) root_ = joined(root_, other.root_);
}

} // namespace stuntgpu::observe
