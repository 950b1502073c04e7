#pragma once

#include <complex>
#include <cuda_runtime.h>
#include <gmock/gmock.h>
#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(int(call), 0)

using Floats = std::vector<float>;

// A copy of some values in the memory of the current device.
template <class T>
class OnDevice {
public:
  explicit OnDevice(const std::vector<T>& values) : count_(values.size()) {
    EXPECT_OK(cudaMalloc(&pointer_, count_ * sizeof(T)));
    EXPECT_OK(cudaMemcpy(pointer_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
    EXPECT_OK(cudaStreamSynchronize(nullptr));
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { cudaFree(pointer_); }

  operator T*() const { return pointer_; }
  template <class Other>
  Other* as() const {
    return reinterpret_cast<Other*>(pointer_);
  }

  std::vector<T> read() const {
    std::vector<T> values(count_);
    EXPECT_OK(cudaMemcpy(values.data(), pointer_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

private:
  size_t count_;
  T* pointer_ = nullptr;
};

// Whole numbers from -4 to 4, whose sums and products are exact in every type.
template <class T = float>
std::vector<T> small_numbers(size_t count, unsigned seed = 1) {
  std::vector<T> values;
  while (values.size() < count) {
    seed = seed * 1664525 + 1013904223;
    values.push_back(T(float(int(seed >> 16) % 9 - 4)));
  }
  return values;
}

// Of two packed matrices, column by column.
template <class T>
Floats product_of(const std::vector<T>& a, const std::vector<T>& b, size_t rows, size_t columns, size_t depth) {
  Floats product(rows * columns);
  for (size_t column = 0; column < columns; ++column)
    for (size_t row = 0; row < rows; ++row)
      for (size_t k = 0; k < depth; ++k)
        product[column * rows + row] += float(a[k * rows + row]) * float(b[column * depth + k]);
  return product;
}
