/* Usage: use_libraries COUNT [unwritten]. Scales COUNT floats of an allocation that holds 4, and prints what the calls
 * return. */
#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const float factor = 2;
  float* values = NULL;
  cublasHandle_t handle = NULL;
  if (argc < 2 || cudaMalloc((void**)&values, 4 * sizeof(float)) || cublasCreate(&handle)) return 1;
  if (argc == 2) cudaMemset(values, 0, 4 * sizeof(float));
  const int status = cublasSscal(handle, atoi(argv[1]), &factor, values, 1);
  printf("%d, then %d\n", status, cudaDeviceSynchronize());
  return 0;
}
