#include "objects/model.h"

#include "core/refuse.h"

namespace mscred::objects {

void Settings::validate() const {
  const size_t step = kStrides.back();
  if (size < 2 * step || size > 2048 || size % step != 0)
    refuse("`size` must be a multiple of {} from {} to 2048, and is {}.", step, 2 * step, size);
  if (epochs > 100'000) refuse("`epochs` must be at most 100,000.");
  if (white > UINT16_MAX) refuse("`white` must be at most 65,535.");
  if (batch > 1024) refuse("`batch` must be at most 1,024.");
  if (!(learning_rate > 0) || learning_rate > 1)
    refuse("`learning_rate` must be above 0, and at most 1.");
  if (!(holdout >= 0) || holdout > 0.5) refuse("`holdout` must be from 0 to 0.5.");
}

}  // namespace mscred::objects
