#include "on_device.h"

#include <cublasLt.h>

namespace {

class BlasLt : public testing::Test {
protected:
  static constexpr size_t side = 4;

  void SetUp() override {
    EXPECT_OK(cublasLtCreate(&handle));
    EXPECT_OK(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    EXPECT_OK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, side, side, side));
  }

  void TearDown() override {
    EXPECT_OK(cublasLtMatrixLayoutDestroy(layout));
    EXPECT_OK(cublasLtMatmulDescDestroy(matmul));
    EXPECT_OK(cublasLtDestroy(handle));
  }

  template <class Value>
  void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
    EXPECT_OK(cublasLtMatmulDescSetAttribute(matmul, attribute, static_cast<const void*>(&value), sizeof(Value)));
  }

  // With the algorithm that the heuristic likes best.
  Floats multiply() {
    cublasLtMatmulPreference_t preference = nullptr;
    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
    EXPECT_OK(cublasLtMatmulPreferenceCreate(&preference));
    EXPECT_OK(
        cublasLtMatmulAlgoGetHeuristic(handle, matmul, layout, layout, layout, layout, preference, 1, &best, &found));
    EXPECT_EQ(found, 1);
    EXPECT_OK(cublasLtMatmulPreferenceDestroy(preference));
    const float alpha = 1, beta = 0;
    const OnDevice d(Floats(side * side));
    EXPECT_OK(cublasLtMatmul(handle, matmul, &alpha, OnDevice(a), layout, OnDevice(b), layout, &beta, d, layout, d,
                             layout, &best.algo, nullptr, 0, nullptr));
    return d.read();
  }

  const Floats a = small_numbers(side * side, 1), b = small_numbers(side * side, 2);
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t matmul = nullptr;
  cublasLtMatrixLayout_t layout = nullptr;
};

TEST_F(BlasLt, RowOrder) {
  const cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
  EXPECT_OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order));
  EXPECT_EQ(multiply(), product_of(b, a, side, side, side));
}

TEST_F(BlasLt, BiasAndRelu) {
  const Floats biases{1, -2, 3, -4};
  const OnDevice bias(biases);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.as<void>());
  Floats expected = product_of(a, b, side, side, side);
  for (size_t index = 0; index < expected.size(); ++index)
    expected[index] = std::max(expected[index] + biases[index % side], 0.F);
  EXPECT_EQ(multiply(), expected);
}

TEST_F(BlasLt, Gelu) {
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU);
  Floats expected = product_of(a, b, side, side, side);
  for (float& value : expected) value *= std::erfc(-value / std::sqrt(2.F)) / 2;
  EXPECT_THAT(multiply(), testing::Pointwise(testing::FloatNear(1e-3), expected));
}

TEST_F(BlasLt, AnEpilogueWithoutItsOperandsIsRefusedAtOnce) {
  const float alpha = 1, beta = 0;
  const OnDevice values(a);
  for (const auto epilogue : {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_GELU_AUX}) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    EXPECT_EQ(cublasLtMatmul(handle, matmul, &alpha, values, layout, values, layout, &beta, values, layout, values,
                             layout, nullptr, nullptr, 0, nullptr),
              CUBLAS_STATUS_INVALID_VALUE);
  }
}

TEST_F(BlasLt, DoublesAreNotSummedAsFloats) {
  const cudaDataType type = CUDA_R_64F;
  const float alpha = 1, beta = 0;
  const OnDevice values(std::vector<double>(side * side));
  EXPECT_OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_TYPE, &type, sizeof type));
  EXPECT_EQ(cublasLtMatmul(handle, matmul, &alpha, values, layout, values, layout, &beta, values, layout, values,
                           layout, nullptr, nullptr, 0, nullptr),
            CUBLAS_STATUS_NOT_SUPPORTED);
}

TEST_F(BlasLt, AnAttributeHasItsSize) {
  const char wrong = 0;
  EXPECT_EQ(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, &wrong, 1),
            CUBLAS_STATUS_INVALID_VALUE);
}

} // namespace
