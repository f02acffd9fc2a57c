#include "core/scratch_folder.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/text.h"
#include "mscred/error.h"

namespace mscred {

ScratchFolder::ScratchFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string pattern = parent / "mscred-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error("cannot make a temporary folder in " + printable(parent.string()) + ": " +
                std::generic_category().message(errno) + ". Name another place with TMPDIR.");
  }
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) remove_all(path_, ignored);
}

}  // namespace mscred
