#include "server/config/toml_file.h"

#include <toml++/toml.h>

#include "core/ascii.h"
#include "core/needs_option.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/unpack.h"

namespace mscred::server {
namespace {

constexpr size_t kMostConfigBytes = size_t{1} << 20U;
// The parser's depth follows the dots of a key.
constexpr std::ptrdiff_t kMostDotsInLine = 1000;
// A shorter value is no secret, and would be found in any message.
constexpr size_t kShortestSecret = 4;

bool names_a_path(std::string_view key) {
  return is_one_of(key, "|data|models|geoip|tls_cert|tls_key|ca_file|cert_file|key_file|");
}

}  // namespace

class TomlFile::Converter {
 public:
  explicit Converter(TomlFile& file) : file_(file) {}

  /// `depth` counts the keys above it.
  Json convert(const toml::node& node, const std::string& place, size_t depth) {
    const size_t line = node.source().begin.line;
    file_.lines_[place] = line;
    if (const toml::table* const table = node.as_table()) return object_of(*table, place, depth);
    if (const toml::array* const array = node.as_array()) {
      Json list = Json::array();
      for (const toml::node& item : *array)
        list.push_back(convert(item, fmt::format("{}/{}", place, list.size()), depth));
      return list;
    }
    if (const auto text = node.value_exact<std::string>()) return expanded(*text, line);
    if (const auto flag = node.value_exact<bool>()) return *flag;
    if (const auto whole = node.value_exact<std::int64_t>())
      return *whole < 0 ? Json(*whole) : Json(static_cast<std::uint64_t>(*whole));
    if (const auto real = node.value_exact<double>()) return *real;
    file_.fail(line, "no setting takes a date or a time of day.");
  }

 private:
  Json object_of(const toml::table& table, const std::string& place, size_t depth) {
    Json object = Json::object();
    for (const auto& [written, node] : table) {
      const std::string key(written.str());
      Json& value = object[key] = convert(node, fmt::format("{}/{}", place, key), depth + 1);
      // A service has no folder of its own to be in.
      if (depth != 1 || !names_a_path(key) || !value.is_string() ||
          value.get<std::string>().empty())
        continue;
      const std::string path = value;
      if (path.starts_with("s3://"))
        file_.fail(node.source().begin.line, "only --models takes S3.");
      value = (file_.path_.parent_path() / path).string();
    }
    return object;
  }

  std::string expanded(std::string_view text, size_t line) {
    std::string whole;
    for (size_t at = 0; (at = text.find("${")) != kNowhere;) {
      const bool is_escaped = at > 0 && text[at - 1] == '$';
      whole += text.substr(0, is_escaped ? at - 1 : at);
      text.remove_prefix(at + 2);
      std::string_view rest = text;
      const std::string name(
          take_while(rest, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; }));
      // PromQL's own ${1} stays.
      if (is_escaped || name.empty() || is_digit(name[0])) {
        whole += "${";
        continue;
      }
      if (!rest.starts_with('}'))
        file_.fail(line, "a variable is written ${NAME}, and a plain ${ as $${.");
      const char* const value = std::getenv(name.c_str());
      if (value == nullptr)
        file_.fail(line, fmt::format("the environment has no variable {}.", name));
      whole += file_.variables_[name] = value;
      text = rest.substr(1);
    }
    return whole += text;
  }

  TomlFile& file_;
};

TomlFile TomlFile::load(const std::filesystem::path& path) {
  RawFile raw = read_raw_file(path, kMostConfigBytes, [](const RawFile& /*start*/) {});
  return {path,
          without_options([&] { return decode_text(raw.name, std::move(raw.bytes), "").text; })};
}

TomlFile::TomlFile(std::filesystem::path path, std::string_view text) : path_(std::move(path)) {
  size_t line = 1;
  for (std::string_view rest = text; !rest.empty(); ++line) {
    if (std::ranges::count(take_while(rest, [](char c) { return c != '\n'; }), '.') >
        kMostDotsInLine)
      fail(line, "it has over 1,000 dots.");
    rest.remove_prefix(rest.empty() ? 0 : 1);
  }
  try {
    top_ = Converter(*this).convert(toml::parse(text), "", 0);
  } catch (const toml::parse_error& error) {
    // What it saw may be the start of a password that lacks its quotes.
    const std::string_view fault = error.description();
    fail(error.source().begin.line, fmt::format("{}. It must be TOML, with text in quotes.",
                                                printable(fault.substr(0, fault.find(", saw")))));
  }
}

void TomlFile::fail(size_t line, std::string message) const {
  for (const auto& [name, value] : variables_) {
    if (value.size() >= kShortestSecret) replace_all(message, printable(value), "${" + name + "}");
  }
  refuse("{} line {}: {}", printable(path_.string()), line, message);
}

void TomlFile::read_at(const std::string& place, const Json& table, const Reader& read) const {
  try {
    if (!table.is_object()) refuse("it must be a table of settings.");
    read(Fields(table));
  } catch (const FieldError& error) {
    const auto own = lines_.find(place + '/' + error.field);
    fail(own != lines_.end() ? own->second : lines_.at(place), error.what());
  } catch (const InputError& error) {
    fail(lines_.at(place), error.what());
  }
}

void TomlFile::read_table(const std::string& name, const Reader& read) const {
  if (!top_.contains(name)) return;
  if (!top_.at(name).is_object())
    fail(lines_.at('/' + name), fmt::format("write it as [{}].", name));
  read_at('/' + name, top_.at(name), read);
}

void TomlFile::read_tables(const std::string& name, const Reader& read) const {
  if (!top_.contains(name)) return;
  const Json& tables = top_.at(name);
  if (!tables.is_array()) fail(lines_.at('/' + name), fmt::format("write each as [[{}]].", name));
  for (size_t i = 0; i < tables.size(); ++i)
    read_at(fmt::format("/{}/{}", name, i), tables[i], read);
}

}  // namespace mscred::server
