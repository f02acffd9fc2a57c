#include "core/text.h"
#include "data/refuse.h"
#include "runtime/storage/damage.h"
#include "runtime/storage/database.h"
#include "runtime/storage/draft_file.h"

namespace mscred::runtime {

void back_up(const std::filesystem::path& data, const std::filesystem::path& copy) {
  const std::filesystem::path file = data / Database::kFileName;
  if (is_absent(file)) refuse("{} has no database.", printable(data.string()));
  std::error_code unknown;
  for (const char* ending : {"", "-wal", "-shm"}) {
    if (weakly_canonical(absolute(copy), unknown) ==
        weakly_canonical(absolute(file), unknown).concat(ending))
      refuse("{} is part of the database. Name another file.", printable(copy.string()));
  }
  if (FileStates::of(copy).log.bytes > 0)
    refuse("{} is a database in use. Name another file.", printable(copy.string()));
  if (exists(copy, unknown) &&
      !(is_regular_file(copy, unknown) && (is_empty(copy, unknown) || starts_as_database(copy))))
    refuse("{} exists, and is no earlier copy. Name another file.", printable(copy.string()));
  DraftFile draft(copy);
  try {
    check_before_opening(file);
    Sql source(file);
    // It reads one snapshot. SQLite's backup API would start again at every write of the server.
    source.run("VACUUM INTO ?", draft.path());
    Sql written(draft.path());
    check_all_pages(written);
    source.checkpoint_at_close();
  } catch (const SQLite::Exception& error) {
    if (is_damage(error)) refuse_database(file, error);
    refuse("cannot copy {} to {}: {}.", printable(file.string()), printable(copy.string()),
           error.what());
  }
  draft.replace_target();
}

}  // namespace mscred::runtime
