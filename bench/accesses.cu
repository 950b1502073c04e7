// Kernels whose time goes into reaching memory, in each of the ways that there are.
#include "elementwise.h"

struct Blend {
  const float *from, *to;
  __host__ __device__ float operator()(unsigned i) const { return 0.25f * from[i] + 0.75f * to[i]; }
};

void streaming(benchmark::State& state) {
  constexpr unsigned count = 1 << 22;
  std::vector<float> from = fractions(count), to = fractions(count, 1);
  DeviceArray<float> device_from(from), device_to(to);
  race_elementwise(state, count, Blend{device_from.data(), device_to.data()}, Blend{from.data(), to.data()});
}
BENCHMARK_AGAINST_HOST(streaming);

struct Gather {
  const unsigned* indices;
  const float* table;
  __host__ __device__ float operator()(unsigned i) const { return table[indices[i]]; }
};

void gather(benchmark::State& state) {
  constexpr unsigned count = 1 << 21, table_size = 1 << 16;
  auto indices = tabulate<unsigned>(count, [](unsigned i) { return noise(i) % table_size; });
  std::vector<float> table = fractions(table_size);
  DeviceArray<unsigned> device_indices(indices);
  DeviceArray<float> device_table(table);
  race_elementwise(state, count, Gather{device_indices.data(), device_table.data()},
                   Gather{indices.data(), table.data()});
}
BENCHMARK_AGAINST_HOST(gather);

struct ClampedBlur {
  const float* samples;
  int count;
  __host__ __device__ float operator()(unsigned i) const {
    float sum = 0;
    for (int offset = -4; offset <= 4; ++offset) sum += samples[min(max(int(i) + offset, 0), count - 1)];
    return sum;
  }
};

void clamped_indices(benchmark::State& state) {
  constexpr int count = 1 << 20;
  std::vector<float> samples = fractions(count);
  DeviceArray<float> device_samples(samples);
  race_elementwise(state, count, ClampedBlur{device_samples.data(), count}, ClampedBlur{samples.data(), count});
}
BENCHMARK_AGAINST_HOST(clamped_indices);

// The index is split by a run-time width and put together again, as in a tensor library.
struct RowBias {
  const float *matrix, *bias;
  size_t width;
  __host__ __device__ float operator()(unsigned i) const {
    size_t row = i / width, column = i % width;
    return matrix[row * width + column] + bias[column];
  }
};

void divided_indices(benchmark::State& state) {
  constexpr unsigned width = 1000, count = 1000 * width;
  std::vector<float> matrix = fractions(count), bias = fractions(width, 1);
  DeviceArray<float> device_matrix(matrix), device_bias(bias);
  race_elementwise(state, count, RowBias{device_matrix.data(), device_bias.data(), width},
                   RowBias{matrix.data(), bias.data(), width});
}
BENCHMARK_AGAINST_HOST(divided_indices);

struct Particle {
  float position[3], velocity[3], mass;
};

struct Energy {
  const Particle* particles;
  const float4* fields;
  __host__ __device__ float operator()(unsigned i) const {
    Particle particle = particles[i];
    float4 field = fields[i];
    float energy = field.w + field.x * particle.position[0] + field.y * particle.position[1];
    for (float speed : particle.velocity) energy += 0.5f * particle.mass * speed * speed;
    return energy + field.z * particle.position[2];
  }
};

void structures(benchmark::State& state) {
  constexpr unsigned count = 1 << 18;
  std::vector<float> particles = fractions(7 * count), fields = fractions(4 * count, 1);
  DeviceArray<float> device_particles(particles), device_fields(fields);
  auto energy = [](const float* particles, const float* fields) {
    return Energy{reinterpret_cast<const Particle*>(particles), reinterpret_cast<const float4*>(fields)};
  };
  race_elementwise(state, count, energy(device_particles.data(), device_fields.data()),
                   energy(particles.data(), fields.data()));
}
BENCHMARK_AGAINST_HOST(structures);

constexpr unsigned table_entries = 256;
__constant__ unsigned device_substitutes[table_entries];
unsigned host_substitutes[table_entries];

// Reads the table at one place in all lanes, and at a place of each lane's own.
struct Substitution {
  __host__ __device__ unsigned operator()(unsigned i) const {
#ifdef __CUDA_ARCH__
    const unsigned* table = device_substitutes;
#else
    const unsigned* table = host_substitutes;
#endif
    for (unsigned round = 0; round < 16; ++round) i = i >> 8 ^ table[i % table_entries] ^ table[round];
    return i;
  }
};

void constant_array(benchmark::State& state) {
  for (unsigned n = 0; n < table_entries; ++n) host_substitutes[n] = noise(n);
  REQUIRE_SUCCESS(cudaMemcpyToSymbol(device_substitutes, host_substitutes, sizeof host_substitutes));
  race_elementwise(state, 1 << 17, Substitution{}, Substitution{});
}
BENCHMARK_AGAINST_HOST(constant_array);

// The median of 16 values, by insertion into an array of the thread's own.
struct Median {
  __host__ __device__ unsigned operator()(unsigned i) const {
    unsigned sorted[16];
    for (unsigned filled = 0; filled < 16; ++filled) {
      i = i * 1664525 + 1013904223;
      unsigned place = filled;
      for (; place > 0 && sorted[place - 1] > i; --place) sorted[place] = sorted[place - 1];
      sorted[place] = i;
    }
    return sorted[8];
  }
};

void local_array(benchmark::State& state) { race_elementwise(state, 1 << 15, Median{}, Median{}); }
BENCHMARK_AGAINST_HOST(local_array);

constexpr int image_side = 512;

// Samples half way between four texels, where a card's filter is exact.
struct Resample {
  cudaTextureObject_t texture;
  const float* image;
  __host__ __device__ float operator()(unsigned i) const {
    int x = i % image_side, y = i / image_side;
#ifdef __CUDA_ARCH__
    return tex2D<float>(texture, x + 1.0f, y + 1.0f);
#else
    int right = min(x + 1, image_side - 1);
    const float *row = image + y * image_side, *below = image + min(y + 1, image_side - 1) * image_side;
    return (row[x] + row[right] + below[x] + below[right]) / 4;
#endif
  }
};

void filtered_texture(benchmark::State& state) {
  std::vector<float> image = fractions(image_side * image_side);
  DeviceArray<float> device_image(image);
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {device_image.data(), cudaCreateChannelDesc<float>(), image_side, image_side,
                          image_side * sizeof(float)};
  cudaTextureDesc sampling{{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
  cudaTextureObject_t texture = 0;
  REQUIRE_SUCCESS(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  race_elementwise(state, image.size(), Resample{texture, nullptr}, Resample{0, image.data()});
  REQUIRE_SUCCESS(cudaDestroyTextureObject(texture));
}
BENCHMARK_AGAINST_HOST(filtered_texture);

int main(int argc, char** argv) { return run_benchmarks(argc, argv); }
