#include "store/sample_chunk.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <optional>
#include <stdexcept>

namespace mscred {
namespace {

using Word = std::uint64_t;

constexpr std::size_t kWordBytes = sizeof(Word);
// A double holds these powers of ten exactly. The next numbers stand for a column of raw bits, and
// for one with the sign last, which steps less if that changes.
constexpr Word kMostDecimals = 22;
constexpr Word kRawBits = kMostDecimals + 1;
constexpr Word kSignLast = kRawBits + 1;
// Deflate packs no tighter.
constexpr std::size_t kHighestPackingRatio = 1100;

[[noreturn]] void refuse_chunk() {
  throw InputError("a chunk of stored readings is damaged.");
}

double power_of_ten(Word exponent) {
  static constexpr auto kPowers = [] {
    std::array<double, kMostDecimals + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  return kPowers.at(exponent);
}

double number_of(Word word, Word decimals) {
  if (decimals >= kRawBits)
    return std::bit_cast<double>(std::rotr(word, decimals == kSignLast ? 1 : 0));
  return static_cast<double>(static_cast<std::int64_t>(word)) / power_of_ten(decimals);
}

/// None unless it gives the value back exactly.
std::optional<Word> word_of(double value, Word decimals) {
  if (decimals >= kRawBits)
    return std::rotl(std::bit_cast<Word>(value), decimals == kSignLast ? 1 : 0);
  const double scaled = value * power_of_ten(decimals);
  if (!(std::abs(scaled) < 0x1p50)) return std::nullopt;
  const auto word = static_cast<Word>(std::llround(scaled));
  return number_of(word, decimals) == value ? std::optional(word) : std::nullopt;
}

/// Appends the first, the greatest common divisor of the steps, and each step in those. Small
/// steps in either direction become small numbers.
void put_steps(std::span<const Word> list, std::vector<Word>& words) {
  const auto size_of = [](Word step) { return std::min(step, -step); };
  Word divisor = 0;
  for (std::size_t i = 1; i < list.size() && divisor != 1; ++i)
    divisor = std::gcd(divisor, size_of(list[i] - list[i - 1]));
  words.insert(words.end(), {list[0], divisor});
  for (std::size_t i = 1; i < list.size() && divisor != 0; ++i) {
    const Word step = list[i] - list[i - 1];
    words.push_back(2 * (size_of(step) / divisor) - (step >> 63U));
  }
}

struct ChunkColumn {
  std::vector<Word> rows;
  std::vector<double> values;

  void put(std::vector<Word>& words) const {
    Word decimals = 0;
    std::vector<Word> list;
    while (list.size() < values.size()) {
      if (const std::optional<Word> word = word_of(values[list.size()], decimals)) {
        list.push_back(*word);
      } else {
        // The last bits of a float are 0, and the sign would spoil that.
        const auto is_negative_double = [](double value) {
          return value < 0 && static_cast<float>(value) != value;
        };
        if (++decimals == kRawBits && std::ranges::any_of(values, is_negative_double)) ++decimals;
        list.clear();
      }
    }
    words.insert(words.end(), {rows.size(), decimals});
    put_steps(rows, words);
    put_steps(list, words);
  }
};

class ChunkWords {
 public:
  explicit ChunkWords(std::string planes) : planes_(std::move(planes)) {}

  bool ended() const { return next_ == planes_.size() / kWordBytes; }

  Word take() {
    if (ended()) refuse_chunk();
    Word word = 0;
    for (std::size_t byte = 0; byte < kWordBytes; ++byte) {
      const auto part = planes_[byte * (planes_.size() / kWordBytes) + next_];
      word |= Word{static_cast<unsigned char>(part)} << (8 * byte);
    }
    ++next_;
    return word;
  }

  /// A count of items that each take a word, but for the first.
  Word take_count() {
    const Word count = take();
    if (count == 0 || count > planes_.size() / kWordBytes) refuse_chunk();
    return count;
  }

  std::vector<Word> take_steps(Word count) {
    std::vector<Word> list(count, take());
    const Word divisor = take();
    for (std::size_t i = 1; i < list.size() && divisor != 0; ++i) {
      const Word step = take();
      list[i] = list[i - 1] + (step % 2 == 0 ? step / 2 : ~(step / 2)) * divisor;
    }
    return list;
  }

 private:
  std::string planes_;
  std::size_t next_ = 0;
};

// A live row is a chunk of its own for some seconds, and is not worth packing. It is this word,
// which no packed size is, then its time, and then its readings as they lie in memory.
constexpr Word kLoneSample = 0;
using LoneHead = std::array<Word, 2>;

std::string lone_sample_bytes(const Sample& sample) {
  const LoneHead head{kLoneSample, static_cast<Word>(sample.time)};
  std::string bytes(reinterpret_cast<const char*>(head.data()), sizeof head);
  return bytes.append(reinterpret_cast<const char*>(sample.readings.data()),
                      std::span(sample.readings).size_bytes());
}

std::optional<Sample> lone_sample(std::string_view bytes) {
  LoneHead head{};
  if (bytes.size() < sizeof head) return std::nullopt;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(head.data()), sizeof head));
  if (head[0] != kLoneSample) return std::nullopt;
  if (bytes.size() % sizeof(Sample::Reading) != 0) refuse_chunk();
  Sample sample{static_cast<std::int64_t>(head[1])};
  sample.readings.resize(bytes.size() / sizeof(Sample::Reading));
  bytes.copy(reinterpret_cast<char*>(sample.readings.data()), bytes.size());
  std::ranges::stable_sort(sample.readings, {}, &Sample::Reading::input);
  return sample;
}

}  // namespace

