#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "objects/images/drawing.h"
#include "objects/inference/evaluation.h"
#include "objects/inference/tiles.h"

namespace mscred::objects {
namespace {

using ::testing::ElementsAre;

TEST(SuppressOverlaps, KeepsTheMostConfidentOfEachClass) {
  const Object weak{0, {0, 0, 10, 10}, 0.3};
  const Object strong{0, {1, 0, 11, 10}, 0.9};
  const Object other_class{1, weak.box, 0.5};
  const Object beside{0, {6, 0, 16, 10}, 0.4};
  EXPECT_THAT(suppress_overlaps({weak, strong, other_class, beside}, 0.7),
              ElementsAre(strong, other_class, beside));
}

RC_GTEST_PROP(Tiles, CoverTheSceneAndOverlapByAQuarter, ()) {
  const size_t length = *rc::gen::inRange<size_t>(1, 5000);
  const size_t tile = *rc::gen::inRange<size_t>(1, 700);
  const std::vector<size_t> starts = tile_starts(length, tile);
  RC_ASSERT(starts.front() == 0U && starts.back() + std::min(tile, length) == length);
  for (size_t i = 1; i < starts.size(); ++i)
    RC_ASSERT(starts[i] > starts[i - 1] && starts[i] + tile / 4 <= starts[i - 1] + tile);
}

TEST(TileMerger, GivesEveryObjectOnceAndWholeWhereverItLies) {
  const std::array tiles{Box{0, 0, 100, 100}, Box{75, 0, 175, 100}, Box{150, 0, 250, 100}};
  const std::array alone{Box{0, 0, 75, 100}, Box{100, 0, 150, 100}, Box{175, 0, 250, 100}};
  for (const int length : {6, 24, 40, 130}) {
    for (int left = 0; left + length <= 250; ++left) {
      const Box ship = Box{0, 40, static_cast<double>(length), 50}.moved(left, 0);
      TileMerger merger;
      for (size_t i = 0; i < tiles.size(); ++i) {
        const Object seen{0, ship.within(tiles.at(i))};
        merger.add(tiles.at(i), alone.at(i), std::span(&seen, seen.box.area() > 0 ? 1 : 0));
      }
      ASSERT_THAT(merger.objects(), ElementsAre(Object{0, ship})) << length << " at " << left;
    }
  }
}

TEST(Evaluator, CountsASecondBoxOnAnObjectAsFalseAndSkipsAbsentClasses) {
  const std::vector<Object> labelled{{0, {0, 0, 10, 10}}, {0, {50, 0, 60, 10}}};
  const std::vector<Object> found{{0, {0, 0, 10, 10}, 0.9},
                                  {0, {0, 0, 10, 9}, 0.8},
                                  {1, {0, 0, 5, 5}, 0.8},
                                  {0, {50, 0, 60, 6.2}, 0.7}};
  Evaluator evaluator(2);
  evaluator.add(found, labelled);
  const Evaluation result = evaluator.result();
  const double both = (51 + 50 * 2.0 / 3) / 101;
  EXPECT_NEAR(result.map50(), both, 1e-12);
  EXPECT_NEAR(result.map50_95(), 0.3 * both + 0.7 * 51 / 101, 1e-12);
  EXPECT_EQ(result.classes[0].false_boxes, 1);
}

TEST(MergeScales, APartOrAGroupGivesWayToTheMoreConfident) {
  const Object hull{0, {0, 0, 100, 40}, 0.9};
  const Object bow{0, {0, 0, 30, 40}, 0.6};
  const Object crane{1, {40, 0, 50, 10}, 0.5};
  const Object first{0, {200, 0, 210, 10}, 0.8};
  const Object second{0, {204, 0, 214, 10}, 0.3};
  const Object both{0, {200, 0, 214, 10}, 0.7};
  EXPECT_EQ(merge_scales(std::vector{bow, crane, first, second}, std::vector{both, hull}),
            (std::vector{hull, first, crane, second}));
  const Object mast{0, {40, 0, 50, 10}, 0.95};
  EXPECT_EQ(merge_scales(std::vector{mast}, std::vector{hull}), (std::vector{mast, hull}));
  const Object harbour{0, {0, 0, 100, 40}, 0.5};
  EXPECT_EQ(merge_scales(std::vector{mast}, std::vector{harbour}), std::vector{mast});
}

TEST(Image, OfAnEvenSlopeKeepsItWhenHalved) {
  Image image{2, 40};
  for (size_t y = 0; y < image.height; ++y) std::fill(image.row(y), image.row(y + 1), 4 * y);
  const Image half = ImageReader(image).read_scaled(20);
  for (size_t y = 1; y + 1 < half.height; ++y) EXPECT_EQ(*half.row(y), 8 * y + 2);
}

RC_GTEST_PROP(Image, OfOneShadeKeepsItAtAnyScale, ()) {
  Image image{*rc::gen::inRange<size_t>(1, 60), *rc::gen::inRange<size_t>(1, 60)};
  const auto shade = *rc::gen::arbitrary<std::uint8_t>();
  std::ranges::fill(image.pixels, shade);
  const size_t side = *rc::gen::inRange<size_t>(1, 70);
  const Image scaled = ImageReader(image).read_scaled(side);
  RC_ASSERT(std::max(scaled.width, scaled.height) == side);
  RC_ASSERT(scaled.pixels == std::vector(scaled.pixels.size(), shade));
}

TEST(Drawing, TakesBoxesAtTheEdgeOfATinyImage) {
  ImageReader image(Image{3, 2});
  const std::vector<Object> found{{0, {0, 0, 3, 2}}, {1, {2.5, 1.5, 3, 2}}};
  std::string png;
  draw_boxes(image, found, std::vector<std::string>{std::string(99, '@'), "\xE8\x88\xB9"},
             [&](std::string_view bytes) { png += bytes; });
  EXPECT_THAT(png, ::testing::HasSubstr("IEND"));
}

}  // namespace
}  // namespace mscred::objects
