#include <fmt/ranges.h>

#include <cstdlib>
#include <set>

#include "core/text.h"
#include "data/reader.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/delimited.h"
#include "records/classifier_runner.h"
#include "sensors/scoring/detection.h"
#include "server/routes/routes.h"
#include "server/streams/upload.h"
#include "store/detection_json.h"
#include "store/judgement_forms.h"

namespace mscred::server {
namespace {

ModelFolder::Entry only_model(const ModelFolder& models) {
  const auto entries = models.entries();
  if (entries.size() != 1)
    refuse("{} must hold one .mscred file, but it has {}.", printable(models.path().string()),
           entries.size());
  const ModelFolder::Entry& entry = entries.begin()->second;
  if (!entry.in_use()) throw InputError(entry.error);
  return entry;
}

enum class ReplyForm : std::uint8_t { csv, json_lines, json };

ReplyForm reply_form(const Call& call, const Upload& upload) {
  const std::string accept = call.request.header("accept");
  const auto accepts = [&](const char* type) { return accept.find(type) != std::string::npos; };
  if (accepts("csv") || (!accepts("json") && !upload.is_json())) return ReplyForm::csv;
  return accepts("jsonlines") || accepts("ndjson") ? ReplyForm::json_lines : ReplyForm::json;
}

/// A batch transform may cut a file into requests at any line, and does not say whether it has.
bool in_batch_transform() {
  const char* const variable = std::getenv("SAGEMAKER_BATCH");
  return variable != nullptr && is_one_of(variable, "|true|");
}

/// The columns of CSV that has no header.
struct ImpliedHeader {
  std::vector<std::string> names;
  std::optional<size_t> label;
};

bool has_numeric_classes(const ClassifierModel& classifier) {
  return std::ranges::any_of(classifier.classes, [](const std::string& name) {
    return name.find_first_not_of("-.0123456789") == kNowhere;
  });
}

/// The training file's columns, with or without its label and those that the model does not use.
/// Pieces of a file come in any order and to any instance, so only their width may choose.
std::optional<ImpliedHeader> implied_header(const ClassifierModel& classifier, size_t width) {
  const std::vector<std::string>& columns = classifier.columns;
  const size_t label_place = classifier.label_place.value_or(columns.size());
  for (const bool labelled : {false, true}) {
    // A word in the wrong place is refused by the reader, but a number would pass.
    if (labelled && !classifier.label_place && has_numeric_classes(classifier)) break;
    for (const bool all : {true, false}) {
      ImpliedHeader header;
      for (size_t i = 0; i <= columns.size(); ++i) {
        if (labelled && i == label_place) {
          header.label = header.names.size();
          header.names.push_back(classifier.settings.label);
        }
        if (i < columns.size() && (all || classifier.features.has(columns[i])))
          header.names.push_back(columns[i]);
      }
      if (header.names.size() == width) return header;
    }
  }
  return std::nullopt;
}

/// Later pieces of another width are refused, so only a header of an implied width can mislead.
void require_implied_order(const std::vector<std::string>& header,
                           const ClassifierModel& classifier) {
  const auto implied = implied_header(classifier, header.size());
  for (size_t i = 0; implied && i < header.size(); ++i) {
    const std::string& name = implied->names[i];
    if (header[i] == name || !classifier.features.has(name)) continue;
    if (lower_case(header[i]) == lower_case(name) && !is_listed(header, name)) continue;
    refuse(
        "column {} is {}, but a batch transform needs {} there, as a split file's later pieces "
        "have no header. Put the columns in the order {}, or send JSON lines.",
        i + 1, quote(header[i]), quote(name), name_list(implied->names));
  }
}

/// One column too many might also be a row number, which would shift all the others.
void require_labels(const TextColumn& cells, size_t place, const ClassifierModel& classifier) {
  const auto foreign = std::ranges::count_if(cells.codes, [&](std::uint32_t code) {
    const std::string& word = cells.words[code];
    return is_number(word) && !classifier.class_named(word);
  });
  if (2 * foreign <= std::ssize(cells.codes)) return;
  refuse("with no header, column {} must be the label, but it holds numbers that are no class.",
         place + 1);
}

struct RequestStart {
  std::vector<std::string> fields;  ///< of the first line
  bool has_more = false;
  std::vector<std::string> notes;
};

RequestStart request_start(const Document& file) {
  RecordReader reader(file.text, ',');
  Record record;
  reader.next(record);
  RequestStart start{.fields = record.fields};
  start.has_more = reader.next(record);
  return start;
}

bool names_most_features(const std::vector<std::string>& fields, const Features& features) {
  std::set<std::string> names;
  for (const std::string& field : fields) names.insert(lower_case(field));
  size_t named = 0;
  for (size_t i = 0; i < features.count(); ++i) named += names.count(lower_case(features.name(i)));
  return 2 * named > features.count();
}

/// Returns nothing if the first line is a header after all.
std::optional<RecordTable> read_without_header(Upload& upload, ImpliedHeader header,
                                               const ClassifierModel& classifier) {
  // A cell that equals one of the names marks a header, and a class may be named like its column.
  for (size_t i = 0; i < header.names.size(); ++i) {
    if (!classifier.features.has(header.names[i]))
      header.names[i] = fmt::format("unused {}", i + 1);
  }
  if (!upload.supply_header(header.names)) return std::nullopt;
  RecordColumns columns = classifier.features.columns();
  if (header.label) columns.extras = {{header.names[*header.label]}};
  RecordTable records = upload.read_with(
      [&](const Document& file) { return read_records({&file, 1}, columns, /*from_feed=*/true); });
  if (header.label) require_labels(records.extras[0], *header.label, classifier);
  return records;
}

/// The reader wants a record below the header, so one that stands alone gets one of zeros.
RecordTable read_header_alone(Document file, size_t width, const ClassifierModel& classifier) {
  file.text += fmt::format("\n{}\n", fmt::join(std::vector(width, 0), ","));
  return read_records({&file, 1}, classifier.features.columns(), /*from_feed=*/true);
}

struct RequestRecords {
  std::optional<RecordTable> table;  ///< none for a header alone
  bool has_header = true;
};

RequestRecords read_request(Upload& upload, const ClassifierModel& classifier) {
  const RequestStart start = upload.read_with(request_start);
  const bool named = !upload.is_text() || names_most_features(start.fields, classifier.features);
  if (const auto implied = implied_header(classifier, start.fields.size()); implied && !named) {
    if (auto records = read_without_header(upload, *implied, classifier))
      return {.table = std::move(records), .has_header = false};
  }
  const bool alone = named && !start.has_more && upload.is_text();
  RecordTable records = upload.read_with([&](const Document& file) {
    return alone ? read_header_alone(file, start.fields.size(), classifier)
                 : read_records({&file, 1}, classifier.features.columns(), /*from_feed=*/true);
  });
  if (in_batch_transform() && upload.is_text()) require_implied_order(records.header, classifier);
  return alone ? RequestRecords{} : RequestRecords{.table = std::move(records)};
}

Response invoke(Call& call, const ClassifierModel& classifier,
                const std::shared_ptr<const Backend>& backend) {
  Upload upload(call);
  const auto [records, has_header] = read_request(upload, classifier);
  const std::vector<Judgement> judgements =
      records ? ClassifierRunner(classifier, backend).judge(*records, upload.abandoned())
              : std::vector<Judgement>();
  const ReplyForm form = reply_form(call, upload);
  if (form == ReplyForm::csv) {
    std::string csv = judgements_csv(judgements, classifier, /*with_causes=*/false);
    // A line out for each line in, so that the pieces of a split file join up.
    if (!has_header) csv.erase(0, csv.find('\n') + 1);
    return {.content_type = "text/csv", .body = std::move(csv)};
  }
  const auto results = mapped(
      judgements, [&](const Judgement& one) { return json_text(judgement_json(one, classifier)); });
  if (form == ReplyForm::json_lines)
    return {.content_type = "application/jsonlines",
            .body = fmt::format("{}{}", fmt::join(results, "\n"), records ? "\n" : "")};
  return {.content_type = "application/json",
          .body = fmt::format(R"({{"results":[{}],"notes":{}}})", fmt::join(results, ","),
                              records ? json_text(records->notes) : "[]")};
}

constexpr std::string_view kSendWholeFiles =
    "A detector needs each file whole, so SplitType must be None.";

Series read_request(const Upload& upload, const Model& model) {
  ReadOptions options = upload.flags();
  options.threads = 1;
  try {
    return read_for(model, options, [&](const ReadOptions& known) {
      return upload.read_with([&](const Document& file) { return read_series(file, known); });
    });
  } catch (const InputError& error) {
    if (!in_batch_transform()) throw;
    refuse("{} {}", error.what(), kSendWholeFiles);
  }
}

/// JSON lines can be read in pieces, and a job that scored none of them must not succeed.
void require_results(std::span<const RowResult> results, const Model& model) {
  const auto is_known = [](const RowResult& row) {
    return row.status == Status::ok || row.status == Status::off;
  };
  if (std::ranges::any_of(results, is_known)) return;
  refuse("no row of the {} could be scored, as the model warms up on {}. {}", results.size(),
         counted(model.warm_up_rows(), "row"), kSendWholeFiles);
}

Response invoke(Call& call, const Model& model, const std::shared_ptr<const Backend>& backend) {
  const Upload upload(call);
  const Series series = read_request(upload, model);
  limit_rows(series.rows());
  const Timeline& times = series.times;
  std::vector<RowResult> results;
  const Detection detection = detect(model, series, backend, 0, [&](const RowScore& score) {
    call.request.abandoned.throw_if_requested();
    results.push_back(RowResult::of(times.tick(score.row), score, model));
  });
  if (in_batch_transform()) require_results(results, model);

  const ReplyForm form = reply_form(call, upload);
  if (form == ReplyForm::csv) {
    std::string csv = "time,score,alarm,status\n";
    for (const RowResult& result : results) csv += result.csv(times.kind) + '\n';
    return {.content_type = "text/csv", .body = std::move(csv)};
  }
  if (form == ReplyForm::json_lines) {
    std::string lines;
    for (const RowResult& result : results) lines += json_text(result.json(times.kind)) + '\n';
    return {.content_type = "application/jsonlines", .body = std::move(lines)};
  }
  Json body{{"results", Json::array()}, {"events", Json::array()}, {"notes", series.notes}};
  for (const RowResult& result : results) body["results"].push_back(result.json(times.kind));
  for (const Event& event : detection.events) body["events"].push_back(event_json(series, event));
  return json_response(body);
}

}  // namespace

Routes sagemaker_routes(const ModelFolder& models, const std::shared_ptr<const Backend>& backend) {
  const auto parameters = [](Call& /*call*/) {
    // A series that is split by record would lose its windows.
    return json_response({{"MaxConcurrentTransforms", 2},
                          {"BatchStrategy", "MULTI_RECORD"},
                          {"MaxPayloadInMB", kLargeBodyBytes >> 20U}});
  };
  const auto answer = [entry = only_model(models), backend](Call& call) {
    return entry.model ? invoke(call, *entry.model, backend)
                       : invoke(call, *entry.classifier, backend);
  };
  Routes routes{{"GET", "/ping", Access::everyone, [](Call& /*call*/) { return Response{}; }},
                {"GET", "/execution-parameters", Access::everyone, parameters},
                {"POST", "/invocations", Access::everyone, answer, Effort::slow, kLargeBodyBytes}};
  std::ranges::move(inference_routes(models, backend), std::back_inserter(routes));
  return routes;
}

}  // namespace mscred::server
