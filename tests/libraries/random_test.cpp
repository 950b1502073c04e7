#include "on_device.h"

#include <curand.h>
#include <numeric>

namespace {

class Random : public testing::Test {
protected:
  void open(curandRngType_t type) {
    if (generator) {
      EXPECT_OK(curandDestroyGenerator(generator));
    }
    EXPECT_OK(curandCreateGenerator(&generator, type));
    if (type < CURAND_RNG_QUASI_DEFAULT) {
      EXPECT_OK(curandSetPseudoRandomGeneratorSeed(generator, 7));
    }
  }

  std::vector<unsigned> words(size_t count) {
    const OnDevice values((std::vector<unsigned>(count)));
    EXPECT_OK(curandGenerate(generator, values, count));
    return values.read();
  }

  curandGenerator_t generator = nullptr;
};

// The values are those of a host generator of NVIDIA's cuRAND 10.4.
TEST_F(Random, TheOrderOfNumbers) {
  const struct {
    curandRngType_t type;
    unsigned second, last;
    double later_normal;
  } cases[] = {
      {CURAND_RNG_PSEUDO_XORWOW, 1299393676, 3118320190, 1.429483},
      {CURAND_RNG_PSEUDO_MRG32K3A, 4265110356, 2117781916, 2.366767},
      {CURAND_RNG_PSEUDO_MTGP32, 857189105, 1898270079, 1.021423},
      {CURAND_RNG_PSEUDO_PHILOX4_32_10, 3221879260, 3670982244, 0.478352},
      {CURAND_RNG_QUASI_SOBOL32, 2147483648, 207314944, 1.163837},
  };
  for (const auto& [type, second, last, later_normal] : cases) {
    SCOPED_TRACE(type);
    open(type);
    const std::vector<unsigned> drawn = words(300'000);
    EXPECT_EQ(drawn[1], second);
    EXPECT_EQ(drawn.back(), last);
    const OnDevice normals(Floats(2));
    EXPECT_OK(curandGenerateNormal(generator, normals, 2, 1, 2));
    EXPECT_NEAR(normals.read()[1], later_normal, 1e-4);
  }
}

TEST_F(Random, AnOffsetSkipsNumbers) {
  for (const auto type :
       {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32}) {
    open(type);
    const std::vector<unsigned> all = words(10'000);
    EXPECT_OK(curandSetGeneratorOffset(generator, 5001));
    EXPECT_EQ(words(4999), std::vector(all.begin() + 5001, all.end()));
  }
}

// The places are those of a host generator of NVIDIA's cuRAND 10.4.
TEST_F(Random, ASeedKeepsTheOffset) {
  const std::pair<curandRngType_t, size_t> cases[] = {
      {CURAND_RNG_PSEUDO_XORWOW, 12}, {CURAND_RNG_PSEUDO_PHILOX4_32_10, 3}, {CURAND_RNG_PSEUDO_MTGP32, 0}};
  for (const auto& [type, place] : cases) {
    open(type);
    const std::vector<unsigned> all = words(16);
    open(type);
    words(12);
    EXPECT_OK(curandSetPseudoRandomGeneratorSeed(generator, 7));
    EXPECT_EQ(words(1)[0], all[place]);
  }
}

TEST_F(Random, PoissonHasItsMeanAndVariance) {
  constexpr size_t count = 100'000;
  for (const double mean : {0.1, 30.0, 1999.0, 50'000.0}) {
    open(CURAND_RNG_PSEUDO_MT19937);
    const OnDevice values((std::vector<unsigned>(count)));
    EXPECT_OK(curandGeneratePoisson(generator, values, count, mean));
    double sum = 0, squares = 0;
    for (const unsigned value : values.read()) {
      sum += value - mean;
      squares += (value - mean) * (value - mean);
    }
    EXPECT_NEAR(sum / count, 0, 5 * std::sqrt(mean / count));
    EXPECT_NEAR(squares / count / mean, 1, 0.06);
  }
}

TEST_F(Random, WrongArguments) {
  open(CURAND_RNG_PSEUDO_DEFAULT);
  EXPECT_EQ(curandGenerateNormal(generator, OnDevice(Floats(3)), 3, 0, 1), CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  EXPECT_EQ(curandSetQuasiRandomGeneratorDimensions(generator, 2), CURAND_STATUS_TYPE_ERROR);
  EXPECT_EQ(curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT), CURAND_STATUS_OUT_OF_RANGE);
}

} // namespace
