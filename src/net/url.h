#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>

namespace mscred {

/// Of any scheme. One that is malformed has no parts.
class Url {
 public:
  explicit Url(const std::string& text)
      : is_sound_(text.find('\0') == std::string::npos &&
                  curl_url_set(parsed_.get(), CURLUPART_URL, text.c_str(),
                               CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK) {}

  std::string part(CURLUPart which, unsigned flags = 0) const {
    char* text = nullptr;
    if (!is_sound_ || curl_url_get(parsed_.get(), which, &text, flags) != CURLUE_OK) return "";
    return std::unique_ptr<char, void (*)(void*)>(text, curl_free).get();
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> parsed_{curl_url(), curl_url_cleanup};
  bool is_sound_;
};

}  // namespace mscred
