#include "on_device.h"

#include <deque>
#include <nccl.h>
#include <unistd.h>

namespace {

using testing::ElementsAre;

// Three ranks in one thread. Rank r starts with 10 r + 1, 10 r + 2 and 10 r + 3.
class Collectives : public testing::Test {
protected:
  static constexpr int size = 3;

  void SetUp() override {
    ASSERT_EQ(ncclCommInitAll(ranks, size, nullptr), ncclSuccess);
    for (int rank = 0; rank < size; ++rank) {
      EXPECT_OK(cudaSetDevice(rank));
      const auto tens = float(10 * rank);
      in.emplace_back(Floats{tens + 1, tens + 2, tens + 3});
      out.emplace_back(Floats(size));
    }
  }

  void TearDown() override {
    for (const ncclComm_t rank : ranks) EXPECT_OK(ncclCommDestroy(rank));
    EXPECT_OK(cudaSetDevice(0));
  }

  template <class Call>
  void on_all(Call call) {
    EXPECT_OK(ncclGroupStart());
    for (int rank = 0; rank < size; ++rank) EXPECT_OK(call(rank));
    EXPECT_OK(ncclGroupEnd());
  }

  Floats result(int rank) {
    EXPECT_OK(cudaSetDevice(rank));
    return out[rank].read();
  }

  Floats reduced(ncclRedOp_t reduction) {
    on_all([&](int rank) { return ncclAllReduce(in[rank], out[rank], 3, ncclFloat, reduction, ranks[rank], nullptr); });
    EXPECT_EQ(result(0), result(2));
    return result(1);
  }

  ncclComm_t ranks[size]{};
  std::deque<OnDevice<float>> in, out;
};

TEST_F(Collectives, Reductions) {
  EXPECT_THAT(reduced(ncclSum), ElementsAre(33, 36, 39));
  EXPECT_THAT(reduced(ncclProd), ElementsAre(231, 528, 897));
  EXPECT_THAT(reduced(ncclMax), ElementsAre(21, 22, 23));
  EXPECT_THAT(reduced(ncclMin), ElementsAre(1, 2, 3));
  EXPECT_THAT(reduced(ncclAvg), testing::Pointwise(testing::FloatEq(), Floats{11, 12, 13}));
}

TEST_F(Collectives, EachRankHasItsOwnFactor) {
  ncclRedOp_t reductions[size];
  for (int rank = 0; rank < size; ++rank) {
    auto factor = float(rank);
    EXPECT_OK(ncclRedOpCreatePreMulSum(&reductions[rank], &factor, ncclFloat, ncclScalarHostImmediate, ranks[rank]));
  }
  on_all([&](int rank) {
    return ncclReduceScatter(in[rank], out[rank], 1, ncclFloat, reductions[rank], ranks[rank], nullptr);
  });
  EXPECT_THAT(result(2), ElementsAre(13 + 2 * 23, 0, 0));
}

TEST_F(Collectives, ToARoot) {
  on_all([&](int rank) { return ncclReduce(in[rank], out[rank], 2, ncclFloat, ncclSum, 1, ranks[rank], nullptr); });
  on_all([&](int rank) { return ncclGather(in[rank], out[rank], 1, ncclFloat, 2, ranks[rank], nullptr); });
  EXPECT_THAT(result(0), ElementsAre(0, 0, 0));
  EXPECT_THAT(result(1), ElementsAre(33, 36, 0));
  EXPECT_THAT(result(2), ElementsAre(1, 11, 21));
}

TEST_F(Collectives, FromARoot) {
  on_all([&](int rank) { return ncclBroadcast(in[rank], out[rank], 3, ncclFloat, 1, ranks[rank], nullptr); });
  on_all([&](int rank) { return ncclScatter(in[rank], out[rank], 1, ncclFloat, 0, ranks[rank], nullptr); });
  EXPECT_THAT(result(2), ElementsAre(3, 12, 13));
}

TEST_F(Collectives, BetweenAll) {
  on_all([&](int rank) { return ncclAlltoAll(in[rank], out[rank], 1, ncclFloat, ranks[rank], nullptr); });
  EXPECT_THAT(result(1), ElementsAre(2, 12, 22));
  on_all([&](int rank) { return ncclAllGather(out[rank] + rank, out[rank], 1, ncclFloat, ranks[rank], nullptr); });
  EXPECT_THAT(result(0), ElementsAre(1, 12, 23));
}

TEST_F(Collectives, ARingOfSendsInAGroup) {
  on_all([&](int rank) {
    EXPECT_OK(ncclRecv(out[rank], 3, ncclFloat, (rank + 1) % size, ranks[rank], nullptr));
    return ncclSend(in[rank], 3, ncclFloat, (rank + 2) % size, ranks[rank], nullptr);
  });
  EXPECT_THAT(result(1), ElementsAre(21, 22, 23));
}

TEST_F(Collectives, ASplitOrdersItsRanksByKey) {
  ncclComm_t parts[size];
  on_all([&](int rank) { return ncclCommSplit(ranks[rank], rank % 2, -rank, &parts[rank], nullptr); });
  on_all([&](int rank) { return ncclAllGather(in[rank], out[rank], 1, ncclFloat, parts[rank], nullptr); });
  EXPECT_THAT(result(0), ElementsAre(21, 1, 0));
  EXPECT_THAT(result(1), ElementsAre(11, 0, 0));
  for (const ncclComm_t part : parts) EXPECT_OK(ncclCommDestroy(part));
}

TEST_F(Collectives, AGraphRepeatsACapturedCollective) {
  for (int rank = 0; rank < size; ++rank) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    EXPECT_OK(cudaSetDevice(rank));
    EXPECT_OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
    EXPECT_OK(ncclAllReduce(in[rank], in[rank], 1, ncclFloat, ncclSum, ranks[rank], cudaStreamPerThread));
    EXPECT_OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    EXPECT_OK(cudaGraphInstantiate(&executable, graph));
    for (int launch = 0; launch < 2; ++launch) EXPECT_OK(cudaGraphLaunch(executable, cudaStreamPerThread));
  }
  EXPECT_THAT(in[2].read(), ElementsAre(99, 22, 23));
}