std::string deflated(std::string_view bytes) {
  const Word size = bytes.size();
  // Setting up its largest tables would take longer than packing a few rows.
  const auto bits = static_cast<int>(std::bit_width(size));
  const int window_bits = std::clamp(bits + 1, 9, MAX_WBITS);
  const int memory_level = std::clamp(bits - 8, 1, 7);
  z_stream stream{};
  // Numbers seldom repeat but in runs, so looking for other matches costs both time and room.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits, memory_level, Z_RLE) != Z_OK)
    throw std::bad_alloc();
  std::string result(kWordBytes + deflateBound(&stream, size), '\0');
  std::memcpy(result.data(), &size, kWordBytes);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(size);
  stream.next_out = reinterpret_cast<Bytef*>(result.data() + kWordBytes);
  stream.avail_out = static_cast<uInt>(result.size() - kWordBytes);
  const int outcome = deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  if (outcome != Z_STREAM_END) throw std::length_error("too many bytes to pack");
  result.resize(kWordBytes + stream.total_out);
  return result;
}

std::string inflated(std::string_view bytes) {
  if (bytes.size() < kWordBytes) refuse_chunk();
  uLongf size = 0;
  std::memcpy(&size, bytes.data(), kWordBytes);
  bytes.remove_prefix(kWordBytes);
  if (size > kHighestPackingRatio * bytes.size()) refuse_chunk();
  std::string result(size, '\0');
  if (uncompress(reinterpret_cast<Bytef*>(result.data()), &size,
                 reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != Z_OK ||
      size != result.size())
    refuse_chunk();
  return result;
}

std::string pack_samples(std::span<const Sample> samples) {
  if (samples.size() == 1) return lone_sample_bytes(samples[0]);
  std::map<Word, ChunkColumn> columns;
  std::vector<Word> times;
  for (const Sample& sample : samples) {
    for (const auto& [input, value] : sample.readings) {
      ChunkColumn& column = columns[input];
      column.rows.push_back(times.size());
      column.values.push_back(value);
    }
    times.push_back(static_cast<Word>(sample.time));
  }
  std::vector<Word> words{times.size()};
  put_steps(times, words);
  for (const auto& [input, column] : columns) {
    words.push_back(input);
    column.put(words);
  }
  // The high bytes are nearly all 0, and pack best by themselves.
  std::string planes(words.size() * kWordBytes, '\0');
  for (std::size_t byte = 0; byte < kWordBytes; ++byte) {
    for (std::size_t i = 0; i < words.size(); ++i)
      planes[byte * words.size() + i] = static_cast<char>(words[i] >> (8 * byte));
  }
  return deflated(planes);
}

std::vector<Sample> unpack_samples(std::string_view bytes) {
  if (std::optional<Sample> lone = lone_sample(bytes)) return {std::move(*lone)};
  ChunkWords words(inflated(bytes));
  std::vector<Sample> samples;
  for (const Word time : words.take_steps(words.take_count()))
    samples.push_back({static_cast<std::int64_t>(time)});
  while (!words.ended()) {
    const Word input = words.take();
    const Word count = words.take_count();
    const Word decimals = words.take();
    const std::vector<Word> rows = words.take_steps(count);
    const std::vector<Word> values = words.take_steps(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (decimals > kSignLast || rows[i] >= samples.size() || (i > 0 && rows[i] <= rows[i - 1]))
        refuse_chunk();
      samples[rows[i]].readings.push_back({input, number_of(values[i], decimals)});
    }
  }
  return samples;
}

}  // namespace mscred
