#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "net/http_client.h"
#include "store/s3/aws_credentials.h"
#include "store/s3/aws_settings.h"
#include "store/s3/s3_url.h"

namespace mscred {

/// Copies whole objects to and from files, as the environment says. What the server refuses is an
/// `InputError`; a fault that outlasts the retries is an `Error`.
class S3Client {
 public:
  explicit S3Client(StopRequest stop = {});

  /// False, with no file made, if the bucket has no such key.
  bool download(const S3Url& object, const std::filesystem::path& file);
  std::vector<S3Url> list(const S3Url& prefix);
  void upload(const std::filesystem::path& file, const S3Url& object);
  /// Fails now if `upload` would be refused. It changes no object.
  void probe(const S3Url& object);
  /// Whether it worked.
  bool remove(const S3Url& object);

 private:
  struct Request {
    S3Url url;
    std::string query;  ///< canonical
    HttpCall call;
    std::string body_hash;                 ///< empty for no body
    std::function<void()> before_attempt;  ///< optional
  };

  HttpReply send_once(const Request& request);
  HttpReply send(const Request& request);
  const std::string& region_of(const std::string& bucket);
  bool learn_region(const std::string& bucket, const HttpReply& reply);

  StopRequest stop_;
  AwsSettings settings_;
  AwsCredentials credentials_;
  std::map<std::string, std::string> regions_;  ///< by bucket
  HttpClient http_;
};

}  // namespace mscred
