#include "on_device.h"

#include <cufft.h>
#include <numbers>

namespace {

using Complex = std::complex<double>;
using Signal = std::vector<Complex>;

// By the definition.
Signal transform_of(const Signal& signal, const std::vector<int>& sizes, int direction = CUFFT_FORWARD) {
  Signal result(signal.size());
  for (size_t to = 0; to < signal.size(); ++to) {
    for (size_t from = 0; from < signal.size(); ++from) {
      double turns = 0;
      size_t step = signal.size();
      for (const int size : sizes) {
        step /= size;
        turns += double(to / step % size * (from / step % size)) / size;
      }
      result[to] += signal[from] * std::polar(1.0, direction * 2 * std::numbers::pi * turns);
    }
  }
  return result;
}

MATCHER(IsClose, "") { return std::abs(Complex(std::get<0>(arg)) - Complex(std::get<1>(arg))) < 1e-4; }

TEST(Fourier, EachRankDirectionAndKindOfLength) {
  for (std::vector<int> sizes : {std::vector{1}, {64}, {77}, {131}, {6, 10}, {3, 1, 53}}) {
    for (const int direction : {CUFFT_FORWARD, CUFFT_INVERSE}) {
      size_t count = 1;
      for (const int size : sizes) count *= size;
      Signal signal = small_numbers<Complex>(count);
      signal.back() += Complex(0, 5);
      const OnDevice data(signal);
      cufftHandle plan = 0;
      EXPECT_OK(cufftPlanMany(&plan, int(sizes.size()), sizes.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_Z2Z, 1));
      EXPECT_OK(cufftExecZ2Z(plan, data.as<cufftDoubleComplex>(), data.as<cufftDoubleComplex>(), direction));
      EXPECT_THAT(data.read(), testing::Pointwise(IsClose(), transform_of(signal, sizes, direction)));
      EXPECT_OK(cufftDestroy(plan));
    }
  }
}

TEST(Fourier, RealRowsArePaddedInPlace) {
  const OnDevice data(Floats{1, 2, 3, 0, 4, 5, 7, 0});
  cufftHandle forward = 0, back = 0;
  EXPECT_OK(cufftPlan2d(&forward, 2, 3, CUFFT_R2C));
  EXPECT_OK(cufftExecR2C(forward, data, data.as<cufftComplex>()));
  const Signal whole = transform_of({1, 2, 3, 4, 5, 7}, {2, 3});
  std::vector<double> halves;
  for (const int index : {0, 1, 3, 4}) halves.insert(halves.end(), {whole[index].real(), whole[index].imag()});
  EXPECT_THAT(data.read(), testing::Pointwise(IsClose(), halves));

  const OnDevice result(Floats(6));
  EXPECT_OK(cufftPlan2d(&back, 2, 3, CUFFT_C2R));
  EXPECT_OK(cufftExecC2R(back, data.as<cufftComplex>(), result));
  EXPECT_THAT(result.read(), testing::Pointwise(IsClose(), Floats{6, 12, 18, 24, 30, 42}));
}

TEST(Fourier, InterleavedSignals) {
  const OnDevice input(Signal{1, 10, 2, 30}), output(Signal(5, -1));
  int size = 2;
  cufftHandle plan = 0;
  EXPECT_OK(cufftPlanMany(&plan, 1, &size, &size, 2, 1, &size, 1, 3, CUFFT_Z2Z, 2));
  EXPECT_OK(cufftExecZ2Z(plan, input.as<cufftDoubleComplex>(), output.as<cufftDoubleComplex>(), CUFFT_FORWARD));
  EXPECT_THAT(output.read(), testing::Pointwise(IsClose(), Signal{3, -1, -1, 40, -20}));
}

TEST(Fourier, WrongPlans) {
  cufftHandle plan = 0;
  EXPECT_EQ(cufftPlan1d(&plan, 0, CUFFT_C2C, 1), CUFFT_INVALID_SIZE);
  EXPECT_OK(cufftPlan1d(&plan, 8, CUFFT_C2C, 1));
  EXPECT_OK(cufftDestroy(plan));
  EXPECT_EQ(cufftDestroy(plan), CUFFT_INVALID_PLAN);
}

} // namespace
