// Up to version 3, a row held its aligned values, and a journal the last day's readings.

#include <cmath>

#include "core/lists.h"
#include "data/feed/sample_sets.h"
#include "runtime/storage/row_store.h"
#include "runtime/storage/schema.h"
#include "runtime/storage/stream_store.h"
#include "store/sample_chunk.h"
#include "store/state_file.h"

namespace mscred::runtime {
namespace {

constexpr size_t kMovedAtOnce = 8192;

class OldStream {
 public:
  OldStream(Sql& sql, std::int64_t id) : sql_(sql), id_(id), progress_(Progress::load(sql, id)) {}

  void move() {
    const Json last = sql_.object(R"(SELECT time, layout, received FROM old_rows
        WHERE stream = ? AND verdict IS NULL ORDER BY time DESC LIMIT 1)",
                                  id_);
    if (last.is_null()) return;
    progress_.head = progress_.scored_until = last.at("time").get<std::int64_t>();
    progress_.received = last.at("received").get<std::int64_t>();
    move_rows(move_journal(last.at("layout")));
    move_state();
    store_signals(sql_, id_, signals_);
    // Only the present model's state is known, so no earlier one's results are changed.
    progress_.final_until = std::max(progress_.final_until, earlier_layouts_until_);
    if (progress_.kind && has_dates(*progress_.kind))
      progress_.final_until = std::max(progress_.final_until, *progress_.head - kRescoredTicks);
    sql_.run("UPDATE chunks SET received = ? WHERE stream = ?", progress_.received, id_);
    progress_.save(sql_, id_);
  }

 private:
  struct Layout {
    std::vector<size_t> places;
    std::vector<size_t> totals;
  };

  const Layout& layout(std::int64_t id) {
    const auto [known, is_new] = layouts_.try_emplace(id);
    if (!is_new) return known->second;
    const Json old = Json::parse(
        sql_.object("SELECT description FROM layouts WHERE id = ?", id).front().get<std::string>());
    old.at("totals").get_to(known->second.totals);
    for (const std::string name : old.at("signals")) {
      const size_t place = place_in(mapped(signals_, &StoredSignal::name), name);
      if (place == signals_.size()) signals_.push_back({name});
      known->second.places.push_back(place);
    }
    return known->second;
  }

  void note(Sample& sample, size_t place, double value) {
    sample.readings.push_back({place, value});
    signals_[place].first = std::min(signals_[place].first.value_or(kLatest), sample.time);
  }

  /// The journal's readings are the real ones, where a row has means. Returns its first time.
  std::int64_t move_journal(std::int64_t last_layout) {
    const Layout& own = layout(last_layout);
    earlier_layouts_until_ =
        sql_.integer("SELECT max(time) FROM old_rows WHERE stream = ? AND layout != ?", id_,
                     last_layout)
            .value_or(kEarliest);
    std::int64_t first = kLatest;
    std::vector<Sample> samples;
    Cursor row = sql_.query("SELECT * FROM readings WHERE stream = ? AND time > ? ORDER BY time",
                            id_, earlier_layouts_until_);
    while (row.next()) {
      const std::int64_t time = row.integer("time");
      if (samples.size() >= kMovedAtOnce && samples.back().time < time)
        Chunks(sql_, id_).add(joined_by_time(std::exchange(samples, {})));
      Sample& sample = samples.emplace_back(time);
      for (const auto& [input, value] : row.array<Sample::Reading>("cells")) {
        if (input >= own.places.size()) continue;
        note(sample, own.places[input], value);
        totals_.try_emplace(own.places[input], value);
      }
      first = std::min(first, time);
      progress_.head = progress_.scored_until = std::max(time, progress_.scored_until);
    }
    Chunks(sql_, id_).add(joined_by_time(samples));
    return first;
  }

  /// From the newest back, as a running total is counted down from the journal's first reading.
  void move_rows(std::int64_t journal_start) {
    std::vector<Sample> samples;
    std::vector<Sample> bands;
    const auto flush = [&] {
      std::ranges::reverse(samples);
      std::ranges::reverse(bands);
      Chunks(sql_, id_).add(joined_by_time(std::exchange(samples, {})));
      Chunks(sql_, id_, Content::bands).add(joined_by_time(std::exchange(bands, {})));
    };
    Cursor row = sql_.query(
        "SELECT * FROM old_rows WHERE stream = ? AND verdict IS NULL ORDER BY time DESC", id_);
    while (row.next()) {
      const Layout& own = layout(row.integer("layout"));
      const std::int64_t time = row.integer("time");
      if (const auto expected = row.array<Expectation>("expected"); !expected.empty())
        bands.push_back(band_sample(time, expected, own.places));
      const std::vector<double> cells = row.array<double>("cells");
      Sample sample{time};
      for (size_t cell = 0; cell < std::min(cells.size(), own.places.size()); ++cell) {
        if (std::isnan(cells[cell])) continue;
        const size_t place = own.places[cell];
        const bool is_total = is_listed(own.totals, cell);
        if (time < journal_start) note(sample, place, is_total ? totals_[place] : cells[cell]);
        if (is_total && time <= journal_start) totals_[place] -= cells[cell];
      }
      if (!sample.readings.empty()) samples.push_back(std::move(sample));
      if (samples.size() + bands.size() >= kMovedAtOnce) flush();
    }
    flush();
  }

  void move_state() {
    Cursor row = sql_.query(R"(SELECT state, state_time,
        state_rows + (SELECT count(*) FROM old_rows
                      WHERE stream = ?1 AND time > ifnull(state_time, -1e19)) AS all_rows,
        (SELECT max(time) FROM readings WHERE stream = ?1 AND number <= state_reading) AS newest
      FROM streams WHERE id = ?1)",
                            id_);
    row.next();
    progress_.rows = row.integer("all_rows");
    const std::string state = row.text("state");
    const std::optional<std::int64_t> time =
        std::max(row.optional("state_time"), row.optional("newest"));
    try {
      progress_.file_checksum = model_of_state(state);
      // No period has this number, so it is taken for the first.
      if (time) store_checkpoint(sql_, id_, {*time, 0, deflated(state)});
    } catch (const InputError&) {
      progress_.final_until = progress_.scored_until;
    }
  }

  Sql& sql_;
  std::int64_t id_;
  Progress progress_;
  std::vector<StoredSignal> signals_;
  std::map<std::int64_t, Layout> layouts_;
  std::map<size_t, double> totals_;  ///< by place
  std::int64_t earlier_layouts_until_ = kEarliest;
};

}  // namespace

void move_values_to_chunks(Sql& sql) {
  for (const Json& stream : sql.objects("SELECT id FROM streams"))
    OldStream(sql, stream.at("id")).move();
  sql.run_script(R"(
    DROP TABLE old_rows; DROP TABLE readings; DROP TABLE layouts;
    ALTER TABLE streams DROP state; ALTER TABLE streams DROP state_reading;
    ALTER TABLE streams DROP state_rows; ALTER TABLE streams DROP state_time;)");
}

}  // namespace mscred::runtime
