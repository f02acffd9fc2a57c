#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <list>
#include <vector>

#include "capture/link_layers.h"

namespace mscred::capture {

/// An IP packet behind its headers: a whole datagram, or a fragment of one.
struct Datagram {
  Endpoints ends;  ///< without ports
  std::size_t header_bytes = 0;
  std::size_t body_bytes = 0;
  Bytes body;  ///< as far as it was captured
  std::uint32_t id = 0;
  std::size_t offset = 0;
  bool has_more = false;
  std::uint8_t wrong_fragments = 0;

  bool is_fragment() const { return offset > 0 || has_more; }
};

/// Follows which parts of each datagram have come. It keeps only the transport header.
class Fragments {
 public:
  static constexpr std::size_t kMostDatagrams = 10'000;

  /// The whole, once this completes it. Its body lasts until the next call.
  std::optional<Datagram> add(const Datagram& fragment, std::int64_t time);
  void abandon_all();
  /// Fragments whose datagram never became whole.
  std::size_t abandoned() const { return abandoned_; }

 private:
  using Head = std::array<std::uint8_t, 20>;

  struct Partial {
    Endpoints key;
    std::int64_t start = 0;
    Datagram whole;  ///< Its `body_bytes` are 0 until the last fragment has come.
    std::vector<std::pair<std::size_t, std::size_t>> ranges;  ///< in order, and apart
    Head head{};
    std::size_t head_bytes = Head().size();  ///< less if the capture cut it
    std::size_t fragments = 0;

    void take(const Datagram& fragment);
  };

  void remove(std::list<Partial>::iterator partial);

  std::list<Partial> partials_;  ///< the oldest first
  boost::unordered_flat_map<Endpoints, std::list<Partial>::iterator, EndpointsHash> places_;
  Head last_head_{};
  std::size_t abandoned_ = 0;
};

}  // namespace mscred::capture
