#pragma once

#include <chrono>
#include <string_view>
#include <vector>

#include "kernels/host_backend.h"

namespace mscred {

/// One operation that was run.
struct TimedStep {
  std::string_view name;
  Stage stage = Stage::signatures;
  bool backward = false;
  double start = 0;  ///< in seconds since the back end was made
  double seconds = 0;
  /// As the operation's definition counts them, whatever the kernel saves.
  double flops = 0;
};

/// Records how long another back end takes for each operation. That one must run on the host.
class TimedBackend final : public HostBackend {
 public:
  explicit TimedBackend(std::shared_ptr<const Backend> timed) : timed_(std::move(timed)) {}

  /// Those since the last call.
  std::vector<TimedStep> take_steps() const;

  std::string name() const override { return timed_->name(); }
  ElementType element_type() const override { return timed_->element_type(); }

  std::unique_ptr<Filter> make_filter(const ConvShape& shape) const override {
    return timed_->make_filter(shape);
  }

  void zero(const Context& context, View view) const override;
  void load_filter(const Context& context, ConstView weights, Filter& filter) const override;
  void run(const Context& context, const Operation& operation) const override;
  void begin_stage(Stage stage) const override;

 private:
  template <class Work>
  void record(std::string_view name, double flops, const Work& work) const;

  std::shared_ptr<const Backend> timed_;
  std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  mutable std::vector<TimedStep> steps_;
  mutable Stage stage_ = Stage::signatures;
  mutable bool backward_ = false;
};

}  // namespace mscred
