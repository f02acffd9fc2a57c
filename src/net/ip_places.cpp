#include "net/ip_places.h"

#include <array>
#include <cmath>

#include "core/refuse.h"
#include "core/text.h"

namespace mscred {
namespace {

/// It ends at the first null.
using KeyPath = std::array<const char*, 4>;

MMDB_entry_data_s value_at(MMDB_entry_s& entry, const KeyPath& path) {
  MMDB_entry_data_s value{};
  return MMDB_aget_value(&entry, &value, path.data()) == MMDB_SUCCESS ? value : MMDB_entry_data_s{};
}

std::optional<std::string> text_at(MMDB_entry_s& entry, const KeyPath& path) {
  const MMDB_entry_data_s value = value_at(entry, path);
  if (!value.has_data || value.type != MMDB_DATA_TYPE_UTF8_STRING) return std::nullopt;
  return std::string(value.utf8_string, value.data_size);
}

std::optional<double> degrees_at(MMDB_entry_s& entry, const KeyPath& path) {
  const MMDB_entry_data_s value = value_at(entry, path);
  if (!value.has_data ||
      (value.type != MMDB_DATA_TYPE_DOUBLE && value.type != MMDB_DATA_TYPE_FLOAT))
    return std::nullopt;
  const double degrees =
      value.type == MMDB_DATA_TYPE_DOUBLE ? value.double_value : value.float_value;
  return std::abs(degrees) <= 180 ? std::optional(degrees) : std::nullopt;
}

}  // namespace

IpPlaces::IpPlaces(const std::filesystem::path& file) {
  const int status = MMDB_open(file.c_str(), MMDB_MODE_MMAP, &database_);
  if (status == MMDB_SUCCESS) return;
  refuse("{} cannot be read as an unpacked .mmdb file: {}.", printable(file.string()),
         MMDB_strerror(status));
}

std::optional<IpPlaces::Place> IpPlaces::find(const std::string& address) const {
  int address_error = 0;
  int status = MMDB_SUCCESS;
  MMDB_lookup_result_s found =
      MMDB_lookup_string(&database_, address.c_str(), &address_error, &status);
  if (address_error != 0 || status != MMDB_SUCCESS || !found.found_entry) return std::nullopt;
  Place place{text_at(found.entry, {"country", "names", "en"}),
              text_at(found.entry, {"city", "names", "en"}),
              degrees_at(found.entry, {"location", "latitude"}),
              degrees_at(found.entry, {"location", "longitude"})};
  if (!place.country) place.country = text_at(found.entry, {"country", "iso_code"});
  return place == Place{} ? std::nullopt : std::optional(place);
}

}  // namespace mscred
