#include <gmock/gmock.h>

#include "core/sha256.h"
#include "core/text.h"

namespace mscred {
namespace {

TEST(Sha256, GivesTheStandardsExample) {
  EXPECT_EQ(sha256_of(std::string_view("abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Text, ControlCharactersNeverReachATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\u009b°C"), "a\\x1b[2J\\x0a\\x9b°C");
}

TEST(Text, LongTextIsCutBetweenCharacters) {
  EXPECT_EQ(printable("ääää", 4), "ääää");
  EXPECT_EQ(printable("äääää", 4), "äää…");
}

TEST(Text, TheClosestNameMayHaveGainedAWord) {
  const std::vector<std::string> names{"Fan", "Flow rate", "Load"};
  EXPECT_EQ(closest_name("flow", names), "Flow rate");
  EXPECT_EQ(closest_name("Lead", names), "Load");
}

}  // namespace
}  // namespace mscred
