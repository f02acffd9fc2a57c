#include "kernels/cuda/queue.h"

#include "kernels/host_backend.h"

namespace mscred::cuda {
namespace {

constexpr size_t kPartValues = size_t{1} << 18U;

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  return event;
}

template <class AnyView>
AnyView part_of(AnyView view, size_t part) {
  const size_t first = part * kPartValues;
  return view.reshaped({view.size()}).slice(first, std::min(kPartValues, view.size() - first));
}

size_t count_parts(ConstView host, ConstView device) {
  if (host.size() != device.size()) throw std::logic_error("a copy's two sides differ in size");
  return ceil_div(host.size(), kPartValues);
}

}  // namespace

CudaQueue::CudaQueue() : own_stream_(new_stream()), stream_(own_stream_.get()) {}

CudaQueue::CudaQueue(cudaStream_t borrowed) : stream_(borrowed) {}

CudaQueue::~CudaQueue() {
  if (copies_) forget(cudaStreamSynchronize(copies_.get()));
}

/// Copies wait for the kernels so far, which may still use the same memory.
void CudaQueue::start_copies() {
  if (!copies_) {
    computed_.reset(new_event());
    for (Staging& staging : staging_) {
      void* pinned = nullptr;
      check(cudaMallocHost(&pinned, kPartValues * sizeof(float)), "pinning memory");
      staging.pinned.reset(pinned);
      staging.copied.reset(new_event());
    }
    copies_.reset(new_stream());
  }
  check(cudaEventRecord(computed_.get(), stream_), "ordering a copy");
  check(cudaStreamWaitEvent(copies_.get(), computed_.get(), 0), "ordering a copy");
}

View CudaQueue::staged(size_t part, ConstView like) const {
  return {static_cast<std::byte*>(staging_[part % 2].pinned.get()), like.type(), like.shape()};
}

void CudaQueue::copy_part(size_t part, ConstView from, View to, cudaMemcpyKind kind) const {
  check(cudaMemcpyAsync(to.data(), from.data(), from.bytes(), kind, copies_.get()), "copying");
  check(cudaEventRecord(staging_[part % 2].copied.get(), copies_.get()), "ordering a copy");
}

// A kernel's fault surfaces at the first wait after it.
void CudaQueue::wait_for_part(size_t part) const {
  check(cudaEventSynchronize(staging_[part % 2].copied.get()), "computing or copying");
}

void CudaQueue::upload(ConstView host, View device) {
  const size_t parts = count_parts(host, device);
  if (parts == 0) return;
  start_copies();
  for (size_t part = 0; part < parts; ++part) {
    const View target = part_of(device, part);
    wait_for_part(part);
    convert(part_of(host, part), staged(part, target));
    copy_part(part, staged(part, target), target, cudaMemcpyHostToDevice);
  }
  check(cudaStreamWaitEvent(stream_, staging_[(parts - 1) % 2].copied.get(), 0), "ordering a copy");
}

void CudaQueue::download(ConstView device, View host) {
  const size_t parts = count_parts(host, device);
  if (parts == 0) return;
  start_copies();
  const auto fetch = [&](size_t part) {
    const ConstView source = part_of(device, part);
    copy_part(part, source, staged(part, source), cudaMemcpyDeviceToHost);
  };
  fetch(0);
  for (size_t part = 0; part < parts; ++part) {
    if (part + 1 < parts) fetch(part + 1);
    wait_for_part(part);
    convert(staged(part, part_of(device, part)), part_of(host, part));
  }
}

// Each step has other windows and another learning rate, which are arguments of its kernels. So it
// is captured afresh, while the GPU runs the one before, and patched into the same executable.
void CudaQueue::run_as_graph(const std::function<void()>& operations) {
  check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "capturing a graph");
  std::exception_ptr failure;
  try {
    operations();
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream_, &captured);
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(captured);
  forget(status);
  if (failure) std::rethrow_exception(failure);
  check(status, "capturing a graph");

  if (graph_) {
    cudaGraphExecUpdateResultInfo why{};
    const cudaError_t patched = cudaGraphExecUpdate(graph_.get(), captured, &why);
    // A short last batch has fewer kernels, and needs an executable of its own.
    if (patched != cudaErrorGraphExecUpdateFailure) check(patched, "updating a graph");
    forget(patched);
    if (patched != cudaSuccess) graph_.reset();
  }
  if (!graph_) {
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, captured, 0), "building a graph");
    graph_.reset(executable);
  }
  check(cudaGraphLaunch(graph_.get(), stream_), "launching a graph");
}

}  // namespace mscred::cuda
