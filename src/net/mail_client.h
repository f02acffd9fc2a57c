#pragma once

#include "net/endpoint.h"

namespace mscred {

/// Plain text. The addresses must be as `is_mail_address` wants them; the rest may be any text.
struct Mail {
  std::string from;
  std::vector<std::string> to;
  std::string subject;
  std::string body;
  std::string id;  ///< letters, digits and dots, which tell a repeat from a new message

  /// With its headers, in ASCII.
  std::string text(std::int64_t seconds) const;
};

/// Whether it is a plain name@host.
bool is_mail_address(std::string_view text);

struct MailReply {
  std::string failure;  ///< empty if the mail was taken
  int status = 0;       ///< the server's last; 0 if it gave none
};

/// To one of its recipients. With `start_tls`, a connection that begins in the clear must not stay
/// so.
MailReply send_mail(const Endpoint& server, bool start_tls, const Mail& mail,
                    const std::string& recipient, StopRequest stop);

}  // namespace mscred
