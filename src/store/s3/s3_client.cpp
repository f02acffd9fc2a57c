#include "store/s3/s3_client.h"

#include <fmt/format.h>
#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>
#include <pugixml.hpp>

#include <array>
#include <cerrno>

#include "core/child_process.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/sha256.h"
#include "core/text.h"
#include "store/s3/retry.h"

namespace mscred {
namespace {

constexpr std::uint64_t kMostDownloadGiB = 4;  // the readers' own limit
constexpr std::uint64_t kMostUploadGiB = 5;    // S3's limit for one request
constexpr std::size_t kMostListedKeys = 100'000;
constexpr std::size_t kMostPageBytes = std::size_t{16} << 20U;
constexpr std::chrono::seconds kS3Patience{30};

std::string shown_url(const S3Url& url) {
  return printable(url.text(), 1000);
}

/// The text of one child of the document's root; empty if there is none.
std::string xml_field(const HttpReply& reply, const char* name) {
  pugi::xml_document document;
  document.load_buffer(reply.body.data(), reply.body.size());
  return document.document_element().child_value(name);
}

void require_success(const HttpReply& reply, std::string_view verb, const S3Url& url) {
  if (reply.status / 100 == 2) return;
  std::string reason = reply.status == 0 ? reply.failure : fmt::format("HTTP {}", reply.status);
  // The document's other fields may repeat the session token.
  if (const std::string code = xml_field(reply, "Code"); !code.empty()) {
    std::string said = xml_field(reply, "Message");
    if (said.ends_with('.')) said.pop_back();
    reason = said.empty() ? code : fmt::format("{} ({})", said, code);
  }
  const std::string message =
      fmt::format("cannot {} {}: {}.", verb, shown_url(url), printable(reason, 500));
  if (is_passing_fault(reply)) throw Error(message);
  throw InputError(message);
}

[[noreturn]] void fail_on_copy(const std::filesystem::path& file) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(fmt::format("cannot keep a copy of {} in the temporary folder (TMPDIR): {}.",
                          printable(path_name(file), 1000), reason));
}

OpenFile open_copy(const std::filesystem::path& file, const char* mode) {
  OpenFile opened(std::fopen(file.c_str(), mode), std::fclose);
  if (!opened) fail_on_copy(file);
  return opened;
}

/// So that a browser shows a report, rather than saving it.
std::string content_type_header(const S3Url& object) {
  if (object.key.ends_with(".html")) return "Content-Type: text/html; charset=utf-8";
  if (object.key.ends_with(".csv")) return "Content-Type: text/csv; charset=utf-8";
  return "Content-Type: application/octet-stream";
}

/// A bucket with Object Lock wants this, though the signature covers the same hash.
std::string checksum_header(const std::string& hex_sha256) {
  constexpr int kVariant = sodium_base64_VARIANT_ORIGINAL;
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  sodium_hex2bin(digest.data(), digest.size(), hex_sha256.data(), hex_sha256.size(), nullptr,
                 nullptr, nullptr);
  std::array<char, sodium_base64_ENCODED_LEN(crypto_hash_sha256_BYTES, kVariant)> text{};
  sodium_bin2base64(text.data(), text.size(), digest.data(), digest.size(), kVariant);
  return fmt::format("x-amz-checksum-sha256: {}", text.data());
}

}  // namespace

S3Client::S3Client(StopRequest stop)
    : stop_(stop), settings_(AwsSettings::find("s3")), credentials_(AwsCredentials::find(stop)) {}

bool S3Client::download(const S3Url& object, const std::filesystem::path& file) {
  OpenFile copy(nullptr, std::fclose);
  std::uint64_t received = 0;
  const auto receive = [&](std::string_view piece, std::uint64_t length) {
    received += piece.size();
    if (std::max(received, length) > kMostDownloadGiB << 30U) {
      refuse("{} holds more than the limit of {} GiB. Split it up.", shown_url(object),
             kMostDownloadGiB);
    }
    if (!copy) copy = open_copy(file, "wb");
    if (std::fwrite(piece.data(), 1, piece.size(), copy.get()) != piece.size()) fail_on_copy(file);
  };
  const auto start_over = [&] {
    copy.reset();
    received = 0;
  };
  const HttpReply reply =
      send({.url = object, .call = {.receive = receive}, .before_attempt = start_over});
  if (reply.status == 404 && xml_field(reply, "Code") == "NoSuchKey") return false;
  require_success(reply, "read", object);
  if (!copy) copy = open_copy(file, "wb");
  if (std::fflush(copy.get()) != 0) fail_on_copy(file);
  return true;
}

