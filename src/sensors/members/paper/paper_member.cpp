#include "sensors/members/paper/paper_member.h"

#include <fmt/format.h>

#include "core/text.h"
#include "sensors/model.h"

namespace mscred {

MemberKind PaperMember::kind() {
  const auto as_published = [](Settings& settings) {
    settings.set("width", {32}).set("windows", {10, 30, 60}).set("gap", {10});
    settings.set("epochs", {30}).set("patience", {5}).set("batch", {128});
    settings.set("learning_rate", {2e-4}).min_length = 1;
  };
  return {.name = "paper",
          .make = make_member<PaperMember>,
          .change_defaults = as_published,
          .preset_of = "mscred"};
}

PaperMember::PaperMember(const Settings& settings) : MscredMember(settings) {
  count_above = 0.005;
  plan_.one_cycle = false;
  plan_.max_gradient_norm = 0;
  sampling_.run_length = 16;
  sampling_.random_batches = 0;
  scale_quantile_ = 1;
}

Conventions PaperMember::conventions() const {
  Conventions own = MscredMember::conventions();
  own.takes_rows_as_they_are = true;
  own.stride = shape(1).gap;
  return own;
}

float PaperMember::own_score(std::span<const float> parts, RowBlame& blame) const {
  float count = 0;
  for (size_t signal = 0; signal < parts.size(); ++signal) {
    blame.whole[signal] = blame.fresh[signal] = parts[signal];
    count += parts[signal];
  }
  return count;
}

MscredMember::Cells PaperMember::usual_cells(const Training& /*training*/,
                                             const Group& group) const {
  const size_t count = shape(group.size()).frames(1).size();
  return {std::vector<float>(count, 0), std::vector<float>(count, 1)};
}

std::string PaperMember::warning(const Model& model) const {
  const size_t most = model.signals.size() * model.signals.size();
  if (model.threshold() < static_cast<double>(most)) return {};
  return fmt::format(
      "this model can never alarm: its threshold is {:.4g}, and a score counts at most {}. Train "
      "for more `epochs`, or drop `preset` paper.",
      model.threshold(), counted(most, "cell"));
}

}  // namespace mscred
