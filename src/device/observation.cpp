#include "device/observation.h"

#include <utility>

namespace stuntgpu::device {

void Moment::follow(const Moment& earlier) {
  clock.join(earlier.clock);
  timeline = earlier.timeline;
}

void Moment::resolve() {
  for (const auto& earlier : std::exchange(after, {})) follow(*earlier);
}

std::shared_ptr<Moment> Observation::enqueue(observe::StreamName stream) {
  auto moment = std::make_shared<Moment>(Moment{stream, observe::current_call()});
  const std::lock_guard lock(mutex_);
  ++unfinished_;
  moment->clock = host_;
  return moment;
}

void Observation::retire() {
  const std::lock_guard lock(mutex_);
  --unfinished_;
}

// Work may continue any timeline whose end it follows, so there are about as many as have ever been unordered at once.
size_t Observation::timeline_for(const Moment& moment) {
  constexpr size_t most_tries = 16;
  const auto has_ended = [&](size_t line) {
    return moment.clock.at(observe::first_timeline + line) == timelines_[line];
  };
  if (moment.timeline < timelines_.size() && has_ended(moment.timeline)) return moment.timeline;
  for (size_t tries = std::min(most_tries, timelines_.size()); tries > 0; --tries)
    if (next_tried_ = (next_tried_ + 1) % timelines_.size(); has_ended(next_tried_)) return next_tried_;
  timelines_.push_back(0);
  return timelines_.size() - 1;
}

observe::ActivityPtr Observation::begin(Moment& moment) {
  auto activity = std::make_shared<observe::Activity>(observe::Activity{moment.stream, moment.call, moment.clock});
  const std::lock_guard lock(mutex_);
  const size_t line = moment.timeline = timeline_for(moment);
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

bool Observation::teach_host(const Moment& moment) {
  const std::lock_guard lock(mutex_);
  host_.join(moment.clock);
  if (unfinished_ > 0 || !host_.covers(everything_)) return false;
  // This drops what was known of single threads.
  host_ = everything_;
  tell(&observe::Observer::settled);
  return true;
}

bool Observation::host_knows(const Moment& moment) const {
  const std::lock_guard lock(mutex_);
  return host_.covers(moment.clock, observe::first_timeline);
}

} // namespace stuntgpu::device
