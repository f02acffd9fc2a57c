#pragma once

#include <protozero/pbf_reader.hpp>

#include "core/refuse.h"

namespace mscred::sources {

using protozero::pbf_reader;
using WireType = protozero::pbf_wire_type;

/// For the cases of a switch over `tag_and_type`, in which a field of another type is unknown.
constexpr std::uint32_t wire_field(unsigned number, WireType type = WireType::length_delimited) {
  return protozero::tag_and_type(number, type);
}

/// Calls `read` with the message. Throws `InputError` where its bytes are no protobuf.
template <class Read>
void read_protobuf(std::string_view bytes, const char* kind, const Read& read) {
  try {
    read(pbf_reader(bytes.data(), bytes.size()));
  } catch (const protozero::exception& error) {
    refuse("it is no message of {}: {}.", kind, error.what());
  }
}

}  // namespace mscred::sources
