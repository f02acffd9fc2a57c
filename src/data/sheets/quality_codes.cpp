#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "data/sheets/quality.h"

namespace mscred {
namespace {

constexpr std::size_t kMostCodes = 32;
// OPC UA has the severity in the top two bits, and the reason in the rest of the upper half.
constexpr std::int64_t kUaUncertain = 0x4000'0000;
constexpr std::int64_t kUaReason = 0x1'0000;
// OPC calls a value beyond the range uncertain, but it may be the very fault to be found.
constexpr std::int64_t kUaBeyondRange = 0x4094;
constexpr std::int64_t kDaBeyondRange = 84;
constexpr std::int64_t kWonderwareInitialValue = 133;

std::optional<std::int64_t> code_in(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    std::uint32_t code = 0;
    const auto [end, fault] = std::from_chars(text.data() + 2, text.data() + text.size(), code, 16);
    if (fault == std::errc() && end == text.data() + text.size()) return code;
  }
  const Cell cell = parse_cell(text);
  constexpr double kWrap = 0x1'0000'0000;
  if (cell.value != std::floor(cell.value) || std::abs(cell.value) >= kWrap) return std::nullopt;
  // Databases without unsigned numbers store OPC UA's bad codes as negative ones.
  return static_cast<std::int64_t>(cell.value < -kUaReason ? cell.value + kWrap : cell.value);
}

enum class Trust : std::uint8_t { good, bad, unknown };

Trust trust_of_word(std::string_view text, QualityWord column) {
  std::string word = letters_of(text);
  word.erase(0, word.find_first_not_of("0123456789"));
  const auto starts = [&](const char* part) { return word.starts_with(part); };
  const auto holds = [&](const char* part) { return word.find(part) != kNowhere; };
  if (starts("good") || (starts("uncertain") && holds("exceeded")) ||
      is_one_of(word, "|ok|valid|gut|substituted|manual|estimated|interpolated|calculated|")) {
    return Trust::good;
  }
  constexpr std::array kBad{"bad",          "uncertain", "invalid", "doubtful",
                            "questionable", "stale",     "schlecht"};
  // Under "status", these may be said of the machine.
  constexpr std::array kFailed{"fail", "error", "connect", "timeout", "suspect", "outofservice"};
  const bool bad = std::ranges::any_of(kBad, starts) ||
                   (column != QualityWord::status && std::ranges::any_of(kFailed, holds));
  return bad ? Trust::bad : Trust::unknown;
}

/// The top two bits of the low byte are the quality, then four give a reason and two a limit.
bool is_da_code(std::int64_t code, QualityWord column) {
  if (code < 0 || (column == QualityWord::status && (code % 4 != 0 || code > 255))) return false;
  const std::int64_t reason = code - code % 4;
  return code < 96 || code > 255 || reason == 128 || reason == 192 || code == 200 || reason == 216;
}

}  // namespace

QualityCodes::QualityCodes(const Keys& keys, QualityWord word) : word_(word) {
  if (keys.names.size() > kMostCodes) return;
  std::vector<std::size_t> rows(keys.names.size());
  for (const std::uint32_t key : keys.of_row) ++rows[key];
  std::size_t unknown = 0;
  bool any = false;
  for (std::size_t key = 0; key < rows.size(); ++key) {
    const std::string& text = keys.names[key];
    const CellKind kind = parse_cell(text).kind;
    if (const auto code = code_in(text)) {
      numbers_[*code] += rows[key];
      has_truth_values_ = has_truth_values_ || is_letter(text[0]);
    } else if (kind == CellKind::number) {
      return;
    } else if (trust_of_word(text, word) == Trust::unknown) {
      if (kind != CellKind::missing) unknown += rows[key];
      continue;
    }
    any = true;
  }
  // Good, Moderate and Bad are grades of air, or of a machine.
  plausible_ =
      any && (word == QualityWord::status ? unknown == 0 : 10 * unknown <= keys.of_row.size());
}

std::optional<std::int64_t> QualityCodes::evident_good_code() const {
  if (numbers_.empty()) return std::nullopt;
  if (numbers_.rbegin()->first >= kUaUncertain && fits(0)) return 0;
  const bool shows_good = std::ranges::any_of(numbers_, [&](auto entry) {
    // Siemens has 128, and a historian may add bits of its own above the low two bytes.
    return entry.first % kUaReason == kOpcGood ||
           (word_ != QualityWord::status && (entry.first == 128 || entry.first == 216));
  });
  if (shows_good && fits(kOpcGood)) return kOpcGood;
  const bool truth =
      word_ == QualityWord::validity || (word_ == QualityWord::quality && has_truth_values_);
  return truth && fits(1) ? std::optional<std::int64_t>(1) : std::nullopt;
}

bool QualityCodes::fits(std::int64_t good) const {
  const bool ua = !numbers_.empty() && numbers_.rbegin()->first >= kUaUncertain;
  return std::ranges::all_of(numbers_, [&](auto entry) {
    const std::int64_t code = entry.first;
    if (good == kOpcGood) return is_da_code(code, word_);
    if (good == 100) return code == 0 || code == good;
    if (good == 1) return code >= 0 && code <= 4;
    if (ua) return code == 0 || (code >= kUaReason && code % kUaReason < 0x800);
    return code == kWonderwareInitialValue || (code >= 0 && code <= 4) || code == 16;
  });
}

bool QualityCodes::is_bad(std::string_view text, std::optional<std::int64_t> good) const {
  const std::optional<std::int64_t> code = code_in(text);
  if (!code) return trust_of_word(text, word_) == Trust::bad;
  if (!good) return false;
  if (*code >= kUaUncertain) return *code / kUaReason != kUaBeyondRange;
  if (*good == kOpcGood) return (*code & 0x80) == 0 && (*code & 0xFC) != kDaBeyondRange;
  if (*good == 100) return *code == 0;
  return *code != *good && *code != kWonderwareInitialValue && *code < kUaReason;
}

}  // namespace mscred
