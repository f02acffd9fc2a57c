#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/view.h"
#include "kernels/operations.h"

namespace mscred {

/// Where an operation runs, and the scratch memory that it may use.
struct Context {
  void* stream = nullptr;  ///< A device's queue; back ends on the host ignore it.
  std::span<std::byte> workspace;
};

using Memory = std::unique_ptr<std::byte, void (*)(std::byte*)>;

/// The operations that every model is written in; operations.h specifies them. None allocates,
/// and each gives the same result every time, whatever the number of threads.
class Backend {
 public:
  Backend() = default;
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  virtual std::string name() const = 0;
  virtual ElementType element_type() const = 0;

  virtual Memory allocate(size_t bytes) const = 0;
  virtual std::unique_ptr<Filter> make_filter(const ConvShape& shape) const = 0;

  /// Both copies convert between floating-point types. `download` waits for earlier operations.
  virtual void upload(const Context&, ConstView host, View device) const = 0;
  virtual void download(const Context&, ConstView device, View host) const = 0;
  virtual void zero(const Context&, View view) const = 0;
  /// Gives a filter new weights, which must stay in place until it gets others.
  virtual void load_filter(const Context&, ConstView weights, Filter& filter) const = 0;

  virtual void run(const Context&, const Signatures&) const = 0;
  virtual void run(const Context&, const Convolution&) const = 0;
  virtual void run(const Context&, const WeightGradient&) const = 0;
  virtual void run(const Context&, const BiasGradient&) const = 0;
  virtual void run(const Context&, const SeluGradient&) const = 0;
  virtual void run(const Context&, const LstmStep&) const = 0;
  virtual void run(const Context&, const LstmStepGradient&) const = 0;
  virtual void run(const Context&, const Attention&) const = 0;
  virtual void run(const Context&, const AttentionGradient&) const = 0;
  virtual void run(const Context&, const ChannelCopy&) const = 0;
  virtual void run(const Context&, const SquaredError&) const = 0;
  virtual void run(const Context&, const ResidualScores&) const = 0;
  virtual void run(const Context&, const AdamStep&) const = 0;
};

}  // namespace mscred
