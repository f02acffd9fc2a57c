#include "core/scratch_folder.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "mscred/error.h"

namespace mscred {

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "mscred-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error("cannot make a temporary folder: " + std::generic_category().message(errno) +
                ". Name another place with TMPDIR.");
  }
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!kept_) remove_all(path_, ignored);
}

}  // namespace mscred
