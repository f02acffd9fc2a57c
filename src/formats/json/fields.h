#pragma once

#include <map>
#include <span>
#include <vector>

#include "formats/json/json.h"
#include "mscred/error.h"

namespace mscred {

/// It names its field, so that a file of settings can give the line.
struct FieldError : InputError {
  FieldError(std::string name, const std::string& message)
      : InputError(message), field(std::move(name)) {}

  std::string field;
};

/// Returns what `read` does, and gives its `InputError` to the field.
template <class Read>
auto in_field(const std::string& name, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw FieldError(name, error.what());
  }
}

/// The fields of a request, or of a table of settings. Each method throws `FieldError` for one that
/// is wrong or missing.
class Fields {
 public:
  using Names = std::vector<std::string_view>;

  explicit Fields(Json object) : object_(std::move(object)) {}
  /// Of a request's body.
  static Fields parse(std::string_view body);
  Fields(std::string_view body, const Names& known) : Fields(parse(body)) { allow_only(known); }

  /// Any other is likely a typing error.
  void allow_only(const Names& known) const;

  const Json& json() const { return object_; }
  bool has(const char* name) const { return object_.contains(name); }
  std::string text(const char* name) const;
  std::string text_or(const char* name, const std::string& absent) const {
    return has(name) ? text(name) : absent;
  }
  /// Text on one line, for a list.
  std::string label(const char* name, std::size_t most_characters) const;
  /// The text's place among the names.
  std::size_t choice(const char* name, const Names& names) const;
  bool flag(const char* name) const;
  std::int64_t whole(const char* name, std::int64_t least, std::int64_t most) const;
  /// A list, or one text. None if the field is missing.
  std::vector<std::string> texts(const char* name) const;
  /// An object of texts. Likewise.
  std::map<std::string, std::string> table(const char* name) const;

 private:
  const Json& field(const char* name) const;

  Json object_;
};

/// The index of `value` among `names`. Throws `InputError`, naming the field, if it is not there.
std::size_t choose(std::string_view field, std::string_view value, const Fields::Names& names);

bool has_control_character(std::string_view text);

}  // namespace mscred
