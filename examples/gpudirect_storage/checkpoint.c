// Saves device memory to a file with GPUDirect Storage, and restores its two halves, swapped, with one batch.
// Nothing here knows of stuntgpu.
//
//   cc checkpoint.c -I$(pkg-config --variable=toolkitdir stuntgpu) $(pkg-config --cflags --libs stuntgpu)
//   ./a.out FILE

#define _GNU_SOURCE // for O_DIRECT

#include <cuda_runtime.h>
#include <cufile.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { count = 1 << 16, half_bytes = count / 2 * sizeof(int) };

static void give_up(const char* step, const char* reason) {
  fprintf(stderr, "cannot %s: %s\n", step, reason);
  exit(1);
}

static void check_cuda(const char* step, cudaError_t error) {
  if (error != cudaSuccess) give_up(step, cudaGetErrorString(error));
}

static void check_file(const char* step, CUfileError_t status) {
  if (status.err != CU_FILE_SUCCESS) give_up(step, cufileop_status_error(status.err));
}

static void save(CUfileHandle_t file, const int* values) {
  const ssize_t written = cuFileWrite(file, values, count * sizeof(int), 0, 0);
  if (written == -1) give_up("save", strerror(errno));
  if (written < 0) give_up("save", cufileop_status_error((CUfileOpError)-written));
}

static void restore_swapped(CUfileHandle_t file, int* values) {
  CUfileIOParams_t requests[2];
  for (off_t half = 0; half < 2; ++half) {
    requests[half] = (CUfileIOParams_t){.mode = CUFILE_BATCH, .fh = file, .opcode = CUFILE_READ};
    requests[half].u.batch.devPtr_base = values;
    requests[half].u.batch.file_offset = half * half_bytes;
    requests[half].u.batch.devPtr_offset = (1 - half) * half_bytes;
    requests[half].u.batch.size = half_bytes;
  }

  CUfileBatchHandle_t batch;
  CUfileIOEvents_t events[2];
  unsigned finished = 2;
  check_file("set up a batch", cuFileBatchIOSetUp(&batch, 2));
  check_file("submit the batch", cuFileBatchIOSubmit(batch, 2, requests, 0));
  check_file("wait for the batch", cuFileBatchIOGetStatus(batch, 2, &finished, events, NULL));
  for (unsigned index = 0; index < finished; ++index)
    if (events[index].status != CUFILE_COMPLETE || events[index].ret != half_bytes) give_up("restore", "a read failed");
  cuFileBatchIODestroy(batch);
}

int main(int argc, char** argv) {
  if (argc != 2) give_up("start", "usage: checkpoint FILE");
  static int on_host[count];
  for (int index = 0; index < count; ++index) on_host[index] = index;
  int* values;
  check_cuda("allocate", cudaMalloc((void**)&values, sizeof on_host));
  check_cuda("upload", cudaMemcpy(values, on_host, sizeof on_host, cudaMemcpyHostToDevice));

  int descriptor = open(argv[1], O_CREAT | O_RDWR | O_DIRECT, 0644);
  if (descriptor < 0 && errno == EINVAL) descriptor = open(argv[1], O_CREAT | O_RDWR, 0644); // as on tmpfs
  if (descriptor < 0) give_up("open the file", strerror(errno));
  CUfileDescr_t description = {.type = CU_FILE_HANDLE_TYPE_OPAQUE_FD, .handle.fd = descriptor};
  CUfileHandle_t file;
  check_file("open the driver", cuFileDriverOpen());
  check_file("register the file", cuFileHandleRegister(&file, &description));
  check_file("register the buffer", cuFileBufRegister(values, sizeof on_host, 0));

  save(file, values);
  restore_swapped(file, values);

  check_cuda("download", cudaMemcpy(on_host, values, sizeof on_host, cudaMemcpyDeviceToHost));
  for (int index = 0; index < count; ++index)
    if (on_host[index] != (index + count / 2) % count) give_up("restore", "a value is wrong");
  printf("%d values saved and restored\n", count);

  check_file("deregister the buffer", cuFileBufDeregister(values));
  cuFileHandleDeregister(file);
  check_file("close the driver", cuFileDriverClose());
  close(descriptor);
  check_cuda("free", cudaFree(values));
  return 0;
}
