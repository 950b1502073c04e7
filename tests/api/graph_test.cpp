#include "either.h"

#include <atomic>
#include <fstream>
#include <future>

namespace {

void count_call(void* calls) { ++*static_cast<int*>(calls); }

class Graphs : public EitherApi {
protected:
  void SetUp() override {
    EitherApi::SetUp();
    ASSERT_OK(EITHER(GraphCreate, &graph, 0));
  }

  // The runtime's form is the start of the driver's.
  CUDA_KERNEL_NODE_PARAMS adding(int number) {
    amount = number;
    return {add, 1, 1, 1, 1, 1, 1, 0, arguments.data()};
  }

  CUgraphNode add_kernel(int number, const std::vector<CUgraphNode>& after = {}, CUgraph into = nullptr) {
    const auto kernel = adding(number);
    return RESULT_OF(CUgraphNode,
                     EITHER(GraphAddKernelNode, &result, into ? into : graph, after.data(), after.size(), &kernel));
  }

  CUgraphExec instantiate() { return RESULT_OF(CUgraphExec, EITHER(GraphInstantiate, &result, graph, 0)); }

  int value_after(CUgraphExec executable, size_t index = 0) {
    EXPECT_OK(EITHER(GraphLaunch, executable, stream));
    return value(index);
  }

