#include "formats/parquet/parquet_format.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "core/child_process.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/frames/frames.h"
#include "formats/json/json.h"

namespace mscred {
namespace {

constexpr std::string_view kParquetStart = "PAR1\x15";
// It imports nothing from the working folder.
constexpr const char* kParquetScript =
    "import sys; sys.path = list(filter(None, sys.path)); import mscred._parquet as m; m.main()";

std::string python_program() {
  const char* const python = std::getenv("MSCRED_PYTHON");
  return python != nullptr ? python : "";
}

/// One pass over a file. python/mscred/_parquet.py describes what comes through the pipe.
class ParquetPass {
 public:
  ParquetPass(std::FILE* file, std::string name)
      : name_(std::move(name)),
        python_({python_program(), "-c", kParquetScript}, file),
        rows_(read_message().value("rows", size_t{0})) {}

  size_t rows() const { return rows_; }

  std::optional<Frame> next() {
    const Json message = read_message();
    if (!message.contains("columns")) return std::nullopt;
    const size_t rows = message.at("rows");
    Frame frame;
    for (const Json& column : message.at("columns")) {
      auto& values = frame.columns.emplace_back(Frame::Column{column.at("name")}).values;
      if (column.contains("texts")) {
        values = column.at("texts").get<std::vector<std::string>>();
      } else if (column.contains("utc")) {
        values = Frame::Times{read_array<std::int64_t>(rows), column.at("utc")};
      } else {
        values = read_array<double>(rows);
      }
    }
    return frame;
  }

 private:
  [[noreturn]] void refuse_python() const {
    refuse("{} cannot be read: {} lacks mscred[parquet], or was stopped.", name_,
           printable(python_program(), 1000));
  }

  Json read_message() {
    Json message = Json::parse(python_.read_line(), nullptr, /*allow_exceptions=*/false);
    if (!message.is_object()) refuse_python();
    if (message.contains("error"))
      refuse("{} cannot be read: {}", name_, printable(message.value("error", ""), 500));
    return message;
  }

  template <class Number>
  std::vector<Number> read_array(size_t count) {
    const std::string bytes = python_.read(count * sizeof(Number));
    if (bytes.size() < count * sizeof(Number)) refuse_python();
    std::vector<Number> numbers(count);
    if (count > 0) std::memcpy(numbers.data(), bytes.data(), bytes.size());
    return numbers;
  }

  std::string name_;
  ChildProcess python_;
  size_t rows_;
};

Frames parquet_frames(const std::shared_ptr<std::FILE>& file, const std::string& name) {
  // Python takes long to start, so the pass that tells the rows is not wasted.
  auto first = std::make_shared<std::shared_ptr<ParquetPass>>(
      std::make_shared<ParquetPass>(file.get(), name));
  return {(*first)->rows(), [=]() -> Frames::Next {
            auto pass = *first ? std::exchange(*first, nullptr)
                               : std::make_shared<ParquetPass>(file.get(), name);
            return [pass] { return pass->next(); };
          }};
}

Document blank_parquet(const std::string& name, const std::filesystem::path& path) {
  return {.name = name, .counts_rows = true, .format = "Parquet", .path = path};
}

}  // namespace

bool ParquetFormat::recognises(const RawFile& file) const {
  return file.bytes.starts_with(kParquetStart);
}

void ParquetFormat::check_start(const RawFile& start) const {
  // What a client sends to the server starts no process.
  if (start.path.empty())
    refuse("{} is a Parquet file. Send it as CSV, or with Python's mscred.Client.", start.name);
  if (!python_program().empty()) return;
  refuse(
      "{} is a Parquet file. Use the mscred that pip installs, or save it as CSV: "
      "pandas.read_parquet(FILE).to_csv(\"data.csv\").",
      start.name);
}

Document ParquetFormat::read(RawFile file, const FormatOptions& /*options*/) const {
  check_start(file);
  OpenFile copy(fdopen(memfd_create("parquet", MFD_CLOEXEC), "wb"), std::fclose);
  if (!copy || std::fwrite(file.bytes.data(), file.bytes.size(), 1, copy.get()) != 1 ||
      std::fflush(copy.get()) != 0)
    throw std::bad_alloc();
  return frames_document(parquet_frames(std::move(copy), file.name),
                         blank_parquet(file.name, file.path));
}

std::unique_ptr<Pieces> ParquetFormat::open_pieces(const std::filesystem::path& path) {
  std::error_code unknown;
  if (path == "-" || !is_regular_file(path, unknown) || python_program().empty()) return nullptr;
  OpenFile file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string start(kParquetStart.size(), '\0');
  if (!file || std::fread(start.data(), start.size(), 1, file.get()) != 1 || start != kParquetStart)
    return nullptr;
  const std::string name = printable(path_name(path), 1000);
  return std::make_unique<FramePieces>(parquet_frames(std::move(file), name),
                                       blank_parquet(name, path));
}

}  // namespace mscred
