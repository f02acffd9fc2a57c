#include "nn/memory_plan.h"

#include <tuple>

namespace mscred::nn {
namespace {

using Entries = std::vector<Graph::Entry>;
using Places = std::vector<MemoryPlan::Place>;

/// Memory that is needed from one step to another. Of n nodes, node i runs forward at step i and
/// backward at step 2n - i.
struct Lifetime {
  size_t size = 0;
  size_t first = 0;
  size_t last = 0;
  std::vector<std::optional<size_t>*> users;  ///< to be told their buffer

  bool overlaps(const Lifetime& other) const { return first <= other.last && other.first <= last; }
};

Places find_readers(const Entries& entries) {
  Places places(entries.size());
  const auto overwrites = [&](size_t reader, const Tensor& input) {
    const Node& node = *entries[reader].node;
    return node.traits.in_place && node.inputs.front().index == input.index;
  };
  // Backwards, in the order that gradients are written.
  for (size_t index = entries.size(); index-- > 0;) {
    const Node* node = entries[index].node.get();
    if (node == nullptr) continue;
    for (const Tensor& input : node->inputs) {
      const Graph::Entry& source = entries[input.index];
      MemoryPlan::Place& place = places[input.index];
      if (place.last_reader == 0) {
        place.last_reader = index;
      } else if (!node->traits.adds_gradients || overwrites(index, input) ||
                 overwrites(place.last_reader, input)) {
        throw std::logic_error("a tensor's readers would overwrite each other's work");
      }
      if (overwrites(index, input) && (!source.node || source.node->traits.keeps_output))
        throw std::logic_error("a node would overwrite a tensor that is still needed");
      place.in_slots = place.in_slots || source.section != entries[index].section;
    }
  }
  return places;
}

/// Joins the lifetime of a tensor to that of the one whose memory it takes over.
void merge(Lifetime& from, Lifetime& into) {
  into.first = std::min(into.first, from.first);
  into.last = std::max(into.last, from.last);
  into.users.insert(into.users.end(), from.users.begin(), from.users.end());
  from = {};
}

/// The last step that reads a tensor's value. Outputs and slots outlast any forward pass.
size_t last_use(const Entries& entries, const MemoryPlan::Place& place, size_t index,
                Phase purpose) {
  const size_t end = 2 * entries.size();
  if (place.last_reader == 0) return end;
  const size_t forward = place.in_slots ? entries.size() : place.last_reader;
  if (purpose == Phase::inference) return forward;
  if (entries[index].node->traits.keeps_output) return end - index;
  for (size_t reader = index + 1; reader <= place.last_reader; ++reader) {
    const Node* node = entries[reader].node.get();
    if (node != nullptr && node->traits.keeps_inputs &&
        std::ranges::count(node->inputs, index, &Tensor::index) > 0) {
      return end - reader;
    }
  }
  return forward;
}

/// Each tensor's value, and then each one's gradient.
std::vector<Lifetime> find_lifetimes(const Entries& entries, std::span<const size_t> batches,
                                     Phase purpose, Places& places) {
  const size_t count = entries.size();
  std::vector<Lifetime> lifetimes(2 * count);
  for (size_t index = 0; index < count; ++index) {
    const Graph::Entry& entry = entries[index];
    if (!entry.node) continue;
    MemoryPlan::Place& place = places[index];
    const size_t size = entry.tensor.shape(batches[entry.section]).size();
    const size_t source = entry.node->inputs.front().index;
    // Sections run again, and must then leave the slots and the other sections' outputs alone.
    const bool lasts = place.in_slots || place.last_reader == 0;
    lifetimes[index] = {
        size, lasts ? 0 : index, last_use(entries, place, index, purpose), {&place.value}};
    if (entry.node->traits.in_place) merge(lifetimes[source], lifetimes[index]);
    if (purpose == Phase::inference) continue;
    const size_t written = place.last_reader == 0 ? 0 : 2 * count - place.last_reader;
    lifetimes[count + index] = {size, written, 2 * count - index, {&place.gradient}};
    if (entry.node->traits.gradient_in_place && entries[source].node)
      merge(lifetimes[count + source], lifetimes[count + index]);
  }
  return lifetimes;
}

}  // namespace

MemoryPlan::MemoryPlan(const Graph& graph, std::span<const size_t> batches, Phase purpose)
    : places(find_readers(graph.entries())) {
  std::vector<Lifetime> lifetimes = find_lifetimes(graph.entries(), batches, purpose, places);
  std::erase_if(lifetimes, [](const Lifetime& lifetime) { return lifetime.users.empty(); });
  // The largest first, and of those the earliest, each into the first buffer free for all its life.
  std::ranges::sort(lifetimes, [](const Lifetime& a, const Lifetime& b) {
    return std::tie(b.size, a.first) < std::tie(a.size, b.first);
  });
  std::vector<std::vector<const Lifetime*>> tenants;
  for (const Lifetime& lifetime : lifetimes) {
    const auto clashes = [&](const Lifetime* other) { return lifetime.overlaps(*other); };
    size_t buffer = 0;
    while (buffer < buffers.size() && std::ranges::any_of(tenants[buffer], clashes)) ++buffer;
    if (buffer == buffers.size()) {
      buffers.push_back(lifetime.size);
      tenants.emplace_back();
    }
    tenants[buffer].push_back(&lifetime);
    for (std::optional<size_t>* user : lifetime.users) *user = buffer;
  }
}

}  // namespace mscred::nn
