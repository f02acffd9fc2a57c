#include "store/s3/aws_profiles.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/unpack.h"

namespace mscred {
namespace {

constexpr size_t kMostAwsFileBytes = size_t{16} << 20U;
constexpr std::string_view kAwsBlanks = " \t\r";

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kAwsBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kAwsBlanks) + 1);
}

/// `profile  "a b"` is `profile a b`.
std::string section_name(std::string_view heading) {
  std::string name;
  for (const char letter : without_blanks(heading)) {
    if (letter != '"' && letter != '\'' && (letter != ' ' || !name.ends_with(' '))) name += letter;
  }
  return name;
}

std::map<std::string, AwsProfile> read_aws_file(const char* variable, const char* usual) {
  std::string path = aws_variable(variable);
  if (path.empty()) path = usual;
  if (path.starts_with("~/")) path.replace(0, 1, aws_variable("HOME"));
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown) || access(path.c_str(), R_OK) != 0)
    return {};
  RawFile file = read_raw_file(path, kMostAwsFileBytes, [](const RawFile& /*start*/) {});
  return read_aws_sections(decode_text(file.name, std::move(file.bytes), "").text, file.name);
}

}  // namespace

std::map<std::string, AwsProfile> read_aws_sections(std::string_view text,
                                                    const std::string& file) {
  std::map<std::string, AwsProfile> sections;
  AwsProfile* section = nullptr;
  std::string parent;  // the last key that was not indented below another
  size_t parent_indent = 0;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), whole.size() + 1));
    const std::string_view line = without_blanks(whole);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    if (line[0] == '[' && line.find(']') != kNowhere) {
      section = &sections[section_name(line.substr(1, line.find(']') - 1))];
      parent.clear();
      continue;
    }
    const size_t indent = whole.find_first_not_of(kAwsBlanks);
    const bool is_nested = !parent.empty() && indent > parent_indent;
    const size_t equals = line.find_first_of("=:");
    if (is_nested && equals == kNowhere) continue;
    if (section == nullptr || equals == kNowhere)
      refuse("{}, line {}, is no [section], and no key = value in one.", file, number);
    const std::string key = lower_case(without_blanks(line.substr(0, equals)));
    (*section)[is_nested ? fmt::format("{}.{}", parent, key) : key] =
        without_blanks(line.substr(equals + 1));
    if (is_nested) continue;
    parent = key;
    parent_indent = indent;
  }
  return sections;
}

std::string setting_of(const AwsProfile& profile, const std::string& key) {
  const auto found = profile.find(key);
  return found == profile.end() ? "" : found->second;
}

std::string aws_variable(const char* name, const char* fallback) {
  for (const char* candidate : {name, fallback}) {
    const char* value = std::getenv(candidate);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

AwsProfiles::AwsProfiles()
    : config_(read_aws_file("AWS_CONFIG_FILE", "~/.aws/config")),
      credentials_(read_aws_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")) {}

std::string AwsProfiles::chosen_name() {
  const std::string name = aws_variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE");
  return name.empty() ? "default" : name;
}

bool AwsProfiles::has(const std::string& name) const {
  return name == "default" || credentials_.contains(name) || config_.contains("profile " + name);
}

AwsProfile AwsProfiles::find(const std::string& name) const {
  if (!has(name)) refuse("AWS's config and credentials files have no profile {}.", quote(name));
  AwsProfile profile;
  // What is added first stands.
  const auto add = [&](const auto& sections, const std::string& section) {
    const auto found = sections.find(section);
    if (found != sections.end()) profile.insert(found->second.begin(), found->second.end());
    return found != sections.end();
  };
  add(credentials_, name);
  const auto shut_out_later_keys = [&] {
    for (const char* key : {"aws_access_key_id", "aws_secret_access_key", "aws_session_token"})
      profile.try_emplace(key);
  };
  if (profile.contains("aws_access_key_id")) shut_out_later_keys();
  // A process comes after the keys of the credentials file, but before those of the config file.
  const auto own = config_.find(
      config_.contains("profile " + name) || name != "default" ? "profile " + name : name);
  if (own != config_.end()) {
    if (profile.contains("credential_process") || own->second.contains("credential_process"))
      shut_out_later_keys();
    add(config_, own->first);
  }
  const std::string services = setting_of(profile, "services");
  if (!services.empty() && !add(config_, "services " + services))
    refuse("AWS's config file has no section [services {}].", printable(services));
  return profile;
}

}  // namespace mscred
