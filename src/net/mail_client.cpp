#include "net/mail_client.h"

#include <fmt/ranges.h>

#include <curl/curl.h>
#include <fmt/chrono.h>

#include "core/ascii.h"
#include "core/text.h"
#include "net/certificates.h"

namespace mscred {
namespace {

constexpr size_t kLongestMailLine = 76;
constexpr size_t kLongestSubject = 200;
constexpr long kMailSeconds = 30;

std::string escaped_byte(char byte) {
  return fmt::format("={:02X}", static_cast<unsigned char>(byte));
}

bool is_printable_ascii(char c) {
  return c >= ' ' && c <= '~';
}

/// What a reader would decode, or could not, goes into the encoded words of RFC 2047.
std::string subject_line(const std::string& text) {
  constexpr size_t kLongestWord = 40;
  std::string subject = printable(text, kLongestSubject);
  if (std::ranges::all_of(subject, is_printable_ascii) && subject.find("=?") == kNowhere)
    return subject;
  std::vector<std::string> words(1);
  for (const char c : subject) {
    const bool starts_character = (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
    if (starts_character && words.back().size() > kLongestWord) words.emplace_back();
    words.back() += is_letter(c) || is_digit(c) ? std::string(1, c) : escaped_byte(c);
  }
  return fmt::format("=?UTF-8?Q?{}?=", fmt::join(words, "?=\r\n =?UTF-8?Q?"));
}

std::string quoted_printable(const std::string& text) {
  std::string encoded;
  size_t column = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\n') {
      encoded += "\r\n";
      column = 0;
      continue;
    }
    const bool is_plain = is_printable_ascii(c) && c != '=' && (c != ' ' || text[at + 1] != '\n');
    const std::string piece = is_plain ? std::string(1, c) : escaped_byte(c);
    if (column + piece.size() >= kLongestMailLine) {
      encoded += "=\r\n";
      column = 0;
    }
    encoded += piece;
    column += piece.size();
  }
  return encoded;
}

size_t give_bytes(char* room, size_t /*one*/, size_t most, void* context) {
  auto& rest = *static_cast<std::string_view*>(context);
  const size_t count = rest.copy(room, most);
  rest.remove_prefix(count);
  return count;
}

int should_give_up(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<StopRequest*>(stop)->requested() ? 1 : 0;
}

}  // namespace

bool is_mail_address(std::string_view text) {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("@.-_+'=%").find(c) != kNowhere;
  };
  return std::ranges::count(text, '@') == 1 && !text.starts_with('@') && !text.ends_with('@') &&
         std::ranges::all_of(text, is_allowed);
}

std::string Mail::text(std::int64_t seconds) const {
  return fmt::format(
      "Date: {:%a, %d %b %Y %H:%M:%S} +0000\r\nFrom: {}\r\nTo: {}\r\nSubject: {}\r\n"
      "Message-ID: <{}{}>\r\nAuto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n"
      "Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n"
      "\r\n{}",
      fmt::gmtime(static_cast<std::time_t>(seconds)), from, fmt::join(to, ",\r\n "),
      subject_line(subject), id, from.substr(from.find('@')), quoted_printable(body + '\n'));
}

MailReply send_mail(const Endpoint& server, bool start_tls, const Mail& mail,
                    const std::string& recipient, StopRequest stop) {
  const std::string message = mail.text(std::time(nullptr));
  std::string_view rest = message;
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> recipients(
      curl_slist_append(nullptr, recipient.c_str()), curl_slist_free_all);
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  if (!curl) return {"libcurl did not start"};
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  const auto set_if_given = [&](CURLoption option, const std::string& text) {
    if (!text.empty()) set(option, text.c_str());
  };
  set(CURLOPT_URL, server.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "smtp,smtps");
  set(CURLOPT_USE_SSL, static_cast<long>(start_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
  set_if_given(CURLOPT_USERNAME, server.username);
  set_if_given(CURLOPT_PASSWORD, server.password);
  set_if_given(CURLOPT_CAINFO, trusted_certificates(server.ca_file));
  set(CURLOPT_MAIL_FROM, mail.from.c_str());
  set(CURLOPT_MAIL_RCPT, recipients.get());
  set(CURLOPT_UPLOAD, 1L);
  set(CURLOPT_READFUNCTION, give_bytes);
  set(CURLOPT_READDATA, &rest);
  set(CURLOPT_TIMEOUT, kMailSeconds);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, should_give_up);
  set(CURLOPT_XFERINFODATA, &stop);
  const CURLcode code = curl_easy_perform(curl.get());
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (code == CURLE_OK) return {};
  if (code == CURLE_USE_SSL_FAILED) return {"the server does not offer STARTTLS"};
  return {status >= 400 ? fmt::format("the server answered {}{}", status,
                                      code == CURLE_LOGIN_DENIED ? " to the password" : "")
                        : curl_easy_strerror(code),
          static_cast<int>(status)};
}

}  // namespace mscred
