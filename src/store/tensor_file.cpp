#include "store/tensor_file.h"

#include <fmt/format.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "core/path_name.h"
#include "core/sha256.h"
#include "core/text.h"
#include "mscred/error.h"

namespace mscred {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr size_t kLengthBytes = 8;
// In every version, the checksum is the SHA-256 of the whole file with its own digits as zeros.
constexpr std::string_view kChecksumKey = R"("checksum":")";
constexpr size_t kChecksumDigits = 64;

std::string format_name(FileFormat format) {
  return fmt::format("mscred-{}", format.kind);
}

std::string_view dtype_of(ElementType type) {
  return type == ElementType::f64 ? "F64" : "F32";
}

}  // namespace

TensorFile::TensorFile(FileFormat format)
    : format_(format),
      metadata_{{"format", format_name(format)},
                {"format_version", std::to_string(format.version)}} {}

std::string TensorFile::bytes() const {
  json header = {{"__metadata__", metadata_}};
  header["__metadata__"]["checksum"] = std::string(kChecksumDigits, '0');
  std::string data;
  // The wider type goes first, which keeps every tensor aligned.
  for (const ElementType type : {ElementType::f64, ElementType::f32}) {
    for (const auto& [name, tensor] : tensors_) {
      if (tensor.type != type) continue;
      header[name] = {{"dtype", dtype_of(type)},
                      {"shape", tensor.shape},
                      {"data_offsets", {data.size(), data.size() + tensor.data.size()}}};
      data.append(reinterpret_cast<const char*>(tensor.data.data()), tensor.data.size());
    }
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), sizeof(double)), ' ');
  const auto length = std::bit_cast<std::array<char, kLengthBytes>>(std::uint64_t{text.size()});
  std::string file = std::string(length.begin(), length.end()) + text + data;
  file.replace(file.find(kChecksumKey) + kChecksumKey.size(), kChecksumDigits, sha256_of(file));
  return file;
}

// Reads the rest only if the start is that of a safetensors file: a mistaken path may be huge.
std::string TensorFile::read_bytes(const std::filesystem::path& path, FileFormat format) {
  const std::string source = printable(path_name(path));
  std::ifstream file(path, std::ios::binary);
  std::string start(kLengthBytes + 1, '\0');
  file.read(start.data(), std::ssize(start));
  if (!file.is_open() || file.bad()) {
    throw InputError(fmt::format("cannot read the {} {}: {}.", format.noun, source,
                                 std::generic_category().message(errno)));
  }
  if (file.gcount() == 0) throw InputError(fmt::format("the {} {} is empty.", format.noun, source));
  if (start.back() != '{') {
    throw InputError(
        fmt::format("{} is not an mscred {}, or its start is damaged.", source, format.noun));
  }
  std::ostringstream rest;
  rest << file.rdbuf();
  return start.append(rest.view());
}

TensorFile TensorFile::read(const std::filesystem::path& path, FileFormat format) {
  return from_bytes(read_bytes(path, format), printable(path_name(path)), format);
}

std::string TensorFile::kind_of(std::string_view bytes) try {
  std::uint64_t length = 0;
  if (bytes.size() < kLengthBytes) return "";
  std::memcpy(&length, bytes.data(), kLengthBytes);
  const std::string name =
      json::parse(bytes.substr(kLengthBytes, length)).at("__metadata__").at("format");
  const std::string prefix = format_name({});
  return name.starts_with(prefix) ? name.substr(prefix.size()) : "";
} catch (const json::exception&) {
  return "";
}

std::map<std::string, TensorFile::Extents> TensorFile::shapes() const {
  std::map<std::string, Extents> shapes;
  for (const auto& [name, tensor] : tensors_) shapes[name] = tensor.shape;
  return shapes;
}

TensorFile TensorFile::from_bytes(std::string bytes, std::string source, FileFormat format) {
  TensorFile file(format);
  file.source_ = std::move(source);
  const auto damaged = [&](std::string_view how) {
    return InputError(fmt::format("the {} {} is damaged: {}. Restore a copy, or {}.", format.noun,
                                  file.source_, how, format.remedy));
  };

  std::uint64_t length = 0;
  if (bytes.size() < kLengthBytes) throw damaged("it is cut short");
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > bytes.size() - kLengthBytes) throw damaged("it is cut short");
  const std::string header = bytes.substr(kLengthBytes, length);
  const size_t key = header.find(kChecksumKey);
  if (key == std::string::npos) {
    throw InputError(fmt::format("{} is not an mscred {}, or is damaged: it has no checksum.",
                                 file.source_, format.noun));
  }
  const size_t digits = key + kChecksumKey.size();
  bytes.replace(kLengthBytes + digits, kChecksumDigits, kChecksumDigits, '0');
  if (sha256_of(bytes) != header.substr(digits, kChecksumDigits)) {
    throw damaged("its checksum does not match, so it was cut short or altered");
  }
  try {
    file.parse(header, std::as_bytes(std::span(bytes)).subspan(kLengthBytes + length));
  } catch (const json::exception& error) {
    file.reject(error.what());
  }
  return file;
}

void TensorFile::parse(std::string_view header, std::span<const std::byte> data) {
  json entries = json::parse(header);
  entries.at("__metadata__").get_to(metadata_);
  entries.erase("__metadata__");
  if (text("format") != format_name(format_)) {
    const std::string& found = text("format");
    const std::map<std::string, std::string> users{{"mscred-classifier", "classify"},
                                                   {"mscred-model", "detect"},
                                                   {"mscred-objects", "objects"}};
    const std::string hint =
        users.contains(found) ? fmt::format(" Use it with mscred {}.", users.at(found)) : "";
    throw InputError(fmt::format("{} is not an mscred {}: its format is {}.{}", source_,
                                 format_.noun, quote(found), hint));
  }
  if (const int version = json::parse(text("format_version")); version > format_.version) {
    throw InputError(fmt::format(
        "{} has format version {}, and this mscred reads versions up to {}. Upgrade mscred.",
        source_, version, format_.version));
  }
  for (const auto& [name, entry] : entries.items()) {
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<size_t, size_t>>();
    if (begin > end || end > data.size()) reject(quote(name) + " lies outside the file");
    const bool wide = entry.at("dtype") == dtype_of(ElementType::f64);
    const auto stored = data.subspan(begin, end - begin);
    tensors_[name] = {wide ? ElementType::f64 : ElementType::f32,
                      entry.at("shape").get<Extents>(),
                      {stored.begin(), stored.end()}};
  }
}

const std::string& TensorFile::text(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end()) reject("it lacks " + quote(key));
  return found->second;
}

const std::vector<std::byte>& TensorFile::find(const std::string& name, ElementType type,
                                               const Extents& shape) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) reject("it lacks " + quote(name));
  const Tensor& tensor = found->second;
  const size_t bytes =
      std::accumulate(shape.begin(), shape.end(), element_bytes(type), std::multiplies());
  if (tensor.type != type || tensor.shape != shape || tensor.data.size() != bytes) {
    reject(quote(name) + " has the wrong type or shape");
  }
  return tensor.data;
}

void TensorFile::reject(std::string_view fault) const {
  throw InputError(
      fmt::format("{} is not a valid {} ({}).", source_, format_.noun, printable(fault)));
}

}  // namespace mscred
