#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/view.h"
#include "mscred/error.h"

namespace mscred {

/// What a tensor file holds, and the newest version of that which this program knows.
struct FileFormat {
  std::string_view kind;  ///< "model" is stored as "mscred-model"
  int version = 1;
  std::string_view remedy = "train again";  ///< for a damaged one
  std::string_view noun = kind;             ///< in messages
};

/// A safetensors file with a format, a version and a checksum in its metadata.
class TensorFile {
 public:
  using Extents = std::vector<size_t>;

  explicit TensorFile(FileFormat format);
  /// Throws `InputError` for a file that is missing, of another kind, damaged or too new.
  static TensorFile read(const std::filesystem::path& path, FileFormat format);
  static std::string read_bytes(const std::filesystem::path& path, FileFormat format);
  /// `source` names the bytes in messages.
  static TensorFile from_bytes(std::string bytes, std::string source, FileFormat format);
  /// What the header alone says that the bytes hold, as in `FileFormat`; empty if they are not
  /// ours.
  static std::string kind_of(std::string_view bytes);

  std::map<std::string, Extents> shapes() const;
  std::string bytes() const;

  void put_text(const std::string& key, std::string text) { metadata_[key] = std::move(text); }
  template <class T>
  void put(const std::string& name, const std::vector<T>& values, Extents shape) {
    const ConstView view = host_view(values);
    tensors_[name] = {view.type(), std::move(shape), {view.data(), view.data() + view.bytes()}};
  }

  bool has_text(const std::string& key) const { return metadata_.contains(key); }
  /// Both throw `InputError` unless there is such an entry, of that type and shape.
  const std::string& text(const std::string& key) const;
  template <class T>
  std::vector<T> get(const std::string& name, const Extents& shape) const {
    const std::vector<std::byte>& stored = find(name, element_type_of<T>(), shape);
    std::vector<T> values(stored.size() / sizeof(T));
    std::ranges::copy(stored, host_view(values).data());
    return values;
  }

  /// Throws the error for a file that has a valid checksum and yet makes no sense.
  [[noreturn]] void reject(std::string_view fault) const;

 private:
  struct Tensor {
    ElementType type = ElementType::f32;
    Extents shape;
    std::vector<std::byte> data;
  };

  void parse(std::string_view header, std::span<const std::byte> data);
  const std::vector<std::byte>& find(const std::string& name, ElementType type,
                                     const Extents& shape) const;

  FileFormat format_;
  std::string source_;
  std::map<std::string, std::string> metadata_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace mscred
