#include "net/http_client.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <sys/stat.h>

#include <algorithm>
#include <exception>

#include "core/ascii.h"
#include "core/version.h"
#include "net/certificates.h"
#include "net/url.h"

namespace mscred {
namespace {

struct Transfer {
  CURL* curl;
  const HttpCall& request;
  HttpReply reply;
  std::exception_ptr thrown;  ///< It must not pass through libcurl.

  template <class Value>
  void set(CURLoption option, Value value) const {
    curl_easy_setopt(curl, option, value);
  }

  int status() const {
    long code = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  void take(std::string_view piece) {
    if (!request.receive || status() / 100 != 2) {
      reply.body.append(piece.substr(0, request.most_reply_bytes - reply.body.size()));
      return;
    }
    curl_off_t length = 0;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    request.receive(piece, static_cast<std::uint64_t>(std::max<curl_off_t>(length, 0)));
  }
};

std::size_t keep_bytes(const char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    transfer.take({bytes, count});
    return count;
  } catch (...) {
    transfer.thrown = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

int should_abort(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<Transfer*>(context)->request.stop.requested() ? 1 : 0;
}

void set_request_body(const Transfer& transfer) {
  const HttpCall& request = transfer.request;
  if (request.body_file != nullptr) {
    struct stat file{};
    fstat(fileno(request.body_file), &file);
    std::fseek(request.body_file, 0, SEEK_SET);
    transfer.set(CURLOPT_UPLOAD, 1L);
    transfer.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(file.st_size));
    transfer.set(CURLOPT_READDATA, request.body_file);
  } else if (!request.body.empty() || request.method == "POST") {
    transfer.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    transfer.set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  }
}

void set_connection(const Transfer& transfer) {
  const HttpCall& request = transfer.request;
  transfer.set(CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
  if (const auto seconds = static_cast<long>(request.patience.count()); seconds > 0) {
    transfer.set(CURLOPT_CONNECTTIMEOUT, seconds);
    transfer.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    transfer.set(CURLOPT_LOW_SPEED_TIME, seconds);
  }
  if (request.direct) transfer.set(CURLOPT_NOPROXY, "*");
  const std::string authorities = trusted_certificates(request.ca_file);
  for (const auto& [option, text] :
       {std::pair(CURLOPT_CAINFO, &authorities), std::pair(CURLOPT_SSLCERT, &request.cert_file),
        std::pair(CURLOPT_SSLKEY, &request.key_file),
        std::pair(CURLOPT_USERNAME, &request.username),
        std::pair(CURLOPT_PASSWORD, &request.password)}) {
    if (!text->empty()) transfer.set(option, text->c_str());
  }
  if (const auto& aws = request.signing) {
    transfer.set(CURLOPT_AWS_SIGV4, ("aws:amz:" + aws->region + ":" + aws->service).c_str());
    transfer.set(CURLOPT_USERNAME, aws->key_id.c_str());
    transfer.set(CURLOPT_PASSWORD, aws->secret.c_str());
  }
}

}  // namespace

HttpClient::HttpClient() : curl_(curl_easy_init(), curl_easy_cleanup) {}

HttpReply HttpClient::call(const HttpCall& request) {
  if (!curl_) return {.failure = "libcurl did not start"};
  curl_easy_reset(curl_.get());
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) {
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  }
  Transfer transfer{curl_.get(), request};
  transfer.set(CURLOPT_URL, request.url.c_str());
  transfer.set(CURLOPT_PROTOCOLS_STR, "http,https");
  transfer.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  transfer.set(CURLOPT_HTTPHEADER, headers.get());
  transfer.set(CURLOPT_USERAGENT, ("mscred/" + std::string(program_version())).c_str());
  transfer.set(CURLOPT_NOSIGNAL, 1L);
  transfer.set(CURLOPT_WRITEFUNCTION, keep_bytes);
  transfer.set(CURLOPT_WRITEDATA, &transfer);
  transfer.set(CURLOPT_NOPROGRESS, 0L);
  transfer.set(CURLOPT_XFERINFOFUNCTION, should_abort);
  transfer.set(CURLOPT_XFERINFODATA, &transfer);
  set_connection(transfer);
  set_request_body(transfer);
  const CURLcode code = curl_easy_perform(curl_.get());
  // Closing a connection later may call back, when `transfer` is gone.
  transfer.set(CURLOPT_NOPROGRESS, 1L);
  if (transfer.thrown) std::rethrow_exception(transfer.thrown);
  if (code != CURLE_OK) return {.failure = curl_easy_strerror(code)};
  transfer.reply.status = transfer.status();
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header)) != nullptr;) {
    transfer.reply.headers[lower_case(header->name)] = header->value;
  }
  return std::move(transfer.reply);
}

HttpReply call(const HttpCall& request) {
  return HttpClient().call(request);
}

std::string host_of(const std::string& url) {
  const Url parsed(url);
  return is_one_of(parsed.part(CURLUPART_SCHEME), "|http|https|") ? parsed.part(CURLUPART_HOST)
                                                                  : "";
}

bool names_this_computer(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return host.starts_with("127.");
  return host == "localhost" || host == "[::1]";
}

std::string percent_encoded(std::string_view text) {
  if (text.empty()) return "";  // A length of 0 would mean "up to the NUL".
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

}  // namespace mscred
