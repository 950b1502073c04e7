#include "observe/clock.h"
#include "support/random.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace stuntgpu::observe {
namespace {

struct Modelled {
  Clock clock;
  std::map<uint64_t, uint32_t> times;

  uint32_t at(uint64_t index) const { return times.contains(index) ? times.at(index) : 0; }
  bool covers(const Modelled& other, uint64_t first) const {
    return std::ranges::all_of(
        other.times, [&](const auto& entry) { return entry.first < first || at(entry.first) >= entry.second; });
  }
};

TEST(Clock, AgreesWithAMapOfTimes) {
  Random random{1};
  const auto any_index = [&] { return random.below(3) << 20 * random.below(4) | random.below(70); };
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<Modelled> clocks(5);
    for (int step = 0; step < 100; ++step) {
      Modelled& one = clocks[random.below(clocks.size())];
      const Modelled other = clocks[random.below(clocks.size())];
      const uint64_t index = any_index(), first = random.below(2) << 40;
      ASSERT_EQ(one.clock.covers(other.clock, first), one.covers(other, first));
      if (random.one_in(2)) {
        one.clock.join(other.clock);
        for (const auto& [each, time] : other.times) one.times[each] = std::max(one.at(each), time);
      } else {
        const auto time = uint32_t(1 + random.below(9));
        one.clock.raise(index, time);
        one.times[index] = std::max(one.at(index), time);
      }
      for (const auto& [each, time] : one.times) ASSERT_EQ(one.clock.at(each), time);
      ASSERT_EQ(other.clock.at(index), other.at(index));
    }
  }
}

} // namespace
} // namespace stuntgpu::observe
