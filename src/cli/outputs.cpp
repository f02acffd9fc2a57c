#include "cli/outputs.h"

#include <algorithm>

#include "core/atomic_file.h"
#include "core/path_name.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/input_files.h"

namespace mscred::cli {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code ignored;  // Opening the file reports it.
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

}  // namespace

void check_outputs(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
  std::vector<fs::path> taken = list_files(inputs).files;
  for (const fs::path& output : outputs) {
    if (output.empty()) continue;
    AtomicFile::probe(output);
    if (fs::is_other(output)) continue;
    if (std::ranges::find(taken, resolved(output), resolved) != taken.end()) {
      refuse("{} is named twice, and would be overwritten. Choose another output.",
             printable(path_name(output)));
    }
    taken.push_back(output);
  }
}

}  // namespace mscred::cli
