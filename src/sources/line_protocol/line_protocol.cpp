#include "sources/line_protocol/line_protocol.h"

#include <cmath>
#include <unordered_map>

#include "core/ascii.h"
#include "core/text.h"
#include "data/time/timeline.h"
#include "formats/json/fields.h"
#include "formats/unpack.h"
#include "sources/series_names.h"

namespace mscred::sources {
namespace {

// From 2011 to 2039, in seconds.
constexpr std::pair<std::int64_t, std::int64_t> kPresentDay{1'300'000'000, 2'200'000'000};

bool is_escape(std::string_view text, size_t at) {
  return text[at] == '\\' && at + 1 < text.size() &&
         std::string_view(", =\\").find(text[at + 1]) != kNowhere;
}

/// Removes the text before the line's end, or before the first of the marks that is not escaped.
std::string_view take_word(std::string_view& text, char mark, char other) {
  size_t at = 0;
  while (at < text.size() && text[at] != mark && text[at] != other && text[at] != '\n')
    at += is_escape(text, at) ? 2U : 1U;
  const std::string_view word = text.substr(0, at);
  text.remove_prefix(at);
  return word;
}

bool take_mark(std::string_view& text, char mark) {
  const bool has_it = text.starts_with(mark);
  if (has_it) text.remove_prefix(1);
  return has_it;
}

void skip_blanks(std::string_view& text) {
  take_while(text, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
}

std::string without_escapes(std::string_view word) {
  std::string text;
  for (size_t at = 0; at < word.size(); ++at) {
    if (is_escape(word, at)) ++at;
    text += word[at];
  }
  return text;
}

/// After its first quote. It may span lines.
bool skip_string(std::string_view& text) {
  size_t at = 0;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
  if (at >= text.size()) return false;
  text.remove_prefix(at + 1);
  return true;
}

std::optional<double> field_value(std::string_view word) {
  const std::string_view digits = word.substr(0, word.size() - 1);
  if (word.ends_with('i')) return number_in<std::int64_t>(digits);
  if (word.ends_with('u')) return number_in<std::uint64_t>(digits);
  if (const std::optional<double> number = number_in<double>(word)) return number;
  if (is_one_of(word, "|t|true|")) return 1;
  return is_one_of(word, "|f|false|") ? std::optional(0.0) : std::nullopt;
}

/// Whether it is in 1970, but would be today's in a longer unit.
bool lacks_its_precision(std::int64_t count, std::int64_t ticks) {
  return ticks < 365 * kTicksPerDay && std::ranges::any_of(
                                           std::array{1, 1000, 1'000'000},
                                           [&](std::int64_t per_second) {
                                             return count / per_second > kPresentDay.first &&
                                                    count / per_second < kPresentDay.second;
                                           });
}

/// A flood of bad lines must be quick, so each step returns its fault, or null.
class LineReader {
 public:
  LineReader(SeriesBatch& batch, std::int64_t precision, std::int64_t now)
      : batch_(batch), precision_(precision), now_(now) {}

  /// `text` must outlive the reader.
  void read(std::string_view text) {
    for (size_t number = 1; !text.empty();) {
      skip_blanks(text);
      std::string_view rest = text;
      const bool is_blank = rest.empty() || rest.starts_with('\n') || rest.starts_with('#');
      const char* const fault = is_blank ? nullptr : read_line(rest);
      if (fault != nullptr) batch_.skip("line {} {}.", number, fault);
      if (fault != nullptr || is_blank) rest = text.substr(std::min(text.find('\n'), text.size()));
      take_mark(rest, '\n');
      number +=
          static_cast<size_t>(std::ranges::count(text.substr(0, text.size() - rest.size()), '\n'));
      text = rest;
    }
  }

 private:
  /// A measurement with its tags.
  struct Key {
    std::string stream;
    std::string measurement;
    std::string labels;
    std::unordered_map<std::string_view, Series*> fields;
    std::int64_t undated = 0;  ///< lines
  };

  const char* read_line(std::string_view& text) {
    const std::string_view key_text = take_word(text, ' ', ' ');
    if (key_text.size() > kLongestSeriesName) return "has tags of over 1,000 bytes";
    skip_blanks(text);
    if (const char* const fault = read_fields(text)) return fault;
    std::optional<std::int64_t> time;
    if (const char* const fault = read_time(text, time)) return fault;
    if (values_.empty()) return nullptr;
    Key* const key = find_key(key_text);
    if (key == nullptr) return "lacks its measurement, or has a tag that is not one name=value";
    // Two readings of one time would count as one.
    if (!time) time = now_ + 1000 * key->undated++;
    for (const auto& [name, value] : values_) batch_.add(series_of(*key, name), {*time, value});
    return nullptr;
  }

  const char* read_fields(std::string_view& text) {
    values_.clear();
    do {
      const std::string_view name = take_word(text, '=', ' ');
      if (name.empty() || !take_mark(text, '=')) return "needs fields, each as name=value";
      if (take_mark(text, '"')) {
        if (!skip_string(text)) return "has a quote that is never closed";
        continue;
      }
      const std::string_view word =
          take_while(text, [](char c) { return c != ',' && c != ' ' && c != '\n' && c != '\r'; });
      const std::optional<double> value = field_value(word);
      if (!value) return "has a value that is no number, truth value or text in quotes";
      if (std::isfinite(*value)) values_.emplace_back(name, *value);
    } while (take_mark(text, ','));
    return nullptr;
  }

  const char* read_time(std::string_view& text, std::optional<std::int64_t>& time) const {
    const bool is_apart = text.starts_with(' ');
    const std::string_view word =
        without_padding(take_while(text, [](char c) { return c != '\n' && c != '\r'; }));
    skip_blanks(text);
    const bool is_ended = text.empty() || text.starts_with('\n');
    if (word.empty() && is_ended) return nullptr;
    const std::optional<std::int64_t> count = number_in<std::int64_t>(word);
    if (!count || !is_apart || !is_ended) return "ends in something that is no time";
    const std::optional<std::int64_t> ticks = ticks_of(*count, precision_);
    if (!ticks || lacks_its_precision(*count, *ticks))
      return "has a time that does not fit ?precision=";
    time = ticks;
    return nullptr;
  }

  Key* find_key(const std::string_view text) {
    if (const auto known = keys_.find(text); known != keys_.end()) return &known->second;
    std::string_view rest = text;
    const std::string measurement = without_escapes(take_word(rest, ',', ','));
    Labels tags;
    while (take_mark(rest, ',')) {
      const std::string name = without_escapes(take_word(rest, '=', ','));
      if (name.empty() || !take_mark(rest, '=') ||
          !tags.emplace(name, without_escapes(take_word(rest, ',', ','))).second)
        return nullptr;
    }
    if (measurement.empty()) return nullptr;
    const std::string stream = take_stream(tags, "", "");
    if (keys_.size() == kMostSeriesInBatch) keys_.clear();
    return &(keys_[text] = {stream.empty() ? as_stream_name(measurement) : stream,
                            name_part(measurement, "."), labels_text(tags)});
  }

  Series* series_of(Key& key, std::string_view field) {
    if (const auto known = key.fields.find(field); known != key.fields.end()) return known->second;
    Series* const series = batch_.series(
        key.stream, key.measurement + '.' + name_part(without_escapes(field)) + key.labels);
    if (series != nullptr) key.fields.emplace(field, series);
    return series;
  }

  SeriesBatch& batch_;
  std::int64_t precision_;
  std::int64_t now_;
  std::vector<std::pair<std::string_view, double>> values_;  ///< of the line
  std::unordered_map<std::string_view, Key> keys_;           ///< as they are written
};

}  // namespace

std::int64_t precision_named(const std::string& name) {
  constexpr std::array<std::int64_t, 8> kTicks{
      1, 1, 1000, 1000, kMillisecond, kTicksPerUnit, 60 * kTicksPerUnit, kTicksPerHour};
  if (name.empty()) return 1;
  return kTicks.at(choose("?precision=", name, {"ns", "n", "us", "u", "ms", "s", "m", "h"}));
}

SeriesBatch read_line_protocol(std::string body, std::int64_t precision, std::int64_t now) {
  RawFile file{"the body", std::move(body)};
  UnpackLimit limit(file, kMostUnpackedBytes);
  decompress(file, limit);
  std::string_view text = file.bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  SeriesBatch batch;
  LineReader(batch, precision, now).read(text);
  return batch;
}

}  // namespace mscred::sources
