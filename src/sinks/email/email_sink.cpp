#include "sinks/email/email_sink.h"

#include <fmt/format.h>

#include "core/sha256.h"
#include "core/text.h"
#include "net/mail_client.h"
#include "sinks/alert_text.h"

namespace mscred::sinks {
namespace {

// Long enough for greylisting. The rule's later alerts wait meanwhile.
constexpr std::int64_t kLongestWaitForOne = 900;
constexpr size_t kMostRemembered = 10'000;

struct Mailbox {
  Endpoint server;
  bool start_tls = true;
  std::string from;
  std::vector<std::string> to;
};

std::vector<std::string> mail_addresses(const Fields& destination, const char* name) {
  std::vector<std::string> addresses = destination.texts(name);
  if (addresses.empty())
    throw FieldError(name, fmt::format("a mail needs an address as {}.", quote(name)));
  for (const std::string& address : addresses) {
    if (is_mail_address(address)) continue;
    throw FieldError(name, fmt::format("{} takes plain addresses such as ops@example.com, not {}.",
                                       quote(name), quote(address)));
  }
  return addresses;
}

Mailbox read_mailbox(const Fields& destination) {
  destination.allow_only({"url", "from", "to", "username", "password", "ca_file", "starttls"});
  Mailbox mailbox{.server = Endpoint::read(destination, {"smtp", "smtps"}),
                  .to = mail_addresses(destination, "to")};
  if (destination.has("from")) destination.text("from");
  mailbox.from = destination.has("from") ? mail_addresses(destination, "from")[0] : mailbox.to[0];
  const Endpoint& server = mailbox.server;
  if (destination.has("starttls")) {
    mailbox.start_tls = destination.flag("starttls");
  } else if ((names_this_computer(server.host) || server.host == "::1") &&
             server.username.empty() && server.ca_file.empty()) {
    mailbox.start_tls = false;
  }
  return mailbox;
}

std::string mail_subject(const Alert& alert) {
  const Json& incident = alert.subject;
  if (incident.is_null()) return "[mscred] A test";
  const auto field = [&](const char* name) { return incident.at(name).get<std::string>(); };
  const Json& causes = incident.at("causes");
  return fmt::format("[mscred] {}: {} - incident {} {} ({})", printable(field("stream"), 60),
                     causes.empty() ? field("kind") : printable(causes[0].get<std::string>(), 80),
                     incident.at("id").dump(),
                     alert.event == "reminder" ? "still open" : alert.event, field("severity"));
}

}  // namespace

Outcome EmailSink::send(const Alert& alert, const Fields& destination, StopRequest stop) const {
  const Mailbox mailbox = read_mailbox(destination);
  const std::string blame = blame_lines(alert);
  Mail mail{.from = mailbox.from,
            .to = mailbox.to,
            .subject = mail_subject(alert),
            .body = fmt::format("{}\n\n{}{}{}", alert.text, blame, blame.empty() ? "" : "\n\n",
                                alert.link)};
  mail.id = fmt::format("mscred.{}.{}", alert.id, sha256_of(mail.body).substr(0, 16));
  // Each by itself: one who has left must neither cost the others their alert, nor go unnoticed.
  Outcome outcome;
  bool reached_any = false;
  bool may_pass = false;
  for (size_t i = 0; i < mail.to.size(); ++i) {
    const std::string key = mail.id + ' ' + mail.to[i];
    const MailReply reply =
        has_sent(key) ? MailReply()
                      : send_mail(mailbox.server, mailbox.start_tls, mail, mail.to[i], stop);
    if (reply.failure.empty()) {
      note_sent(key);
      reached_any = true;
      continue;
    }
    if (reply.status < 400) return {Outcome::try_again, reply.failure};
    may_pass = may_pass || reply.status < 500;
    const std::string reason = mail.to.size() == 1
                                   ? reply.failure
                                   : fmt::format("{} for recipient {}", reply.failure, i + 1);
    // These two refuse a message, and not its sender or recipient.
    outcome = reply.status == 552 || reply.status == 554 ? refusal_of(alert, reason)
                                                         : Outcome{Outcome::try_again, reason};
  }
  if (outcome.state == Outcome::try_again && reached_any &&
      (!may_pass || alert.age_seconds > kLongestWaitForOne))
    outcome.state = Outcome::refused;
  return outcome;
}

bool EmailSink::has_sent(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  return is_listed(sent_, key);
}

void EmailSink::note_sent(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  if (!is_listed(sent_, key)) sent_.push_back(key);
  if (sent_.size() > kMostRemembered) sent_.pop_front();
}

void EmailSink::check(const Fields& destination) const {
  read_mailbox(destination);
}

}  // namespace mscred::sinks
