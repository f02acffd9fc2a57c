#include "store/s3/aws_settings.h"

#include <algorithm>

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "net/http_client.h"

namespace mscred {

AwsSettings AwsSettings::find(const std::string& service) {
  const AwsProfiles profiles;
  const std::string name = AwsProfiles::chosen_name();
  // A container may get its host's AWS_PROFILE with keys in variables, but not the files.
  const AwsProfile profile = profiles.has(name) ? profiles.find(name) : AwsProfile();
  const auto or_else = [&](const std::string& given, const std::string& key) {
    return given.empty() ? setting_of(profile, key) : given;
  };
  const char* const variable = service == "s3" ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL_STS";
  AwsSettings settings{
      .region = or_else(aws_variable("AWS_REGION", "AWS_DEFAULT_REGION"), "region"),
      .endpoint =
          or_else(or_else(aws_variable(variable, "AWS_ENDPOINT_URL"), service + ".endpoint_url"),
                  "endpoint_url"),
      .ca_file = or_else(aws_variable("AWS_CA_BUNDLE"), "ca_bundle")};
  if (settings.region.empty()) settings.region = "us-east-1";
  if (!could_name_region(settings.region))
    refuse("{} is no region. Set AWS_REGION to one such as eu-west-1.", quote(settings.region));
  std::string& endpoint = settings.endpoint;
  if (lower_case(or_else(aws_variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"),
                         "ignore_configured_endpoint_urls")) == "true")
    endpoint.clear();
  if (endpoint.empty()) return settings;
  if (host_of(endpoint).empty() || endpoint.find_first_of("?#@") != std::string::npos) {
    refuse(
        "{}, AWS_ENDPOINT_URL or the profile's endpoint_url must be a plain URL, such as "
        "https://store.example:9000.",
        variable);
  }
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return settings;
}

bool could_name_region(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  });
}

}  // namespace mscred
