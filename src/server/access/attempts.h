#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

namespace mscred::server {

/// Limits how fast passwords and the setup code can be guessed.
class Attempts {
 public:
  static constexpr std::int64_t kWindowSeconds = 300;
  static constexpr size_t kForNameAndAddress = 5;
  static constexpr size_t kForAddress = 20;
  static constexpr size_t kForName = 50;

  /// Counts the attempt as failed until `forgive`, so that guesses at once all count. Throws a 429
  /// if there have been too many.
  void begin(const std::string& name, const std::string& address, std::int64_t now);
  void forgive(const std::string& name, const std::string& address);

 private:
  struct Failure {
    std::int64_t time = 0;
    std::string name;  ///< a digest, so that its size is fixed
    std::string address;
  };

  std::mutex mutex_;
  std::deque<Failure> failures_;  ///< Each costs a hash, so there cannot be many.
};

}  // namespace mscred::server