std::vector<S3Url> S3Client::list(const S3Url& prefix) {
  const std::string query = "list-type=2&prefix=" + percent_encoded(prefix.key);
  Request request{
      .url = {prefix.bucket, ""}, .query = query, .call = {.most_reply_bytes = kMostPageBytes}};
  std::vector<S3Url> objects;
  for (std::string last_token;;) {
    const HttpReply reply = send(request);
    require_success(reply, "list", prefix);
    pugi::xml_document document;
    const bool whole = document.load_buffer(reply.body.data(), reply.body.size());
    const pugi::xml_node page = document.child("ListBucketResult");
    const bool more = page.child("IsTruncated").text().as_bool();
    const std::string token = page.child_value("NextContinuationToken");
    if (!whole || page.empty() || (more && (token.empty() || token == last_token)))
      throw Error(fmt::format("cannot list {}: the answer is no S3 listing.", shown_url(prefix)));
    for (const pugi::xml_node& entry : page.children("Contents")) {
      const std::string key = entry.child_value("Key");
      if (key.starts_with(prefix.key)) objects.push_back({prefix.bucket, key});
    }
    if (objects.size() > kMostListedKeys) {
      refuse("{} holds more than the limit of {}.", shown_url(prefix),
             counted(kMostListedKeys, "object"));
    }
    if (!more) return objects;
    request.query = fmt::format("continuation-token={}&{}", percent_encoded(token), query);
    last_token = token;
  }
}

void S3Client::upload(const std::filesystem::path& file, const S3Url& object) {
  const OpenFile source = open_copy(file, "rb");
  if (std::filesystem::file_size(file) > kMostUploadGiB << 30U) {
    throw Error(fmt::format("cannot write {}: it is over the limit of {} GiB.", shown_url(object),
                            kMostUploadGiB));
  }
  const std::string hash = sha256_of_file(source.get());
  const HttpCall put{.method = "PUT",
                     .headers = {content_type_header(object), checksum_header(hash),
                                 "x-amz-sdk-checksum-algorithm: SHA256"},
                     .body_file = source.get()};
  require_success(send({.url = object, .call = put, .body_hash = hash}), "write", object);
}

void S3Client::probe(const S3Url& object) {
  // Starting an upload in parts takes the same permission as a plain one, and replaces nothing.
  const HttpReply started =
      send({.url = object,
            .query = "uploads=",
            .call = {.method = "POST", .headers = {content_type_header(object)}}});
  if (started.status == 501) return;  // This server has no such uploads.
  require_success(started, "write", object);
  const std::string id = xml_field(started, "UploadId");
  if (id.empty()) {
    throw Error(fmt::format("cannot write {}: the answer is not S3's.", shown_url(object)));
  }
  // If this is refused, what stays is an upload with no parts, which costs nothing.
  send({.url = object, .query = "uploadId=" + percent_encoded(id), .call = {.method = "DELETE"}});
}

bool S3Client::remove(const S3Url& object) {
  return send({.url = object, .call = {.method = "DELETE"}}).status / 100 == 2;
}

HttpReply S3Client::send_once(const Request& request) {
  if (request.before_attempt) request.before_attempt();
  const std::string& region = region_of(request.url.bucket);
  HttpCall signed_call = request.call;
  signed_call.url = request.url.http_url(settings_.endpoint, region);
  if (!request.query.empty()) signed_call.url += "?" + request.query;
  // Debian 12's libcurl signs this hash, but does not add it.
  signed_call.headers.push_back("x-amz-content-sha256: " +
                                (request.body_hash.empty() ? sha256({}) : request.body_hash));
  if (!credentials_.token.empty())
    signed_call.headers.push_back("x-amz-security-token: " + credentials_.token);
  signed_call.signing = AwsSigning{"s3", region, credentials_.key_id, credentials_.secret};
  signed_call.timeout = {};
  signed_call.patience = kS3Patience;
  signed_call.stop = stop_;
  signed_call.ca_file = settings_.ca_file;
  HttpReply reply = http_.call(signed_call);
  if (reply.status == 0) reply.failure += fmt::format(" ({})", host_of(signed_call.url));
  return reply;
}

HttpReply S3Client::send(const Request& request) {
  stop_.throw_if_requested();
  for (Retry retry(stop_);;) {
    HttpReply reply = send_once(request);
    if (reply.status / 100 == 2) return reply;
    const std::string code = xml_field(reply, "Code");
    bool again = is_passing_fault(reply) || code == "RequestTimeout" ||
                 learn_region(request.url.bucket, reply);
    if (code == "ExpiredToken") {
      const std::string expired = credentials_.token;
      credentials_ = AwsCredentials::find(stop_);
      again = credentials_.token != expired;
    }
    if (!again || !retry.wait()) return reply;
  }
}

const std::string& S3Client::region_of(const std::string& bucket) {
  return regions_.try_emplace(bucket, settings_.region).first->second;
}

bool S3Client::learn_region(const std::string& bucket, const HttpReply& reply) {
  const auto header = reply.headers.find("x-amz-bucket-region");
  const std::string region =
      header != reply.headers.end() ? header->second : xml_field(reply, "Region");
  if (!could_name_region(region) || region == region_of(bucket)) return false;
  regions_[bucket] = region;
  return true;
}

}  // namespace mscred
