#pragma once

#include "device/graph/plan.h"

namespace stuntgpu::device::graph {

// An instantiated graph. A change never reaches the launches that came before it. Safe to use from any thread.
class Executable : public Named<CUgraphExec> {
public:
  // `flags` are CUgraphInstantiate_flags, without the one for an upload.
  static std::shared_ptr<Executable> instantiate(Graph& graph, uint64_t flags);

  uint64_t flags() const { return flags_; }

  // Both follow its earlier launches, in whatever stream those were.
  void launch(Stream& stream);
  void upload(Stream& stream);

  // Throws Mismatch, and then changes nothing.
  void update(const Graph& graph);

  // These take a node of the graph that it was made from, and throw Error(invalid_value) for what may not change.
  void change(const Node& node, Operation operation);
  void set_enabled(const Node& node, bool is_enabled);
  bool is_enabled(const Node& node) const;

private:
  // A step's place, preceded by the place and body of each step that it lies in.
  using Path = std::vector<uint32_t>;

  Executable(const Graph& graph, uint64_t flags);
  void note_paths(const Schedule& schedule, const Path& outer);

  // These need the lock.
  Step& step_in(Plan& plan, const Node& node) const;
  Step& own_step(const Node& node);
  void enqueue_in_turn(Stream& stream, Work&& work, Stream::Points after = {});

  Machine& machine_;
  const uint64_t flags_;
  std::unordered_map<CUgraphNode, Path> paths_;

  mutable std::mutex mutex_;
  std::shared_ptr<Plan> plan_;
  std::optional<Stream::Point> latest_;
};

} // namespace stuntgpu::device::graph
