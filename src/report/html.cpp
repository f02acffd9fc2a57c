#include "report/html.h"

#include <fmt/format.h>

#include "core/ascii.h"

namespace mscred {

std::string escaped_html(std::string text) {
  replace_all(text, "&", "&amp;");
  replace_all(text, "<", "&lt;");
  return text;
}

std::string table_html(const TitledTable& table) {
  std::string html =
      fmt::format(R"(<section><h2>{}</h2><div class="scrolls"><table>)", escaped_html(table.title));
  for (size_t row = 0; row < table.rows.size(); ++row) {
    html += "\n<tr>";
    for (size_t i = 0; i < table.rows[row].size(); ++i) {
      const double shade = row > 0 && !table.shades.empty() ? table.shades[row][i] : 0;
      const std::string style =
          shade > 0 ? fmt::format(R"x( style="background: rgb(31 95 168 / {:.2f})")x",
                                  0.05 + 0.45 * shade)
                    : "";
      html += fmt::format("<{0}{1}>{2}</{0}>", row == 0 ? "th" : "td", style,
                          escaped_html(table.rows[row][i]));
    }
  }
  return html + "\n</table></div></section>\n";
}

}  // namespace mscred
