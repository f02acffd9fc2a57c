#include "store/sample_chunk.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "core/random.h"

namespace mscred {
namespace {

RC_GTEST_PROP(SampleChunk, GivesBackEveryTimeAndReadingExactly,
              (const std::map<std::int64_t, std::map<std::uint8_t, double>>& table,
               std::uint8_t digits)) {
  RC_PRE(!table.empty());
  std::vector<Sample> samples;
  for (const auto& [time, readings] : table) {
    Sample& sample = samples.emplace_back(time);
    const double parts = std::pow(10, digits % 8);
    for (const auto& [input, value] : readings)
      sample.readings.push_back(
          {input, input % 2 == 0 ? value : std::round(std::fmod(value, 1e3) * parts) / parts});
  }
  const std::vector<Sample> again = unpack_samples(pack_samples(samples));
  RC_ASSERT(again.size() == samples.size());
  for (std::size_t i = 0; i < again.size(); ++i) {
    RC_ASSERT(again[i].time == samples[i].time);
    RC_ASSERT(std::ranges::equal(again[i].readings, samples[i].readings));
  }
}

TEST(SampleChunk, ANoisyReadingOfFiveDigitsTakesUnderTwoBytes) {
  Random random(1);
  std::vector<Sample> samples;
  for (std::int64_t row = 0; row < 256; ++row) {
    Sample& sample = samples.emplace_back(row * kTicksPerHour);
    for (std::uint64_t input = 0; input < 30; ++input)
      sample.readings.push_back({input, std::round(100 * (500 + 3 * random.normal())) / 100});
  }
  const std::string bytes = pack_samples(samples);
  EXPECT_LT(bytes.size(), 2 * 256 * 30);
  EXPECT_THROW(unpack_samples(bytes.substr(0, bytes.size() - 1)), InputError);
}

}  // namespace
}  // namespace mscred
