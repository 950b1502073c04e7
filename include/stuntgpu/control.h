/* Scripts stuntgpu from inside a test: what the device is like, which calls fail, what runs in a kernel's place, and
 * what the device has seen. Link with -lstuntgpu. docs/control-api.md is the reference.
 *
 * A function that returns int gives 0, or a CUDA error code with the reason in stuntgpuLastProblem(). None of them
 * initialises CUDA, sets its last error or counts as one of its calls.
 */
#ifndef STUNTGPU_CONTROL_H
#define STUNTGPU_CONTROL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
/* Lets C++ name only some fields of a configuration without a warning. */
#define STUNTGPU_UNSET = {}
#else
#define STUNTGPU_UNSET
#endif

/* Why this thread's latest failed call of this header failed. */
const char* stuntgpuLastProblem(void);

/* Takes CUDA back to before its initialisation: cancels all work, ends every object, and forgets the configuration,
 * the test's rules, its bindings and all that was seen. No other thread may be in a CUDA call. Gives 702 if a host
 * function has not returned after 10 seconds. */
int stuntgpuReset(void);

/* ---- The device. It can be changed only while CUDA is not initialised. ---- */

typedef enum StuntgpuSwitch { STUNTGPU_KEEP, STUNTGPU_ON, STUNTGPU_OFF } StuntgpuSwitch;

/* Asks for 0 in a number field, where a plain 0 keeps the present value. */
#define STUNTGPU_ZERO (-1)

/* A field that is 0 or null keeps its present value. */
typedef struct StuntgpuConfig {
  const char* gpu STUNTGPU_UNSET; /* a built-in profile or a TOML file, which the other fields change */
  const char* name STUNTGPU_UNSET;
  int count STUNTGPU_UNSET;
  uint64_t memory STUNTGPU_UNSET; /* bytes of each device */
  int major STUNTGPU_UNSET;
  int minor STUNTGPU_UNSET; /* taken as it is whenever `major` is given */
  int sms STUNTGPU_UNSET;
  int blocksPerSm STUNTGPU_UNSET;
  int threadsPerSm STUNTGPU_UNSET;
  int threadsPerBlock STUNTGPU_UNSET;
  int registersPerSm STUNTGPU_UNSET;
  int registersPerBlock STUNTGPU_UNSET;
  int sharedOptIn STUNTGPU_UNSET; /* bytes of each block */
  StuntgpuSwitch hostAtomics STUNTGPU_UNSET;
  StuntgpuSwitch eagerLoading STUNTGPU_UNSET;
  StuntgpuSwitch mps STUNTGPU_UNSET;
  StuntgpuSwitch hostVisible STUNTGPU_UNSET;
  StuntgpuSwitch freeWaits STUNTGPU_UNSET;    /* for the work of its context; on unless switched off */
  int occupancy STUNTGPU_UNSET;               /* the answer to every query for blocks per SM */
  int freshByte STUNTGPU_UNSET;               /* fills each new allocation */
  double timeout STUNTGPU_UNSET;              /* seconds that a kernel may run */
  const char* standInDefaults STUNTGPU_UNSET; /* KEY=VALUE words for what a FAKECUBIN leaves out */
} StuntgpuConfig;

#undef STUNTGPU_UNSET

int stuntgpuConfigure(const StuntgpuConfig* config);
/* Any number of a profile, by its key: "l2_cache_size", "peer_access". */
int stuntgpuSetAttribute(const char* key, int64_t value);

/* ---- Faults. `call` is a name as programs write it, cuMemAlloc and not cuMemAlloc_v2, or a shell pattern. ---- */

int stuntgpuFailNext(const char* call, int code);
/* Counts from now, and from 1. With 0, every call fails. */
int stuntgpuFailNth(const char* call, uint64_t nth, int code);
/* Takes what --rule takes: "call=cuLaunchKernel nth=3 device-fault=ecc". */
int stuntgpuAddRule(const char* rule);
/* Ends the rules that these three have added. */
int stuntgpuClearRules(void);

/* ---- Host functions in the place of kernels. ---- */

typedef struct StuntgpuDim3 {
  unsigned x, y, z;
} StuntgpuDim3;

typedef struct StuntgpuLaunch {
  const char* kernel; /* its symbol */
  int device;
  unsigned sms; /* of its context or green context */
  void* stream; /* null for a default stream */
  StuntgpuDim3 grid, block;
  size_t sharedBytes; /* the dynamic ones */
  size_t argumentCount;
  const void* const* arguments; /* copies, made at the launch */
  const size_t* argumentSizes;
  int running; /* queued or running, when this was filled in */
} StuntgpuLaunch;

