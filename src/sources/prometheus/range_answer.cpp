#include "sources/prometheus/range_answer.h"

#include <cmath>

#include "core/refuse.h"
#include "core/text.h"
#include "formats/json/json.h"
#include "formats/json/json_format.h"
#include "sources/series_names.h"

namespace mscred::sources {
namespace {

Series* series_for(Labels labels, const Query& query, SeriesBatch& batch) {
  // Only a query that does not spell its metric out can give several.
  if (query.expression.find("__name__") == std::string::npos &&
      query.expression.find(labels["__name__"]) != std::string::npos)
    labels.erase("__name__");
  const std::string stream = take_stream(labels, query.stream_label, "job");
  return batch.series(stream.empty() ? query.stream : stream,
                      name_part(query.name) + labels_text(labels));
}

void add_range_values(const Json& values, Series* series, SeriesBatch& batch) {
  constexpr double kLatestSecond = 9e9;
  for (const Json& pair : values) {
    const double seconds = pair.at(0);
    // "+Inf" is no number here, and no reading anyway.
    const std::optional<double> value = number_in<double>(pair.at(1).get_ref<const std::string&>());
    if (value && std::abs(seconds) < kLatestSecond)
      batch.add(series, {std::llround(seconds * 1000) * kMillisecond, *value});
  }
}

}  // namespace

size_t add_range_answer(std::string_view answer, const Query& query, SeriesBatch& batch) {
  if (!answer.starts_with('{')) refuse("the answer is not Prometheus's. Check the URL.");
  const Json document = parse_json(answer, "the answer");
  try {
    const Json& result = document.at("data").at("result");
    for (const Json& one : result) {
      Series* const series = series_for(one.at("metric").get<Labels>(), query, batch);
      if (one.contains("values")) add_range_values(one.at("values"), series, batch);
    }
    return result.size();
  } catch (const Json::exception&) {
    refuse("the answer is not Prometheus's. Check the URL.");
  }
}

}  // namespace mscred::sources
