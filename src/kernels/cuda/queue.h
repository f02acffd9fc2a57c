#pragma once

#include <array>
#include <functional>

#include "kernels/cuda/runtime.h"

namespace mscred::cuda {

/// One job's place on the GPU: a stream for kernels, and a second one for copies.
class CudaQueue final : public Queue {
 public:
  static constexpr size_t kScratchFloats = size_t{1} << 18U;

  /// On the current device, with a stream of its own or the caller's.
  CudaQueue();
  explicit CudaQueue(cudaStream_t borrowed);
  ~CudaQueue() override;

  cudaStream_t stream() const { return stream_; }
  /// For the partial sums within one operation.
  float* scratch() const { return reinterpret_cast<float*>(scratch_.get()); }

  /// Returns once `host` may be reused, which may be before the device has it.
  void upload(ConstView host, View device);
  void download(ConstView device, View host);
  void run_as_graph(const std::function<void()>& operations);

 private:
  using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
  using Event = Owned<cudaEvent_t, cudaEventDestroy>;
  /// The host fills or empties one of these while the other is being copied.
  struct Staging {
    Owned<void*, cudaFreeHost> pinned;
    Event copied;
  };

  void start_copies();
  View staged(size_t part, ConstView like) const;
  void copy_part(size_t part, ConstView from, View to, cudaMemcpyKind kind) const;
  void wait_for_part(size_t part) const;

  Stream own_stream_;
  cudaStream_t stream_;
  Memory scratch_ = allocate_on_device(kScratchFloats * sizeof(float));
  Stream copies_;
  Event computed_;
  std::array<Staging, 2> staging_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
};

}  // namespace mscred::cuda
