#pragma once

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "core/option_names.h"
#include "mscred/error.h"

namespace mscred {

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// For what the user should know, though it is no reason to refuse.
template <typename... Args>
void add_note(std::vector<std::string>& notes, fmt::format_string<Args...> note, Args&&... args) {
  notes.push_back(fmt::format(note, std::forward<Args>(args)...));
}

}  // namespace mscred
