#pragma once

#include <string>
#include <vector>

namespace mscred {

/// A table for the terminal and for the page alike.
struct TitledTable {
  std::string title;
  std::vector<std::vector<std::string>> rows;  ///< the first holds the headings
  std::vector<std::vector<double>> shades;     ///< from 0 to 1, for each cell; or none
};

/// For an element's text, and not for an attribute.
std::string escaped_html(std::string text);
std::string table_html(const TitledTable& table);

}  // namespace mscred
