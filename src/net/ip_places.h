#pragma once

#include <maxminddb.h>

#include <filesystem>
#include <optional>
#include <string>

namespace mscred {

/// A database in MaxMind's format, laid out as GeoLite2's City or Country.
class IpPlaces {
 public:
  struct Place {
    std::optional<std::string> country;
    std::optional<std::string> city;
    std::optional<double> latitude;
    std::optional<double> longitude;

    auto operator<=>(const Place&) const = default;
  };

  /// Throws `InputError` for a file that is missing, or is no such database.
  explicit IpPlaces(const std::filesystem::path& file);
  ~IpPlaces() { MMDB_close(&database_); }
  IpPlaces(const IpPlaces&) = delete;
  IpPlaces& operator=(const IpPlaces&) = delete;

  std::string kind() const { return database_.metadata.database_type; }
  std::optional<Place> find(const std::string& address) const;

 private:
  MMDB_s database_{};
};

}  // namespace mscred