TEST_F(Collectives, AGraphTakesItsTurnAmongOtherCalls) {
  for (int rank = 0; rank < size; ++rank) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStream_t stream = nullptr;
    EXPECT_OK(cudaSetDevice(rank));
    EXPECT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    EXPECT_OK(ncclAllReduce(in[rank], out[rank], 1, ncclFloat, ncclSum, ranks[rank], stream));
    EXPECT_OK(cudaStreamEndCapture(stream, &graph));
    EXPECT_OK(cudaGraphInstantiate(&executable, graph));
    if (rank == 0) {
      EXPECT_OK(cudaLaunchHostFunc(stream, [](void*) { usleep(50'000); }, nullptr));
    }
    EXPECT_OK(cudaGraphLaunch(executable, stream));
    EXPECT_OK(ncclAllReduce(in[rank] + 1, out[rank] + 1, 1, ncclFloat, ncclSum, ranks[rank], nullptr));
  }
  EXPECT_THAT(result(1), ElementsAre(33, 36, 0));
}

TEST_F(Collectives, SplitsInOneGroupAndAfterAShrinkStayApart) {
  int last = size - 1;
  ncclComm_t rest[size]{}, parts[size][4];
  on_all([&](int rank) {
    return rank == last ? ncclSuccess : ncclCommShrink(ranks[rank], &last, 1, &rest[rank], nullptr, 0);
  });
  on_all([&](int rank) {
    for (int part = 0; part < 4; ++part)
      EXPECT_OK(ncclCommSplit(ranks[rank], 0, part % 2 ? -rank : rank, &parts[rank][part], nullptr));
    return ncclSuccess;
  });
  for (int part = 0; part < 4; ++part) {
    on_all([&](int rank) { return ncclAllGather(in[rank], out[rank], 1, ncclFloat, parts[rank][part], nullptr); });
    EXPECT_EQ(result(0), part % 2 ? Floats({21, 11, 1}) : Floats({1, 11, 21}));
    for (const auto& own : parts) EXPECT_OK(ncclCommDestroy(own[part]));
  }
  for (const ncclComm_t part : rest) EXPECT_OK(ncclCommDestroy(part));
}

TEST_F(Collectives, AWrongCallFailsItsGroup) {
  EXPECT_OK(ncclGroupStart());
  EXPECT_OK(ncclBcast(in[0], 1, ncclFloat, 0, ranks[0], nullptr));
  EXPECT_EQ(ncclBcast(in[0], 1, ncclFloat, size, ranks[0], nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclGroupEnd(), ncclInvalidArgument);
}

TEST_F(Collectives, AnAbortEndsAWait) {
  EXPECT_OK(ncclRecv(out[2], 1, ncclFloat, 0, ranks[2], nullptr));
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  EXPECT_OK(ncclCommAbort(std::exchange(ranks[2], nullptr)));
  EXPECT_OK(cudaDeviceSynchronize());
}

TEST_F(Collectives, WrongArguments) {
  EXPECT_EQ(ncclBcast(in[0], 1, ncclFloat, size, ranks[0], nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclAllReduce(in[0], in[0], 1, ncclNumTypes, ncclSum, ranks[0], nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
}

} // namespace
