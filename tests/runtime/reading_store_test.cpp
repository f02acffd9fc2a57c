#include "runtime/storage/reading_store.h"

#include <gmock/gmock.h>

#include "core/scratch_folder.h"
#include "runtime/storage/database.h"
#include "runtime/storage/stream_store.h"

namespace mscred::runtime {
namespace {

TEST(Chunks, RowsThatComeSinglyEndInFullChunksAndComeBackWhole) {
  constexpr size_t kRows = 1500;
  for (const size_t signals : {size_t{1}, size_t{30}}) {
    std::vector<Sample> sent(kRows);
    const ScratchFolder folder;
    Database(folder.path()).write([&](Sql& sql) {
      Chunks chunks(sql, stream_id(sql, "pump"));
      for (size_t row = 0; row < kRows; ++row) {
        sent[row].time = static_cast<std::int64_t>(row) * kTicksPerUnit;
        for (size_t signal = 0; signal < signals; ++signal)
          sent[row].readings.push_back({signal, static_cast<double>(row * signal) / 7});
        chunks.add(std::span(sent).subspan(row, 1));
      }
      const std::vector<Sample> stored = chunks.load({});
      EXPECT_TRUE(std::ranges::equal(stored, sent, {}, &Sample::time, &Sample::time));
      EXPECT_TRUE(std::ranges::equal(stored, sent, {}, &Sample::readings, &Sample::readings));
      const std::vector<ChunkSize> sizes = chunks.sizes();
      EXPECT_LT(sizes.size(), 46);
      EXPECT_GT(std::min(sizes[0].samples, sizes[1].samples), 270);
    });
  }
}

}  // namespace
}  // namespace mscred::runtime
