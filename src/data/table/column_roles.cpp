#include "data/table/column_roles.h"

#include <algorithm>
#include <array>

#include "data/table/cell.h"

namespace mscred {
namespace {

std::string squeezed(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
  return letters;
}

}  // namespace

bool names_series(std::string_view name) {
  std::string word = squeezed(name);
  for (const std::string_view ending : {"name", "id"}) {
    if (word != ending && word.ends_with(ending)) word.resize(word.size() - ending.size());
  }
  return is_one_of(word,
                   "|tag|series|name|sensor|signal|metric|variable|parameter|channel|register|"
                   "field|entity|point|key|measure|measurement|");
}

bool names_value(std::string_view name) {
  return is_one_of(squeezed(name), "|value|values|val|reading|wert|messwert|valeur|valor|column2|");
}

bool names_unit(std::string_view name) {
  return is_one_of(squeezed(name), "|unit|units|uom|engunits|einheit|eenheid|unitofmeasurement|");
}

bool names_remark(std::string_view name) {
  const std::string word = squeezed(name);
  constexpr std::array<std::string_view, 8> kEndings{"status",  "quality", "state",  "flag",
                                                     "comment", "note",    "remark", "annotation"};
  return std::ranges::any_of(kEndings, [&](auto ending) { return word.ends_with(ending); });
}

bool names_id(std::string_view name) {
  if (is_one_of(squeezed(name),
                "|id|index|idx|row|rowid|rownumber|record|recordno|recordnumber|recnbr|seq|"
                "sequence|serial|serialno|serialnumber|table|")) {
    return true;
  }
  if (name.size() < 4 || !is_one_of(name.substr(name.size() - 2), "|id|")) return false;
  const char before = name[name.size() - 3];
  return before == ' ' || before == '_' ||
         (before >= 'a' && before <= 'z' && name[name.size() - 2] == 'I');
}

bool names_label(std::string_view name) {
  return is_one_of(squeezed(name),
                   "|anomaly|anomalies|isanomaly|anomalous|label|labels|changepoint|attack|fault|"
                   "faulty|failure|outlier|isoutlier|class|target|");
}

}  // namespace mscred
