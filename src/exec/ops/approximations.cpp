// The .approx instructions, as series in exactly rounded operations, so that every host gives the same bits. Each is
// well inside the PTX manual's error bound.
#include "exec/ops/lanewise.h"
#include "exec/ops/series.h"

#include <numbers>

namespace stuntgpu::exec {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

template <class T, size_t terms>
T evaluate(const std::array<T, terms>& coefficients, T x) {
  T sum = coefficients.back();
#pragma GCC unroll 16
  for (size_t n = 2; n <= terms; ++n) sum = std::fma(sum, x, coefficients[terms - n]);
  return sum;
}

// With r = 1 - x y^2, the root is y (1 + r / 2 + 3 r^2 / 8 + ...). That is quicker than a square root and a division.
float rsqrt(float x) {
  const bool is_subnormal = x < std::numeric_limits<float>::min();
  const float normal = is_subnormal ? x * 0x1p24F : x;
  const float guess = from_bits<float>(rsqrt_guess - (to_bits(normal) >> 1));
  const float y = guess * rsqrt_step_factor * std::fma(-(normal * guess), guess, rsqrt_step_term);
  const float r = std::fma(-(normal * y), y, 1.0F);
  const float root = std::fma(y * r, std::fma(r, 0.375F, 0.5F), y);
  const float outside = x == 0 ? std::copysign(infinity, x) : (x > 0 ? 0 : not_a_number);
  return x > 0 && x < infinity ? root * (is_subnormal ? 0x1p12F : 1) : outside;
}

float power_of_two(int exponent) { return from_bits<float>(uint32_t(exponent + 127) << 23); }

float exp2(float x) {
  const float raised = x > -largest_exp2_argument ? x : -largest_exp2_argument;
  const float clamped = raised < largest_exp2_argument ? raised : largest_exp2_argument;
  const float whole = std::nearbyint(clamped);
  // In two steps, as the exponent may lie outside a float's range.
  const int exponent = int(whole), half = exponent >> 1;
  const float result = evaluate(exp2_terms, clamped - whole) * power_of_two(half) * power_of_two(exponent - half);
  return std::isnan(x) ? x : result;
}

// With m near 1 and s = (m - 1) / (m + 1), ln m = 2 (s + s^3 / 3 + s^5 / 5 + ...).
float log2(float x) {
  constexpr auto odd_terms =
      series<double, 6>(2 / std::numbers::ln2, [](double n) { return (2 * n - 1) / (2 * n + 1); });
  const bool is_subnormal = x < std::numeric_limits<float>::min();
  const uint32_t bits = to_bits(is_subnormal ? x * 0x1p24F : x);
  const int exponent = int32_t(bits - to_bits(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const float m = from_bits<float>(bits - (uint32_t(exponent) << 23));
  const double s = (m - 1.0) / (m + 1.0);
  const auto result = float(std::fma(s, evaluate(odd_terms, s * s), double(exponent - (is_subnormal ? 24 : 0))));
  const float outside = x == 0 ? -infinity : (x > 0 ? infinity : not_a_number);
  return x > 0 && x < infinity ? result : outside;
}

// sin(2 pi turns). As on a card, a large angle loses its precision in becoming a number of turns.
float sine_of_turns(double turns) {
  constexpr double tau = 2 * std::numbers::pi;
  constexpr auto taylor = series<double, 7>(tau, [](double n) { return -tau * tau / (2 * n * (2 * n + 1)); });
  const double within_half = turns - std::nearbyint(turns);
  const double t = std::abs(within_half) > 0.25 ? std::copysign(0.5, within_half) - within_half : within_half;
  return float(t * evaluate(taylor, t * t));
}

float sin(float x) { return x == 0 ? x : sine_of_turns(x * (std::numbers::inv_pi / 2)); }
float cos(float x) { return sine_of_turns(x * (std::numbers::inv_pi / 2) + 0.25); }

float tanh(float x) {
  const float magnitude = std::abs(x);
  const float near_zero = magnitude * evaluate(std::array{1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315}, x * x);
  const float elsewhere = 1 - 2 / (exp2(magnitude * (2 * std::numbers::log2e_v<float>)) + 1);
  return std::copysign(magnitude < 0.2F ? near_zero : elsewhere, x);
}

} // namespace

PureFunction find_approximation(const ir::Instruction& instruction) {
  switch (instruction.opcode) {
  case ir::Opcode::rsqrt: return lanewise<rsqrt>;
  case ir::Opcode::exp2: return lanewise<exp2>;
  case ir::Opcode::log2: return lanewise<log2>;
  case ir::Opcode::sin: return lanewise<sin>;
  case ir::Opcode::cos: return lanewise<cos>;
  case ir::Opcode::tanh: return lanewise<tanh>;
  default: return nullptr;
  }
}

} // namespace stuntgpu::exec
