#include "store/s3/aws_credentials.h"

#include <pugixml.hpp>

#include <algorithm>
#include <fstream>

#include "core/child_process.h"
#include "core/lists.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/json/json.h"
#include "net/http_client.h"
#include "store/s3/aws_settings.h"
#include "store/s3/retry.h"

namespace mscred {
namespace {

constexpr size_t kMostProcessBytes = size_t{1} << 20U;

/// A line break would end the header that carries it.
std::string one_line_secret(std::string secret, std::string_view source) {
  if (std::ranges::any_of(secret, [](unsigned char letter) { return letter < ' '; }))
    refuse("{} holds a line break or another control character.", source);
  return secret;
}

std::string secret_variable(const char* name) {
  return one_line_secret(aws_variable(name), name);
}

/// Loopback, or the agent of ECS or EKS.
bool is_local_agent(const std::string& host) {
  return names_this_computer(host) || host == "169.254.170.2" || host == "169.254.170.23" ||
         host == "[fd00:ec2::23]";
}

std::string token_in(const std::string& path, std::string_view source) {
  std::ifstream file(path);
  std::string token;
  if (!std::getline(file, token))
    refuse("{} is {}, which is unreadable or empty.", source, quote(path));
  return one_line_secret(token, source);
}

HttpReply call_patiently(const HttpCall& request) {
  HttpReply reply = call(request);
  for (Retry retry(request.stop); is_passing_fault(reply) && retry.wait();) reply = call(request);
  return reply;
}

/// None unless it has both keys.
std::optional<AwsCredentials> keys_in_json(const std::string& text, const char* token_name,
                                           std::string_view source) {
  const auto document = Json::parse(text, nullptr, false);
  const auto field = [&](const char* name) {
    const bool given = document.contains(name) && document[name].is_string();
    return one_line_secret(given ? document[name].get<std::string>() : "", source);
  };
  const AwsCredentials keys{field("AccessKeyId"), field("SecretAccessKey"), field(token_name)};
  return keys.key_id.empty() || keys.secret.empty() ? std::nullopt : std::optional(keys);
}

std::optional<AwsCredentials> from_variables() {
  const AwsCredentials given{secret_variable("AWS_ACCESS_KEY_ID"),
                             secret_variable("AWS_SECRET_ACCESS_KEY"),
                             secret_variable("AWS_SESSION_TOKEN")};
  if (given.key_id.empty() != given.secret.empty())
    throw InputError("Only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both.");
  return given.key_id.empty() ? std::nullopt : std::optional(given);
}

std::optional<AwsCredentials> from_container(StopRequest stop) {
  constexpr const char* kTokenFile = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
  const std::string relative = aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string full = aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
  if (relative.empty() && full.empty()) return std::nullopt;
  HttpCall request{.url = container_role_url(relative, full),
                   .timeout = std::chrono::seconds(5),
                   .stop = stop,
                   .direct = true};
  const std::string path = aws_variable(kTokenFile);
  const std::string token = path.empty() ? secret_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")
                                         : token_in(path, kTokenFile);
  if (!token.empty()) request.headers.push_back("Authorization: " + token);
  const HttpReply reply = call_patiently(request);
  auto role = keys_in_json(reply.body, "Token", "the container's role");
  if (reply.status == 200 && role) return role;
  throw Error(fmt::format("{} gave no credentials for the container's role: {}.",
                          host_of(request.url),
                          reply.status == 0     ? reply.failure
                          : reply.status == 200 ? "its answer holds no keys"
                                                : fmt::format("HTTP {}", reply.status)));
}

/// Asks STS for the profile's role: with the keys of `source`, or else with its web identity.
AwsCredentials assume_role(const AwsProfile& profile, const std::optional<AwsCredentials>& source,
                           StopRequest stop) {
  const AwsSettings sts = AwsSettings::find("sts");
  const std::string role = setting_of(profile, "role_arn");
  const std::string session = setting_of(profile, "role_session_name");
  std::string form =
      fmt::format("Action=AssumeRole{}&Version=2011-06-15", source ? "" : "WithWebIdentity");
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) form += fmt::format("&{}={}", name, percent_encoded(value));
  };
  add("RoleArn", role);
  add("RoleSessionName", session.empty() ? "mscred" : session);
  add("DurationSeconds", setting_of(profile, "duration_seconds"));
  HttpCall request{
      .method = "POST", .url = sts.endpoint + "/", .stop = stop, .ca_file = sts.ca_file};
  if (sts.endpoint.empty())
    request.url = fmt::format("https://sts.{}.amazonaws.com{}/", sts.region,
                              sts.region.starts_with("cn-") ? ".cn" : "");
  if (source) {
    add("ExternalId", setting_of(profile, "external_id"));
    request.signing = AwsSigning{"sts", sts.region, source->key_id, source->secret};
    if (!source->token.empty()) request.headers.push_back("x-amz-security-token: " + source->token);
  } else {
    add("WebIdentityToken",
        token_in(setting_of(profile, "web_identity_token_file"), "the web identity's token file"));
  }
  request.body = form;
  const HttpReply reply = call_patiently(request);
  pugi::xml_document answer;
  answer.load_buffer(reply.body.data(), reply.body.size());
  const auto field = [&](std::string_view name) {
    return one_line_secret(
        answer.find_node([&](pugi::xml_node node) { return node.name() == name; }).child_value(),
        "STS's answer");
  };
  AwsCredentials keys{field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken")};
  if (reply.status == 200 && !keys.key_id.empty()) return keys;
  refuse("cannot assume the role {}: {}.", printable(role, 500),
         reply.status == 0 ? reply.failure
                           : fmt::format("HTTP {} {}", reply.status, printable(field("Code"))));
}

std::optional<AwsCredentials> own_keys(const AwsProfile& profile, const std::string& name) {
  const std::string source = "the profile " + quote(name);
  const auto key = [&](const char* which) {
    return one_line_secret(setting_of(profile, which), source);
  };
  AwsCredentials keys{key("aws_access_key_id"), key("aws_secret_access_key"),
                      key("aws_session_token")};
  if (keys.key_id.empty() != keys.secret.empty())
    refuse("{} has only one of aws_access_key_id and aws_secret_access_key.", source);
  if (!keys.key_id.empty()) return keys;
  const std::string command = setting_of(profile, "credential_process");
  if (command.empty()) return std::nullopt;
  ChildProcess process({"/bin/sh", "-c", command});
  const std::string printed = process.read(kMostProcessBytes);
  if (printed.size() < kMostProcessBytes && process.succeeds()) {
    if (auto given = keys_in_json(printed, "SessionToken", source)) return given;
  }
  refuse("the credential_process of {} failed, or gave no keys.", source);
}

/// `chain` has the profiles that have this one as their source.
std::optional<AwsCredentials> from_profile(const AwsProfiles& profiles, const std::string& name,
                                           std::vector<std::string> chain, StopRequest stop) {
  const AwsProfile profile = profiles.find(name);
  const auto has = [&](const char* key) { return !setting_of(profile, key).empty(); };
  // A profile may be its own source.
  if (!chain.empty() && has("aws_access_key_id")) return own_keys(profile, name);
  if (has("sso_account_id") || has("sso_role_name") || has("login_session") ||
      (has("role_arn") && has("mfa_serial"))) {
    refuse(
        "the profile {} needs a sign-in, which only AWS's own tools can do. First run: "
        "eval \"$(aws configure export-credentials --format env)\"",
        quote(name));
  }
  if (!has("role_arn")) return own_keys(profile, name);
  if (has("web_identity_token_file")) return assume_role(profile, std::nullopt, stop);
  if (is_listed(chain, name)) refuse("the source_profile of {} leads back to it.", quote(name));
  chain.push_back(name);
  const std::string kind = setting_of(profile, "credential_source");
  std::optional<AwsCredentials> source;
  if (has("source_profile"))
    source = from_profile(profiles, setting_of(profile, "source_profile"), chain, stop);
  if (kind == "EcsContainer") source = from_container(stop);
  if (source) return assume_role(profile, source, stop);
  refuse(
      "the profile {} has a role, but no keys to assume it with. Give it a source_profile that has "
      "some.",
      quote(name));
}

std::optional<AwsCredentials> from_web_identity(StopRequest stop) {
  const std::string file = aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (file.empty()) return std::nullopt;
  return assume_role({{"web_identity_token_file", file},
                      {"role_arn", aws_variable("AWS_ROLE_ARN")},
                      {"role_session_name", aws_variable("AWS_ROLE_SESSION_NAME")}},
                     std::nullopt, stop);
}

}  // namespace

AwsCredentials AwsCredentials::find(StopRequest stop) {
  std::optional<AwsCredentials> found = from_variables();
  if (found) return *found;
  const AwsProfiles profiles;
  const std::string name = AwsProfiles::chosen_name();
  if (!profiles.find(name).contains("role_arn")) found = from_web_identity(stop);
  if (!found) found = from_profile(profiles, name, {}, stop);
  if (!found) found = from_container(stop);
  if (found) return *found;
  throw InputError(
      "S3 needs credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, or "
      "run in a "
      "container that has a role.");
}

std::string container_role_url(const std::string& relative, const std::string& full) {
  if (relative.starts_with('/')) return "http://169.254.170.2" + relative;
  if (!relative.empty())
    throw InputError("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI must start with a slash.");
  const std::string host = host_of(full);
  if (is_local_agent(host) || (!host.empty() && full.starts_with("https://"))) return full;
  throw InputError(
      "AWS_CONTAINER_CREDENTIALS_FULL_URI must be an https URL, or an http one on loopback or at "
      "the agent of ECS or EKS.");
}

}  // namespace mscred
