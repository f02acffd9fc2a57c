#include "sources/series_names.h"

#include "formats/json/fields.h"

namespace mscred::sources {

std::string take_stream(Labels& labels, const std::string& chosen, const std::string& last_resort) {
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  for (const std::string& name :
       {chosen, {"stream"}, {"asset"}, {"instance"}, {"host"}, last_resort}) {
    const auto label = labels.find(name);
    if (name.empty() || label == labels.end()) continue;
    std::string stream = as_stream_name(label->second);
    if (stream == label->second) labels.erase(label);
    return stream;
  }
  return "";
}

std::string as_stream_name(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '/' || c == '\\' || has_control_character({&c, 1}); }, '_');
  if (text.starts_with('.') || text.starts_with(' ')) text.front() = '_';
  if (text.ends_with(' ')) text.back() = '_';
  return text;
}

std::string labels_text(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels)
    text += (text.empty() ? '{' : ',') + name_part(name, ",=") + '=' + json_text(value);
  return text.empty() ? text : text + '}';
}

std::string name_part(const std::string& text, std::string_view marks) {
  const bool is_plain = text.find_first_of(marks) == std::string::npos &&
                        text.find_first_of("{}\"") == std::string::npos &&
                        !has_control_character(text);
  return is_plain ? text : json_text(text);
}

}  // namespace mscred::sources
