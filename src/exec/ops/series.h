#pragma once

#include <array>
#include <cstdint>
#include <numbers>

namespace stuntgpu::exec {

// The first `terms` coefficients of a series, where each is the one before times `ratio(n)`.
template <class T, size_t terms>
constexpr std::array<T, terms> series(double first, auto ratio) {
  std::array<T, terms> coefficients{};
  for (size_t n = 0; n < terms; ++n) {
    coefficients[n] = T(first);
    first *= ratio(double(n + 1));
  }
  return coefficients;
}

// The compiler emits exp2 and rsqrt itself, from the same figures.
constexpr auto exp2_terms = series<float, 8>(1, [](double n) { return std::numbers::ln2 / n; });
constexpr float largest_exp2_argument = 160;

// A first guess from the bits, and a step that is fitted to it (Kadlec's constants), leave an error of 0.07%.
constexpr uint32_t rsqrt_guess = 0x5f1ffff9;
constexpr float rsqrt_step_factor = 0.703952253F, rsqrt_step_term = 2.38924456F;

} // namespace stuntgpu::exec
