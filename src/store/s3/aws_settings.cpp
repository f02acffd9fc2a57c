#include "store/s3/aws_settings.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/refuse.h"
#include "core/text.h"
#include "net/http_client.h"
#include "store/s3/retry.h"

namespace mscred {
namespace {

/// The first of the two that is set and not empty.
std::string aws_variable(const char* name, const char* fallback = "") {
  for (const char* candidate : {name, fallback}) {
    const char* value = std::getenv(candidate);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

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

std::string role_authorization() {
  constexpr const char* kName = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
  const std::string path = aws_variable(kName);
  if (path.empty()) return secret_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
  std::ifstream file(path);
  std::string token;
  if (!std::getline(file, token))
    refuse("{} is {}, which is unreadable or empty.", kName, quote(path));
  return one_line_secret(token, kName);
}

AwsCredentials ask_for_role(const std::string& url, StopRequest stop) {
  HttpCall request{.url = url, .timeout = std::chrono::seconds(5), .stop = stop, .direct = true};
  if (const std::string token = role_authorization(); !token.empty())
    request.headers.push_back("Authorization: " + token);
  HttpReply reply = call(request);
  for (Retry retry(stop); is_passing_fault(reply) && retry.wait();) reply = call(request);
  const auto document = nlohmann::json::parse(reply.body, nullptr, false);
  const auto field = [&](const char* name) {
    const bool given = document.contains(name) && document[name].is_string();
    return one_line_secret(given ? document[name].get<std::string>() : "", "the container's role");
  };
  AwsCredentials role{field("AccessKeyId"), field("SecretAccessKey"), field("Token")};
  if (reply.status == 200 && !role.key_id.empty() && !role.secret.empty()) return role;
  throw Error(fmt::format("{} gave no credentials for the container's role: {}.", host_of(url),
                          reply.status == 0     ? reply.failure
                          : reply.status == 200 ? "its answer holds no keys"
                                                : fmt::format("HTTP {}", reply.status)));
}

}  // namespace

AwsSettings AwsSettings::from_environment() {
  AwsSettings settings{.region = aws_variable("AWS_REGION", "AWS_DEFAULT_REGION"),
                       .endpoint = aws_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
                       .ca_file = aws_variable("AWS_CA_BUNDLE")};
  if (settings.region.empty()) settings.region = "us-east-1";
  if (!could_name_region(settings.region))
    refuse("{} is no region. Set AWS_REGION to one such as eu-west-1.", quote(settings.region));
  std::string& endpoint = settings.endpoint;
  if (endpoint.empty()) return settings;
  if (host_of(endpoint).empty() || endpoint.find_first_of("?#@") != std::string::npos) {
    throw InputError(
        "AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL must be a plain URL, such as "
        "https://store.example:9000.");
  }
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return settings;
}

AwsCredentials AwsCredentials::find(StopRequest stop) {
  AwsCredentials given{secret_variable("AWS_ACCESS_KEY_ID"),
                       secret_variable("AWS_SECRET_ACCESS_KEY"),
                       secret_variable("AWS_SESSION_TOKEN")};
  if (given.key_id.empty() != given.secret.empty())
    throw InputError("Only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both.");
  if (!given.key_id.empty()) return given;
  const std::string relative = aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string full = aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
  if (relative.empty() && full.empty()) {
    throw InputError(
        "S3 needs credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run in a "
        "container that has a role.");
  }
  return ask_for_role(container_role_url(relative, full), stop);
}

bool could_name_region(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  });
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
