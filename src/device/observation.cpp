#include "device/observation.h"

#include <utility>

namespace stuntgpu::device {

void Moment::resolve() {
  for (const auto& earlier : std::exchange(after, {})) clock.join(earlier->clock);
}

std::shared_ptr<Moment> Observation::enqueue(observe::StreamName stream) {
  auto moment = std::make_shared<Moment>(Moment{stream, keeps_stacks_ ? observe::current_call() : nullptr});
  const std::lock_guard lock(mutex_);
  ++unfinished_;
  moment->clock = host_;
  return moment;
}

void Observation::retire() {
  const std::lock_guard lock(mutex_);
  --unfinished_;
}

// Work continues any timeline whose end it follows, so there are only as many as have ever been unordered at once.
observe::ActivityPtr Observation::begin(Moment& moment) {
  auto activity = std::make_shared<observe::Activity>(observe::Activity{moment.stream, moment.call, moment.clock});
  const std::lock_guard lock(mutex_);
  size_t line = 0;
  while (line < timelines_.size() && moment.clock.at(observe::first_timeline + line) != timelines_[line]) ++line;
  if (line == timelines_.size()) timelines_.push_back(0);
  const observe::Tick tick = activity->tick = {observe::first_timeline + line, ++timelines_[line]};
  moment.clock.raise(tick.timeline, tick.count);
  everything_.raise(tick.timeline, tick.count);
  activity->is_alone = moment.is_awaited && unfinished_ == 1;
  return activity;
}

void Observation::end(Moment& moment, const observe::ActivityPtr& activity) const {
  moment.clock.join(std::exchange(activity->learned, {}));
  tell(&observe::Observer::ended, activity);
}

void Observation::follow_everything(Moment& moment) {
  const std::lock_guard lock(mutex_);
  moment.clock.join(everything_);
}

void Observation::teach_host(const Moment& moment) {
  const std::lock_guard lock(mutex_);
  host_.join(moment.clock);
  if (unfinished_ > 0 || !host_.covers(everything_)) return;
  // This drops what was known of single threads.
  host_ = everything_;
  tell(&observe::Observer::settled);
}

bool Observation::host_knows(const Moment& moment) const {
  const std::lock_guard lock(mutex_);
  return host_.covers(moment.clock, observe::first_timeline);
}

} // namespace stuntgpu::device
