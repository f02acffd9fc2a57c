#include "formats/json/fields.h"

#include <fmt/ranges.h>

#include "core/refuse.h"
#include "core/text.h"
#include "formats/json/json_format.h"

namespace mscred {
namespace {

void require_form(bool fits, const char* name, std::string_view form) {
  if (!fits) throw FieldError(name, fmt::format("{} must be {}.", quote(name), form));
}

}  // namespace

Fields Fields::parse(std::string_view body) {
  Json object = parse_json(body, "the body");
  if (!object.is_object()) refuse("the body must be a JSON object.");
  return Fields(std::move(object));
}

void Fields::allow_only(const Names& known) const {
  for (const auto& item : object_.items())
    in_field(item.key(), [&] { choose("a field", item.key(), known); });
}

const Json& Fields::field(const char* name) const {
  if (!has(name)) throw FieldError(name, fmt::format("the field {} is missing.", quote(name)));
  return object_.at(name);
}

std::string Fields::text(const char* name) const {
  require_form(field(name).is_string(), name, "text");
  return field(name);
}

std::string Fields::label(const char* name, size_t most_characters) const {
  std::string value = text(name);
  if (value.empty() || text_length(value) > most_characters || value.starts_with(' ') ||
      value.ends_with(' ') || has_control_character(value)) {
    throw FieldError(
        name, fmt::format(
                  "{} needs from 1 to {} characters, on one line and with no space at either end.",
                  quote(name), most_characters));
  }
  return value;
}

size_t Fields::choice(const char* name, const Names& names) const {
  return in_field(name, [&] { return choose(quote(name), text(name), names); });
}

bool Fields::flag(const char* name) const {
  require_form(field(name).is_boolean(), name, "true or false");
  return field(name);
}

std::int64_t Fields::whole(const char* name, std::int64_t least, std::int64_t most) const {
  const std::optional<std::int64_t> value = number_in<std::int64_t>(json_text(field(name)));
  require_form(value >= least && value <= most, name,
               fmt::format("a whole number from {} to {}", least, most));
  return value.value_or(0);
}

std::vector<std::string> Fields::texts(const char* name) const {
  if (!has(name)) return {};
  const Json& list = field(name);
  if (list.is_string()) return {list.get<std::string>()};
  require_form(list.is_array() && std::ranges::all_of(list, &Json::is_string), name,
               "a list of texts");
  return list;
}

std::map<std::string, std::string> Fields::table(const char* name) const {
  if (!has(name)) return {};
  const Json& items = field(name);
  require_form(items.is_object() && std::ranges::all_of(items, &Json::is_string), name,
               "a table of names and texts");
  return items;
}

size_t choose(std::string_view field, std::string_view value, const Fields::Names& names) {
  const size_t place = place_in(names, value);
  if (place == names.size())
    refuse("{} must be one of {}, not {}.", field, fmt::join(names, ", "), quote(value));
  return place;
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
}

}  // namespace mscred
