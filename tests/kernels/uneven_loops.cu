// Loops that each lane leaves at a time of its own, so that a few are left to go on for long.
#include "harness.h"

constexpr unsigned table_size = 4096;

__host__ __device__ unsigned rounds_of(unsigned thread) {
  const unsigned draw = thread * 2654435761u >> 20;
  return draw % 13 == 0 ? draw * 5 : draw % 9;
}

// The tables are in managed memory, so that the host can run the same code.
template <class T>
const T* make_table() {
  T* table = nullptr;
  REQUIRE_SUCCESS(cudaMallocManaged(&table, table_size * sizeof(T)));
  for (unsigned n = 0; n < table_size; ++n) table[n] = T(noise(n) % table_size);
  return table;
}

template <class T>
void check_lookups(const char* name, Shape shape) {
  const T *const indices = make_table<T>(), *const values = make_table<T>();
  check_against_host(name, shape, [=] __host__ __device__(unsigned thread) {
    uint64_t sum = 0;
    // The longest runs go on to the very end of the table.
    const unsigned first = table_size - min(rounds_of(thread), table_size);
    for (unsigned n = first; n < table_size; ++n) sum = 3 * sum + uint64_t(values[unsigned(indices[n]) % table_size]);
    return sum;
  });
}

void check_exits(Shape shape) {
  const unsigned* const table = make_table<unsigned>();
  check_against_host("several exits", shape, [=] __host__ __device__(unsigned thread) -> uint64_t {
    unsigned at = thread % table_size, counter = thread;
    bool is_odd = false;
    for (unsigned round = 0; round < rounds_of(thread); ++round, counter += 7) {
      at = table[(at + counter) % table_size];
      is_odd ^= at % 3 == 0;
      if (at == 5) return uint64_t{round} << 32;
      if (at == 9 && is_odd) break;
    }
    return at + 2 * is_odd;
  });
}

void check_local_array(Shape shape) {
  check_against_host("local array", shape, [] __host__ __device__(unsigned thread) {
    uint64_t wide[7] = {};
    unsigned char narrow[11] = {};
    for (unsigned round = 0, state = thread; round < rounds_of(thread); ++round) {
      state = state * 1664525 + 1013904223;
      wide[state % 7] += uint64_t{state} << 9 | ++narrow[state % 11];
    }
    return wide[thread % 7] + narrow[thread % 11];
  });
}

void check_two_arrays(Shape shape) {
  const unsigned *const first = make_table<unsigned>(), *const second = make_table<unsigned>();
  check_against_host("pointers into two allocations", shape, [=] __host__ __device__(unsigned thread) {
    unsigned at = thread % table_size;
    for (unsigned round = 0; round < rounds_of(thread); ++round)
      at = (at % 2 ? first : second)[(at + round) % table_size];
    return at;
  });
}

int main() {
  for (const Shape shape : {Shape{2, 96}, Shape{1, dim3(16, 5)}}) {
    check_lookups<unsigned>("words", shape);
    check_lookups<short>("half words", shape);
    check_lookups<double>("doubles", shape);
    check_exits(shape);
    check_local_array(shape);
    check_two_arrays(shape);
  }
  return exit_status();
}
