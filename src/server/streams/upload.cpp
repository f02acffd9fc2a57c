#include "server/streams/upload.h"

#include <fmt/ranges.h>

#include "core/lists.h"
#include "core/sha256.h"
#include "data/refuse.h"
#include "data/table/cell.h"
#include "data/table/delimited.h"
#include "formats/connection_logs/connection_log_format.h"
#include "formats/json/json_format.h"
#include "formats/unpack.h"
#include "net/http_limits.h"
#include "server/http_error.h"

namespace mscred::server {
namespace {

// Parsed, a workbook's XML may take sixteen times its size.
constexpr size_t kMostUnpackedBodyBytes = 2 * kLargeBodyBytes;
constexpr std::string_view kHowToSend = "With curl, send a file as --data-binary @FILE.";

std::string quoted_for_csv(std::string name) {
  replace_all(name, "\"", "\"\"");
  return '"' + name + '"';
}

bool starts_with_bracket(std::string_view body) {
  return without_padding(body.substr(std::min(body.size(), body.find_first_not_of(" \t\r\n"))))
             .find_first_of("{[") == 0;
}

}  // namespace

Upload::Upload(Call& call)
    : key_(call.request.header("idempotency-key")), abandoned_(call.request.abandoned) {
  const Request& request = call.request;
  if (const std::string packing = request.header("content-encoding");
      !packing.empty() && packing != "identity") {
    throw HttpError(
        415, fmt::format("a body packed with {} is not read. Send it unpacked.", quote(packing)));
  }
  const std::string type = lower_case(request.header("content-type"));
  if (type.starts_with("multipart/"))
    throw HttpError(415, fmt::format("a form is not read. {}", kHowToSend));
  flags_.time_column = request.parameter("time_column");
  flags_.time_format = request.parameter("time_format");
  flags_.timezone = request.parameter("timezone");
  RawFile body{"the batch", std::move(call.request.body)};
  const FormatOptions options{request.parameter("encoding"), request.parameter("sheet"),
                              kMostUnpackedBodyBytes};
  const bool says_csv = type.find("csv") != kNowhere;
  is_json_ = type.find("json") != kNowhere || (!says_csv && starts_with_bracket(body.bytes));
  if (!key_.empty()) digest_ = sha256_of(body.bytes);
  try {
    if (ConnectionLogFormat().recognises(body)) {
      file_ = ConnectionLogFormat().read(std::move(body), options);
    } else if (is_json_) {
      file_ = JsonFormat().read(std::move(body), options);
    } else if (says_csv && !is_zip(body.bytes)) {
      file_ = decode_text(body.name, std::move(body.bytes), options.encoding);
    } else {
      file_ = read_document(std::move(body), options);
    }
  } catch (const InputError& error) {
    throw InputError(for_sender(error.what()));
  }
}

bool Upload::supply_header(const std::vector<std::string>& names) {
  Record first;
  if (!is_text() || !RecordReader(file_.text, ',').next(first) ||
      first.fields.size() != names.size() ||
      std::ranges::find_first_of(first.fields, names) != first.fields.end())
    return false;

  file_.text.insert(0, fmt::format("{}\n", fmt::join(mapped(names, quoted_for_csv), ",")));
  has_own_header_ = false;
  return true;
}

std::string Upload::digest() const {
  return is_text() ? sha256_of(file_.text) : digest_;
}

// `curl -d @FILE` drops the line ends, and without the @ the body is the file's name.
std::string Upload::advice_on_sending() const {
  if (file_.text.empty() || file_.text.find_first_of("\r\n") != std::string::npos) return "";
  return fmt::format(" The body has no line ends. {}", kHowToSend);
}

std::string Upload::for_sender(std::string message) const {
  message = word_options(message, [](const std::string& key) {
    const bool in_query = is_one_of(key, "|time_column|time_format|timezone|encoding|sheet|");
    return in_query ? '?' + key + '=' : flag_of(key);
  });
  if (!is_text()) return with_rows(message, {&file_.name, 1});
  if (has_own_header_) return message;
  return renumber_lines(message, [](size_t line) { return fmt::format("row {}", line - 1); });
}

}  // namespace mscred::server
