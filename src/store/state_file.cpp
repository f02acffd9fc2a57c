#include "store/state_file.h"

#include "store/tensor_file.h"

namespace mscred {
namespace {

constexpr FileFormat kStateFormat{"state", kStateFormatVersion, "delete it to start afresh"};

bool restore_from(const TensorFile& file, Monitor& monitor, const Model& model) {
  StateArchive::Lists lists;
  for (const auto& [name, shape] : file.shapes()) lists[name] = file.get<double>(name, shape);
  StateArchive archive(std::move(lists));
  if (file.text("model") == model.checksum) {
    monitor.serialize(archive);
    return true;
  }
  std::optional<TimeKind> kind;
  std::optional<std::int64_t> last_row;
  archive.keep("intake.kind", kind);
  archive.keep("monitor.last_row", last_row);
  if (kind && last_row) monitor.resume(*kind, *last_row);
  return false;
}

}  // namespace

std::string state_bytes(Monitor& monitor, const Model& model) {
  StateArchive archive;
  monitor.serialize(archive);
  TensorFile file(kStateFormat);
  file.put_text("model", model.checksum);
  for (const auto& [name, numbers] : archive.lists()) file.put(name, numbers, {numbers.size()});
  return file.bytes();
}

bool restore_state(Monitor& monitor, const Model& model, std::string bytes) {
  return restore_from(TensorFile::from_bytes(std::move(bytes), "of a stream", kStateFormat),
                      monitor, model);
}

std::string model_of_state(std::string bytes) {
  return TensorFile::from_bytes(std::move(bytes), "of a stream", kStateFormat).text("model");
}

bool load_state(Monitor& monitor, const Model& model, const std::filesystem::path& path) {
  return restore_from(TensorFile::read(path, kStateFormat), monitor, model);
}

}  // namespace mscred
