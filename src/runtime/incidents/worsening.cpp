#include "runtime/incidents/worsening.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "core/text.h"

namespace mscred::runtime {
namespace {

// From its threshold to a hundred times that, a score alerts four more times.
constexpr double kAlertingGrowth = 3;
// A steep rise is one piece of news. Where rows are rare, the clock ends the pause.
constexpr std::int64_t kPauseRows = 10;
constexpr std::int64_t kPauseSeconds = 600;
// Blame that wanders from signal to signal doubles its pause each time, up to 2,560 rows.
constexpr std::int64_t kMostPauseDoublings = 8;
// A signal has taken the blame once it has led so many alarms among the latest rows.
constexpr int kLatestRows = 30;
constexpr int kLeadingAlarms = 20;
// Of the most blamed signal's share. With this much, either may lead by chance.
constexpr double kSharedLead = 0.75;

/// JSON has no infinity.
double finite_score(double score) {
  return std::min<double>(score, std::numeric_limits<float>::max());
}

}  // namespace

Announced::Announced(const Standing& opening, std::int64_t now) {
  note(opening, now);
}

Announced::Announced(const Json& stored)
    : severity_(stored.at("severity").get<Severity>()),
      peak_score_(stored.at("peak_score")),
      level_(stored.at("level")),
      knows_level_(stored.at("knows_level")),
      rows_(stored.at("rows")),
      when_(stored.at("when")),
      moves_(stored.at("moves")),
      signals_(stored.at("signals").get<std::vector<std::string>>()) {}

Json Announced::json() const {
  return {{"severity", severity_}, {"peak_score", peak_score_},
          {"level", level_},       {"knows_level", knows_level_},
          {"rows", rows_},         {"when", when_},
          {"moves", moves_},       {"signals", signals_}};
}

Announced::News Announced::take_news(const Standing& standing, std::int64_t now) {
  const std::int64_t rows_since = standing.rows - rows_;
  const bool graver = standing.severity > severity_;
  const bool moved = !standing.recent_leader.empty() &&
                     !is_listed(signals_, standing.recent_leader) &&
                     rows_since >= kPauseRows << std::min(moves_, kMostPauseDoublings);
  const bool grown = peak_score_ > 0 && standing.peak_score >= kAlertingGrowth * peak_score_ &&
                     (graver || rows_since >= kPauseRows || now - when_ >= kPauseSeconds);
  const double risen = level_growth(standing);
  std::vector<std::string> sentences;
  if (graver) {
    sentences.push_back(fmt::format("The severity has risen from {} to {}.", name_of(severity_),
                                    name_of(standing.severity)));
  }
  if (grown) {
    sentences.push_back(
        fmt::format("The peak score has grown {:.0f}-fold.", standing.peak_score / peak_score_));
  } else if (risen >= kAlertingGrowth) {
    level_ = standing.level;
    sentences.push_back(fmt::format("The score's level has grown {:.0f}-fold.", risen));
  }
  if (moved) {
    sentences.push_back(fmt::format("In the latest rows, the blame has moved to {}.",
                                    quote(standing.recent_leader)));
    note_signal(standing.recent_leader);
    ++moves_;
  }
  if (!sentences.empty()) note(standing, now);
  return {fmt::to_string(fmt::join(sentences, " ")), moved ? standing.recent_leader : ""};
}

// The peak alone would let one early spike hide all later growth.
double Announced::level_growth(const Standing& standing) {
  if (standing.level <= 0 || standing.rows - rows_ < kLatestRows) return 0;
  if (!knows_level_) level_ = std::max(level_, standing.level);
  knows_level_ = true;
  return standing.level / level_;
}

void Announced::note(const Standing& standing, std::int64_t now) {
  severity_ = std::max(severity_, standing.severity);
  peak_score_ = std::max(peak_score_, standing.peak_score);
  knows_level_ = false;
  rows_ = standing.rows;
  when_ = now;
  for (const std::string& signal : standing.leaders) note_signal(signal);
}

void Announced::note_signal(const std::string& signal) {
  if (!is_listed(signals_, signal)) signals_.push_back(signal);
}

Standing standing_of(Sql& sql, const RowSource& source, const LiveEvent& live) {
  const Event& event = live.event;
  const double median = median_score(sql, source.stream, live.end, kLatestRows);
  Standing standing{
      .severity = event.severity,
      .peak_score = finite_score(event.peak_score),
      .level = finite_score(std::max<double>(median, source.model->threshold())),
      .rows = static_cast<std::int64_t>(event.end - event.start + 1),
      .recent_leader = recent_leader(sql, source.stream, live, kLatestRows, kLeadingAlarms)};
  for (const Blame& part : event.blame) {
    if (part.share >= kSharedLead * event.blame.front().share)
      standing.leaders.push_back(source.model->signals[part.signal]);
  }
  return standing;
}

}  // namespace mscred::runtime
