#pragma once

#include <memory>
#include <vector>

#include "kernels/backend.h"

namespace mscred {

/// One job's use of a back end: the arena that owns its tensors and workspace, and the context
/// that its operations run in. Layers take all their memory here when they are built.
class Engine {
 public:
  explicit Engine(std::shared_ptr<const Backend> backend)
      : backend_(std::move(backend)),
        queue_(backend_->make_queue()),
        context_{.queue = queue_.get()} {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  MemoryLimits memory_limits() const { return backend_->memory_limits(); }

  /// Uninitialised, and valid for as long as the engine.
  View tensor(Shape shape) { return allocate(backend_->element_type(), shape); }
  View indices(Shape shape) { return allocate(ElementType::i32, shape); }

  View zeros(Shape shape) {
    const View view = tensor(shape);
    zero(view);
    return view;
  }

  std::unique_ptr<Filter> make_filter(const ConvShape& shape) {
    auto filter = backend_->make_filter(shape);
    if (const size_t bytes = filter->workspace_bytes(); bytes > context_.workspace.size()) {
      workspace_ = backend_->allocate(bytes);
      context_.workspace = {workspace_.get(), bytes};
    }
    return filter;
  }

  void run(const Operation& operation) const { backend_->run(context_, operation); }

  void begin_stage(Stage stage) const { backend_->begin_stage(stage); }

  template <class Operations>
  void run_as_graph(const Operations& operations) const {
    backend_->run_as_graph(context_, std::cref(operations));  // A reference needs no allocation.
  }

  void zero(View view) const { backend_->zero(context_, view); }

  void load_filter(ConstView weights, Filter& filter) const {
    backend_->load_filter(context_, weights, filter);
  }

  template <class Range>
  void upload(const Range& values, View view) const {
    backend_->upload(context_, host_view(values), view);
  }

  template <class T>
  std::vector<T> download(ConstView view) const {
    std::vector<T> values(view.size());
    download(view, values);
    return values;
  }

  template <class T>
  void download(ConstView view, std::vector<T>& values) const {
    backend_->download(context_, view, host_view(values));
  }

 private:
  View allocate(ElementType type, Shape shape) {
    tensors_.push_back(backend_->allocate(shape.size() * element_bytes(type)));
    return {tensors_.back().get(), type, shape};
  }

  std::shared_ptr<const Backend> backend_;
  std::unique_ptr<Queue> queue_;
  std::vector<Memory> tensors_;
  Memory workspace_{nullptr, nullptr};
  Context context_;
};

}  // namespace mscred