  CUgraph graph = nullptr;
  int amount = 0;
  std::array<void*, 2> arguments{&values, &amount};
};
FOR_EITHER_API(Graphs);

TEST_P(Graphs, KeepTheirEdges) {
  CUgraphNode first = add_kernel(1), second = add_kernel(2, {first});
  auto last = RESULT_OF(CUgraphNode, EITHER(GraphAddEmptyNode, &result, graph, &first, 1));
  EXPECT_OK(EITHER(GraphAddDependencies, graph, &second, &last, nullptr, 1));
  EXPECT_EQ(EITHER(GraphAddDependencies, graph, &second, &last, nullptr, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(RESULT_OF(size_t, EITHER(GraphGetEdges, graph, nullptr, nullptr, nullptr, &result)), 3);
  EXPECT_EQ(RESULT_OF(size_t, EITHER(GraphNodeGetDependentNodes, first, nullptr, nullptr, &result)), 2);
  EXPECT_OK(EITHER(GraphRemoveDependencies, graph, &first, &last, nullptr, 1));

  std::array<CUgraphNode, 2> found{first, first};
  size_t count = found.size();
  EXPECT_OK(EITHER(GraphNodeGetDependencies, last, found.data(), nullptr, &count));
  EXPECT_EQ(found, (std::array<CUgraphNode, 2>{second, nullptr}));
  EXPECT_EQ(RESULT_OF(CUgraphNodeType, EITHER(GraphNodeGetType, last, &result)), CU_GRAPH_NODE_TYPE_EMPTY);

  EXPECT_OK(EITHER(GraphDestroyNode, second));
  EXPECT_EQ(RESULT_OF(size_t, EITHER(GraphGetNodes, graph, nullptr, &result)), 2);
  EXPECT_EQ(RESULT_OF(size_t, EITHER(GraphGetRootNodes, graph, nullptr, &result)), 2);
  EXPECT_OK(EITHER(GraphDestroy, graph));
  EXPECT_EQ(EITHER(GraphDestroyNode, first), CUDA_ERROR_INVALID_VALUE);
}

TEST_P(Graphs, ACycleCannotBeInstantiated) {
  CUgraphNode first = add_kernel(1), second = add_kernel(2, {first});
  EXPECT_OK(EITHER(GraphAddDependencies, graph, &second, &first, nullptr, 1));
  CUgraphExec executable = nullptr;
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  EXPECT_EQ(EITHER(GraphInstantiateWithParams, &executable, graph, &parameters), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(parameters.result_out, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE);
}

TEST_P(Graphs, AnExecutableChangesOnlyWhenAsked) {
  CUgraphNode node = add_kernel(1);
  CUgraphExec executable = instantiate();
  auto kernel = adding(10);
  EXPECT_OK(EITHER(GraphKernelNodeSetParams, node, &kernel));
  EXPECT_EQ(*static_cast<int*>(
                RESULT_OF(CUDA_KERNEL_NODE_PARAMS, EITHER(GraphKernelNodeGetParams, node, &result)).kernelParams[1]),
            10);
  EXPECT_OK(EITHER(GraphUpload, executable, stream));
  EXPECT_EQ(value_after(executable), 1);

  CUgraphExecUpdateResultInfo outcome{};
  EXPECT_OK(EITHER(GraphExecUpdate, executable, graph, &outcome));
  EXPECT_EQ(value_after(executable), 11);
  kernel = adding(100);
  EXPECT_OK(EITHER(GraphExecKernelNodeSetParams, executable, node, &kernel));
  EXPECT_EQ(value_after(executable), 111);
  EXPECT_OK(EITHER(GraphNodeSetEnabled, executable, node, 0));
  EXPECT_EQ(RESULT_OF(unsigned, EITHER(GraphNodeGetEnabled, executable, node, &result)), 0);
  EXPECT_EQ(value_after(executable), 111);

  add_kernel(2);
  EXPECT_EQ(EITHER(GraphExecUpdate, executable, graph, &outcome), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  EXPECT_EQ(outcome.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  EXPECT_OK(EITHER(GraphExecDestroy, executable));
  EXPECT_EQ(EITHER(GraphLaunch, executable, stream), CUDA_ERROR_INVALID_VALUE);
}

TEST_P(Graphs, TakeAnyNodeThroughOneStructure) {
  CUgraphNodeParams any{.type = CU_GRAPH_NODE_TYPE_MEMSET};
  any.memset = {values, 0, 5, 4, 1, 1, context};
  auto node = RESULT_OF(CUgraphNode, EITHER(GraphAddNode, &result, graph, nullptr, nullptr, 0, &any));
  any.memset.value = 6;
  EXPECT_OK(EITHER(GraphNodeSetParams, node, &any));
  CUgraphExec executable = instantiate();
  EXPECT_EQ(value_after(executable), 6);
  any.memset.value = 7;
  EXPECT_OK(EITHER(GraphExecNodeSetParams, executable, node, &any));
  EXPECT_EQ(value_after(executable), 7);
}

TEST_P(Graphs, KernelNodesHaveAttributes) {
  CUgraphNode first = add_kernel(1), second = add_kernel(2);
  const CUkernelNodeAttrValue cooperative{.cooperative = 1};
  EXPECT_OK(EITHER(GraphKernelNodeSetAttribute, first, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative));
  EXPECT_OK(EITHER(GraphKernelNodeCopyAttributes, second, first));
  EXPECT_EQ(RESULT_OF(CUkernelNodeAttrValue,
                      EITHER(GraphKernelNodeGetAttribute, second, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &result))
                .cooperative,
            1);
}

TEST_P(Graphs, CallTheHost) {
  int unused = 0, first = 0, second = 0;
  CUDA_HOST_NODE_PARAMS host{count_call, &unused};
  auto node = RESULT_OF(CUgraphNode, EITHER(GraphAddHostNode, &result, graph, nullptr, 0, &host));
  host.userData = &first;
  EXPECT_OK(EITHER(GraphHostNodeSetParams, node, &host));
  EXPECT_EQ(RESULT_OF(CUDA_HOST_NODE_PARAMS, EITHER(GraphHostNodeGetParams, node, &result)).userData, &first);
  CUgraphExec executable = instantiate();
  EXPECT_OK(EITHER(GraphLaunch, executable, stream));
  host.userData = &second;
  EXPECT_OK(EITHER(GraphExecHostNodeSetParams, executable, node, &host));
  value_after(executable);
  EXPECT_EQ((Ints{unused, first, second}), (Ints{0, 1, 1}));
}

TEST_P(Graphs, ClonesAndChildrenAreCopies) {
  CUgraphNode kernel = add_kernel(1);
  auto clone = RESULT_OF(CUgraph, EITHER(GraphClone, &result, graph));
  auto node = RESULT_OF(CUgraphNode, EITHER(GraphAddChildGraphNode, &result, graph, &kernel, 1, clone));
  const auto changed = adding(10);
  EXPECT_OK(cuGraphKernelNodeSetParams(RESULT_OF(CUgraphNode, EITHER(GraphNodeFindInClone, &result, kernel, clone)),
                                       &changed));
  CUgraphExec executable = instantiate();
  EXPECT_EQ(value_after(executable), 2);
  EXPECT_OK(EITHER(GraphExecChildGraphNodeSetParams, executable, node, clone));
  EXPECT_EQ(value_after(executable), 13);
  EXPECT_EQ(EITHER(GraphDestroy, RESULT_OF(CUgraph, EITHER(GraphChildGraphNodeGetGraph, node, &result))),
            CUDA_ERROR_INVALID_VALUE);

  EXPECT_OK(EITHER(GraphDebugDotPrint, graph, scratch_file().c_str(), 0));
  std::string first_word;
  std::ifstream(scratch_file()) >> first_word;
  std::remove(scratch_file().c_str());
  EXPECT_EQ(first_word, "digraph");
}

TEST_P(Graphs, WaitForEventsAndRecordThem) {
  std::array<CUevent, 3> events{};
  for (CUevent& event : events) EXPECT_OK(cuEventCreate(&event, 0));
  const auto [spare, awaited, recorded] = events;
  auto wait = RESULT_OF(CUgraphNode, EITHER(GraphAddEventWaitNode, &result, graph, nullptr, 0, recorded));
  auto record = RESULT_OF(CUgraphNode, EITHER(GraphAddEventRecordNode, &result, graph, &wait, 1, awaited));
  EXPECT_OK(EITHER(GraphEventWaitNodeSetEvent, wait, spare));
  EXPECT_OK(EITHER(GraphEventRecordNodeSetEvent, record, spare));
  EXPECT_EQ(RESULT_OF(CUevent, EITHER(GraphEventWaitNodeGetEvent, wait, &result)), spare);
  EXPECT_EQ(RESULT_OF(CUevent, EITHER(GraphEventRecordNodeGetEvent, record, &result)), spare);
  CUgraphExec executable = instantiate();
  EXPECT_OK(EITHER(GraphExecEventWaitNodeSetEvent, executable, wait, awaited));
  EXPECT_OK(EITHER(GraphExecEventRecordNodeSetEvent, executable, record, recorded));

  auto* const flag = static_cast<int*>(RESULT_OF(void*, cuMemAllocHost(&result, sizeof(int))));
  *flag = 0;
  EXPECT_OK(cuStreamWaitValue32(CU_STREAM_PER_THREAD, reinterpret_cast<CUdeviceptr>(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
  EXPECT_OK(EITHER(EventRecordWithFlags, awaited, CU_STREAM_PER_THREAD, 0));
  EXPECT_OK(EITHER(GraphLaunch, executable, stream));
  EXPECT_EQ(cuEventQuery(recorded), CUDA_ERROR_NOT_READY);
  std::atomic_ref(*flag).store(1);
  EXPECT_OK(cuEventSynchronize(recorded));
}

TEST_P(Graphs, AllocateMemoryThatOutlivesALaunch) {
  CUDA_MEM_ALLOC_NODE_PARAMS allocation{
      .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
      .bytesize = 1 << 20};
  auto node = RESULT_OF(CUgraphNode, EITHER(GraphAddMemAllocNode, &result, graph, nullptr, 0, &allocation));
  EXPECT_EQ(RESULT_OF(CUDA_MEM_ALLOC_NODE_PARAMS, EITHER(GraphMemAllocNodeGetParams, node, &result)).dptr,
            allocation.dptr);
  CUgraphExec allocating = instantiate();
  EXPECT_OK(EITHER(GraphLaunch, allocating, stream));
  EXPECT_EQ(EITHER(GraphLaunch, allocating, stream), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(launch_add(1, stream, allocation.dptr));
  const auto reserved = [&](CUgraphMem_attribute which) {
    return RESULT_OF(uint64_t, EITHER(DeviceGetGraphMemAttribute, 0, which, &result));
  };
  EXPECT_GE(reserved(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), allocation.bytesize);

  ASSERT_OK(cuGraphCreate(&graph, 0));
  node = RESULT_OF(CUgraphNode, EITHER(GraphAddMemFreeNode, &result, graph, nullptr, 0, allocation.dptr));
  EXPECT_EQ(RESULT_OF(CUdeviceptr, EITHER(GraphMemFreeNodeGetParams, node, &result)), allocation.dptr);
  value_after(instantiate());
  EXPECT_EQ(cuMemFree(allocation.dptr), CUDA_ERROR_INVALID_VALUE);
  uint64_t zero = 0;
  EXPECT_OK(EITHER(DeviceGraphMemTrim, 0));
  EXPECT_OK(EITHER(DeviceSetGraphMemAttribute, 0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, &zero));
  EXPECT_EQ(reserved(CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH), 0);
}

TEST_P(Graphs, HoldUserObjects) {
  std::promise<void> destroyed;
  const CUhostFn destroy = [](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); };
  auto object = RESULT_OF(CUuserObject,
                          EITHER(UserObjectCreate, &result, &destroyed, destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  EXPECT_OK(EITHER(UserObjectRetain, object, 1));
  EXPECT_OK(EITHER(GraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  EXPECT_OK(EITHER(UserObjectRelease, object, 1));
  auto executable = RESULT_OF(
      CUgraphExec, EITHER(GraphInstantiateWithFlags, &result, graph, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY));
  EXPECT_EQ(RESULT_OF(cuuint64_t, EITHER(GraphExecGetFlags, executable, &result)),
            CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  EXPECT_OK(EITHER(GraphReleaseUserObject, graph, object, 1));
  const std::future<void> gone = destroyed.get_future();
  EXPECT_EQ(gone.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  EXPECT_OK(EITHER(GraphExecDestroy, executable));
  gone.wait();
}

TEST_P(Graphs, CopyAndSetMemory) {
  const Ints numbers = counting(3);
  CUDA_MEMSET_NODE_PARAMS memset{values + 4, 0, 5, 4, 1, 1};
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                     .srcHost = numbers.data(),
                     .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                     .dstDevice = values,
                     .WidthInBytes = 4,
                     .Height = 1,
                     .Depth = 1};
  cudaMemcpy3DParms same{.srcPtr = {const_cast<int*>(numbers.data()), 4},
                         .dstPtr = {reinterpret_cast<void*>(values), 4},
                         .extent = {4, 1, 1},
                         .kind = cudaMemcpyHostToDevice};
  const auto* const runtime_memset = reinterpret_cast<cudaMemsetParams*>(&memset);
  CUgraphNode setting = nullptr, copying = nullptr;
  EXPECT_OK(by_driver() ? int(cuGraphAddMemsetNode(&setting, graph, nullptr, 0, &memset, context))
                        : int(cudaGraphAddMemsetNode(&setting, graph, nullptr, 0, runtime_memset)));
  EXPECT_OK(by_driver() ? int(cuGraphAddMemcpyNode(&copying, graph, nullptr, 0, &copy, context))
                        : int(cudaGraphAddMemcpyNode(&copying, graph, nullptr, 0, &same)));

  memset.value = 6;
  copy.srcXInBytes = same.srcPos.x = 4;
  EXPECT_OK(EITHER(GraphMemsetNodeSetParams, setting, &memset));
  EXPECT_OK(by_driver() ? int(cuGraphMemcpyNodeSetParams(copying, &copy))
                        : int(cudaGraphMemcpyNodeSetParams(copying, &same)));
  EXPECT_EQ(RESULT_OF(CUDA_MEMSET_NODE_PARAMS, EITHER(GraphMemsetNodeGetParams, setting, &result)).value, 6);
  EXPECT_EQ(RESULT_OF(CUDA_MEMCPY3D, cuGraphMemcpyNodeGetParams(copying, &result)).srcXInBytes, 4);
  EXPECT_EQ(RESULT_OF(cudaMemcpy3DParms, cudaGraphMemcpyNodeGetParams(copying, &result)).kind, cudaMemcpyHostToDevice);
  CUgraphExec executable = instantiate();
  EXPECT_EQ(value_after(executable) + 10 * value_after(executable, 1), 62);

  memset.value = 7;
  copy.srcXInBytes = same.srcPos.x = 8;
  EXPECT_OK(by_driver() ? int(cuGraphExecMemsetNodeSetParams(executable, setting, &memset, context))
                        : int(cudaGraphExecMemsetNodeSetParams(executable, setting, runtime_memset)));
  EXPECT_OK(by_driver() ? int(cuGraphExecMemcpyNodeSetParams(executable, copying, &copy, context))
                        : int(cudaGraphExecMemcpyNodeSetParams(executable, copying, &same)));
  EXPECT_EQ(value_after(executable) + 10 * value_after(executable, 1), 73);
}

TEST_P(Graphs, WriteAndAwaitWords) {
  const CUdeviceptr word = on_device({0});
  CUstreamBatchMemOpParams write{.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32, .address = word}};
  const CUDA_BATCH_MEM_OP_NODE_PARAMS batch{context, 1, &write};
  auto node = RESULT_OF(CUgraphNode, cuGraphAddBatchMemOpNode(&result, graph, nullptr, 0, &batch));
  write.writeValue.value = 3;
  EXPECT_OK(cuGraphBatchMemOpNodeSetParams(node, &batch));
  EXPECT_EQ(RESULT_OF(CUDA_BATCH_MEM_OP_NODE_PARAMS, cuGraphBatchMemOpNodeGetParams(node, &result))
                .paramArray->writeValue.value,
            3);
  CUgraphExec executable = instantiate();
  write.writeValue.value = 4;
  EXPECT_OK(cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch));
  value_after(executable);
  EXPECT_EQ(ints_at(word)[0], 4);
}

TEST_P(Graphs, AConditionNeedsANode) {
  CUgraphNodeParams any{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
  any.conditional = {RESULT_OF(CUgraphConditionalHandle, cuGraphConditionalHandleCreate(&result, graph, context, 1,
                                                                                        CU_GRAPH_COND_ASSIGN_DEFAULT)),
                     CU_GRAPH_COND_TYPE_IF, 1, nullptr, context};
  CUgraphExec executable = nullptr;
  EXPECT_EQ(EITHER(GraphInstantiate, &executable, graph, 0), CUDA_ERROR_INVALID_VALUE);
  RESULT_OF(CUgraphNode, EITHER(GraphAddNode, &result, graph, nullptr, nullptr, 0, &any));
  add_kernel(5, {}, any.conditional.phGraph_out[0]);
  EXPECT_EQ(value_after(instantiate()), 5);
}

} // namespace