/* Runs on a thread of its own, once for each launch, and may not call CUDA. Returns 0, or the sticky error that the
 * kernel ends with. */
typedef int (*StuntgpuKernel)(const StuntgpuLaunch* launch, void* user);

/* `name` is a kernel's symbol or C++ name; null stands for every kernel without a binding of its own. A null `function`
 * ends the binding. `argumentSizes` may be null if the kernel states its parameters, and must else agree with them. */
int stuntgpuBindKernel(const char* name, StuntgpuKernel function, void* user, const size_t* argumentSizes,
                       size_t argumentCount);

/* Where the host can reach these bytes of device, managed, pinned or registered memory, until they are freed. Null
 * unless one allocation holds them all. */
void* stuntgpuHostPointer(uint64_t address, size_t bytes);

/* Whether the bound function that calls this ought to return: after a reset, a fault in its context, or its timeout. */
int stuntgpuShouldStop(void);

/* Waits for the work that all streams have now. Gives 600, "not ready", if the time runs out first. */
int stuntgpuWaitIdle(unsigned milliseconds);

/* What --check has found since the last call, as it is printed; empty for nothing. A finding that happens again is
 * given again, and work that is still running may add more. What is taken no longer makes the run end with status 66.
 * The text lasts until this thread's next call. */
int stuntgpuTakeFindings(const char** text);

/* ---- What the devices have seen since the last reset. Calls that failed are not in it. ---- */

typedef struct StuntgpuCounts {
  uint64_t inits;
  uint64_t contexts, contextsLive;
  uint64_t greenContexts, greenContextsLive;
  uint64_t modulesLoaded, modulesUnloaded, modulesLive;
  uint64_t streamsCreated, streamsDestroyed;
  uint64_t launches, launchesRunning;
  uint64_t allocations, frees, allocationsLive, bytesLive;
  uint64_t hostRanges, hostRangesLive;
  uint64_t memsets, limitsSet, sharedOptIns;
} StuntgpuCounts;

int stuntgpuGetCounts(StuntgpuCounts* counts);
/* Counts failed calls too. */
int stuntgpuCountCalls(const char* call, uint64_t* count);

typedef struct StuntgpuContext {
  void* handle; /* a CUcontext, or a CUgreenCtx */
  int device;
  unsigned sms, flags;
  int primary;
} StuntgpuContext;

typedef struct StuntgpuStream {
  void* handle;
  int device;
  unsigned sms, flags;
} StuntgpuStream;

typedef enum StuntgpuMemoryKind {
  STUNTGPU_MEMORY_DEVICE,
  STUNTGPU_MEMORY_PINNED,
  STUNTGPU_MEMORY_MANAGED,
  STUNTGPU_MEMORY_REGISTERED
} StuntgpuMemoryKind;

typedef struct StuntgpuRange {
  uint64_t address, bytes;
  int device;
  StuntgpuMemoryKind kind;
  unsigned flags;
} StuntgpuRange;

typedef struct StuntgpuMemset {
  uint64_t address, bytes;
  int device;
  unsigned value;
} StuntgpuMemset;

typedef struct StuntgpuLimit {
  int device;
  int limit; /* a CUlimit or cudaLimit */
  size_t value;
} StuntgpuLimit;

typedef struct StuntgpuSharedOptIn {
  const char* kernel;
  int device;
  size_t bytes;
} StuntgpuSharedOptIn;

/* An index counts from 0 or, if negative, from the end: -1 is the latest. The latest 4096 of each kind are kept, and
 * any other index gives 500, "not found". The pointers in a result last until the next reset. */
int stuntgpuGetContext(int64_t index, StuntgpuContext* context);
int stuntgpuGetGreenContext(int64_t index, StuntgpuContext* context);
int stuntgpuGetStream(int64_t index, StuntgpuStream* stream);
int stuntgpuGetLaunch(int64_t index, StuntgpuLaunch* launch);
int stuntgpuGetAllocation(int64_t index, StuntgpuRange* range);
int stuntgpuGetFree(int64_t index, StuntgpuRange* range);
int stuntgpuGetHostRange(int64_t index, StuntgpuRange* range);
int stuntgpuGetMemset(int64_t index, StuntgpuMemset* fill);
int stuntgpuGetLimit(int64_t index, StuntgpuLimit* limit);
int stuntgpuGetSharedOptIn(int64_t index, StuntgpuSharedOptIn* optIn);

#ifdef __cplusplus
}
#endif

#endif
