#pragma once

#include <string>

namespace mscred {

/// `given` unless it is empty; else SSL_CERT_FILE, or the system's file of authorities. Libraries
/// that travel with the program know only where the system that built them keeps it. Empty if there
/// is none.
std::string trusted_certificates(const std::string& given);

}  // namespace mscred
