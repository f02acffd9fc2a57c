// States each operation on a filter as a matrix product, and hands it to the chosen version.

#include "kernels/cuda/product.cuh"

namespace mscred::cuda {
namespace {

// A weight gradient is cut into slices until there are about this many blocks, to fill the GPU.
constexpr size_t kGradientBlocks = 512;
constexpr size_t kLeastSliceDepth = 256;

const DeviceFilter& on_device(const Filter& filter) {
  return dynamic_cast<const DeviceFilter&>(filter);
}

bool on_tensor_cores(const Launch& launch) {
  return launch.options.kernel == ConvolutionKernel::tensor;
}

/// The workspace's first half takes sums that are not final, and its second the im2col matrix.
float* workspace_half(const Launch& launch, const DeviceFilter& filter, size_t half) {
  if (launch.workspace.size() < filter.workspace_bytes())
    throw std::logic_error("too little workspace");
  return reinterpret_cast<float*>(launch.workspace.data()) + half * filter.scratch_floats();
}

/// Calls use(matrix, first row) for each part of the im2col matrix, as large as fits.
template <class Use>
void for_each_im2col_part(const Launch& launch, const DeviceFilter& filter, const Patches& patches,
                          const Use& use) {
  const auto rows = static_cast<size_t>(patches.rows);
  const size_t widest = std::max(static_cast<size_t>(patches.columns), filter.shape().out_channels);
  const size_t part = filter.scratch_floats() / widest;
  for (size_t first = 0; first < rows; first += part) {
    use(im2col(launch, patches, first, std::min(part, rows - first),
               workspace_half(launch, filter, 1)),
        first);
  }
}

void multiply(const Launch& launch, const Dense& a, const Dense& b, const Extents& extents,
              const ToMatrix& out) {
  const bool tiled = launch.options.kernel == ConvolutionKernel::shared;
  (tiled ? multiply_shared : multiply_global)(launch, a, b, extents, out);
}

/// Absent tensors stay unscaled, as weights can.
TensorOperands tensor_operands(const Launch& launch, const Patches& a, const Dense& b,
                               ConstView a_tensor, ConstView b_tensor = {}) {
  if (launch.options.precision != Precision::fp16) return {a, b};
  return {a, b, largest_size(launch, a_tensor, 0),
          b_tensor.empty() ? nullptr : largest_size(launch, b_tensor, 1)};
}

template <class Matrix>
Extents unsliced(const Matrix& a, const Dense& b) {
  return {.rows = a.rows, .columns = b.columns, .depth = b.rows, .slice_depth = b.rows};
}

/// `sums` holds each cell's four gates, or is null where they are zero.
void finish_cells(const Launch& launch, const ToCells& cells, size_t first_row, int rows,
                  const float* sums) {
  const auto channels = static_cast<size_t>(cells.channels);
  for_each(launch, static_cast<size_t>(rows) * channels, [=] __device__(size_t index) {
    cells.store(static_cast<int>(first_row + index / channels), static_cast<int>(index % channels),
                sums == nullptr ? float4{} : reinterpret_cast<const float4*>(sums)[index]);
  });
}

/// The product of `depth` pixels' patches, transposed, and their gradients.
Extents gradient_extents(const DeviceFilter& filter, int depth) {
  const ConvShape& shape = filter.shape();
  const size_t rows = shape.taps() * shape.in_channels;
  const size_t blocks =
      ceil_div(rows, kTensorTileRows) * ceil_div(shape.out_channels, kTensorTileColumns);
  const size_t most =
      std::min(kGradientBlocks / blocks, filter.scratch_floats() / shape.weights().size());
  const size_t even = ceil_div(static_cast<size_t>(depth), std::max<size_t>(most, 1));
  return {
      .rows = extent(rows),
      .columns = extent(shape.out_channels),
      .depth = depth,
      .slice_depth = extent(round_up(std::max(even, kLeastSliceDepth), Extents::kSliceMultiple)),
      .transpose_a = true};
}

/// Slices are added in order rather than by atomics, so that a run repeats exactly.
void add_slices(const Launch& launch, const float* sums, size_t slices, View gradient) {
  float* total = gradient.as<float>();
  const size_t size = gradient.size();
  for_each(launch, size, [=] __device__(size_t index) {
    float sum = 0;
    for (size_t slice = 0; slice < slices; ++slice) sum += sums[slice * size + index];
    total[index] += sum;
  });
}

}  // namespace

void load_filter(const Launch& launch, ConstView weights, const DeviceFilter& filter) {
  const float* values = weights.as<float>();
  const size_t inputs = filter.shape().in_channels;
  const size_t outputs = filter.shape().out_channels;
  float* forward = filter.forward();
  float* backward = filter.backward();
  float* gates = filter.gates();
  for_each(launch, weights.size(), [=] __device__(size_t index) {
    const size_t row = index / outputs;
    const size_t out = index % outputs;
    forward[index] = values[index];
    backward[(row / inputs * outputs + out) * inputs + row % inputs] = values[index];
    if (gates != nullptr) gates[row * outputs + out % inputs * 4 + out / inputs] = values[index];
  });
}

void run(const Launch& launch, const Convolution& op) {
  if (op.output.empty()) return;
  const DeviceFilter& filter = on_device(op.filter);
  const size_t columns = op.output.shape()[3];
  const Patches patches(filter.shape(), op.transposed, op.input);
  const Dense weights(op.transposed ? filter.backward() : filter.forward(),
                      static_cast<size_t>(patches.columns), columns);
  const auto from_row = [&](size_t row) {
    return ToMatrix{op.output.as<float>() + row * columns, op.bias.as<float>(), op.accumulate,
                    op.activation};
  };
  if (on_tensor_cores(launch)) {
    multiply_tensor(launch, tensor_operands(launch, patches, weights, op.input),
                    unsliced(patches, weights), from_row(0));
    return;
  }
  for_each_im2col_part(launch, filter, patches, [&](const Dense& part, size_t first_row) {
    multiply(launch, part, weights, unsliced(part, weights), from_row(first_row));
  });
}

void run(const Launch& launch, const LstmStep& op) {
  const DeviceFilter& filter = on_device(op.hidden_filter);
  const ConvShape& shape = filter.shape();
  extent(op.frame_gates.items() * shape.out_pixels());
  const ToCells cells{op.frame_gates.as<float>(),   op.slots.as<std::int32_t>(),
                      op.previous_cell.as<float>(), op.hidden.as<float>(),
                      op.cell.as<float>(),          op.gates.as<float>(),
                      extent(shape.in_channels),    Divisor(shape.out_pixels())};
  if (op.previous_hidden.empty()) {
    finish_cells(launch, cells, 0, extent(op.hidden.items() * shape.out_pixels()), nullptr);
    return;
  }
  const Patches patches(shape, false, op.previous_hidden);
  const Dense weights(filter.gates(), shape.taps() * shape.in_channels, shape.out_channels);
  if (on_tensor_cores(launch)) {
    multiply_tensor(launch, tensor_operands(launch, patches, weights, op.previous_hidden),
                    unsliced(patches, weights), cells);
    return;
  }
  float* sums = workspace_half(launch, filter, 0);
  for_each_im2col_part(launch, filter, patches, [&](const Dense& part, size_t first_row) {
    multiply(launch, part, weights, unsliced(part, weights), {sums});
    finish_cells(launch, cells, first_row, part.rows, sums);
  });
}

void run(const Launch& launch, const WeightGradient& op) {
  if (op.input.empty()) return;
  const DeviceFilter& filter = on_device(op.filter);
  const size_t columns = filter.shape().out_channels;
  const Patches patches(filter.shape(), false, op.input);
  const auto add = [&](size_t first_row, int rows, const auto& product) {
    const Dense gradients(op.output_gradient.as<float>() + first_row * columns,
                          static_cast<size_t>(rows), columns);
    const Extents extents = gradient_extents(filter, rows);
    if (extents.slices() == 1) {
      product(gradients, extents, ToMatrix{.values = op.gradient.as<float>(), .accumulate = true});
      return;
    }
    float* sums = workspace_half(launch, filter, 0);
    product(gradients, extents, ToMatrix{sums});
    add_slices(launch, sums, extents.slices(), op.gradient);
  };
  if (on_tensor_cores(launch)) {
    add(0, patches.rows, [&](const Dense& gradients, const Extents& extents, const ToMatrix& out) {
      multiply_tensor(launch,
                      tensor_operands(launch, patches, gradients, op.input, op.output_gradient),
                      extents, out);
    });
    return;
  }
  for_each_im2col_part(launch, filter, patches, [&](const Dense& part, size_t first_row) {
    add(first_row, part.rows,
        [&](const Dense& gradients, const Extents& extents, const ToMatrix& out) {
          multiply(launch, part, gradients, extents, out);
        });
  });
}

}  // namespace mscred::cuda
