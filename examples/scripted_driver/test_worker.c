/* Tests worker.c with no GPU, no compiled kernel and no launcher:
 *
 *   cc test_worker.c worker.c -I$CUDA/include $(pkg-config --cflags --libs stuntgpu)
 */

#include "worker.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <stuntgpu/control.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "test_worker.c:%d: %s\n", line, condition);
  exit(1);
}

/* Plays the resident kernel. */
static int square_requests(const StuntgpuLaunch* launch, void* user) {
  (void)user;
  const CUdeviceptr address = *(const CUdeviceptr*)launch->arguments[0];
  Mailbox* mailbox = stuntgpuHostPointer(address, sizeof(Mailbox));
  if (!mailbox) return CUDA_ERROR_ILLEGAL_ADDRESS;
  while (mailbox->state != MAILBOX_STOP && !stuntgpuShouldStop()) {
    if (mailbox->state == MAILBOX_REQUEST) {
      mailbox->value *= mailbox->value;
      mailbox->state = MAILBOX_EMPTY;
    }
    sched_yield();
  }
  return CUDA_SUCCESS;
}

static void set_up(StuntgpuConfig config) {
  config.gpu = "gb10";
  config.standInDefaults = "entry=serve params=8 abi=6";
  if (!config.eagerLoading) config.eagerLoading = STUNTGPU_ON;
  CHECK(stuntgpuReset() == 0);
  CHECK(stuntgpuConfigure(&config) == 0);
  CHECK(stuntgpuBindKernel("serve", square_requests, NULL, NULL, 0) == 0);
}

static StuntgpuCounts counts(void) {
  StuntgpuCounts seen;
  CHECK(stuntgpuGetCounts(&seen) == 0);
  return seen;
}

static int has_cleaned_up(void) {
  const StuntgpuCounts seen = counts();
  return seen.greenContextsLive == 0 && seen.launchesRunning == 0 && seen.modulesLoaded == seen.modulesUnloaded &&
         seen.streamsCreated == seen.streamsDestroyed;
}

static int is_refused(const char* image, unsigned sms, const char* reason) {
  Worker worker;
  const char* problem = worker_start(&worker, image, sms);
  return problem && strstr(problem, reason) && has_cleaned_up();
}

static void serves_requests(void) {
  set_up((StuntgpuConfig){0});
  Worker worker;
  CHECK(worker_start(&worker, "FAKECUBIN regs=40", 8) == NULL);
  CHECK(worker_ask(&worker, 12) == 144);
  CHECK(worker_ask(&worker, 5) == 25);

  StuntgpuLaunch launch;
  CHECK(stuntgpuGetLaunch(-1, &launch) == 0);
  CHECK(launch.running && launch.sms == 8 && launch.grid.x == 8 && launch.block.x == WORKER_THREADS);
  CHECK(cuStreamQuery(worker.stream) == CUDA_ERROR_NOT_READY);
  worker_stop(&worker);
  CHECK(has_cleaned_up());
}

static void refuses_unfit_devices_and_kernels(void) {
  set_up((StuntgpuConfig){.eagerLoading = STUNTGPU_OFF});
  CHECK(is_refused("FAKECUBIN", 8, "lazy"));

  set_up((StuntgpuConfig){.sms = 16, .registersPerBlock = 16384});
  CHECK(is_refused("FAKECUBIN", 24, "no share"));
  CHECK(is_refused("FAKECUBIN abi=5", 8, "another ABI"));
  CHECK(is_refused("FAKECUBIN regs=128", 8, "registers"));
}

static void cleans_up_after_a_failed_launch(void) {
  set_up((StuntgpuConfig){0});
  CHECK(stuntgpuFailNext("cuLaunchKernel", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) == 0);
  CHECK(is_refused("FAKECUBIN", 8, "cannot launch"));
  CHECK(counts().hostRanges == 1 && counts().launches == 0);
}

int main(void) {
  serves_requests();
  refuses_unfit_devices_and_kernels();
  cleans_up_after_a_failed_launch();
  puts("passed");
}
