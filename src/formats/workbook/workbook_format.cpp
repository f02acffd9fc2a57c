#include "formats/workbook/workbook_format.h"

#include <pugixml.hpp>

#include <algorithm>
#include <optional>

#include "core/ascii.h"
#include "core/refuse.h"
#include "core/text.h"
#include "formats/unpack.h"
#include "formats/workbook/number_formats.h"

namespace mscred {
namespace {

using pugi::xml_node;

constexpr const char* kWorkbookPart = "xl/workbook.xml";
constexpr size_t kMostSheetColumns = 16'384;  // Excel's own limit

/// Some writers put a namespace's prefix before every name.
bool has_tag(const char* name, std::string_view tag) {
  const std::string_view whole = name;
  return whole.substr(whole.find(':') + 1) == tag;
}

xml_node child_of(xml_node parent, std::string_view tag) {
  return parent.find_child([tag](xml_node node) { return has_tag(node.name(), tag); });
}

/// Of a string that may be in runs of several fonts, without its reading aids.
std::string rich_text(xml_node string) {
  std::string text = child_of(string, "t").child_value();
  for (const xml_node run : string) {
    if (has_tag(run.name(), "r")) text += child_of(run, "t").child_value();
  }
  replace_all(text, "_x000D_", "");
  return text;
}

class Workbook {
 public:
  struct Tab {
    std::string name;
    std::string part;
    bool hidden = false;
  };

  /// `file` must outlive it.
  Workbook(const RawFile& file, size_t most_bytes) : file_(file), limit_(file, most_bytes) {
    std::map<std::string, std::string> parts;
    for (const xml_node link : open("xl/_rels/workbook.xml.rels")) {
      const std::string target = link.attribute("Target").value();
      const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      const std::string_view type = link.attribute("Type").value();
      if (type.ends_with("/worksheet")) parts[link.attribute("Id").value()] = part;
      if (type.ends_with("/sharedStrings")) strings_part_ = part;
      if (type.ends_with("/styles")) styles_part_ = part;
    }
    const xml_node book = open(kWorkbookPart);
    from_1904_ = child_of(book, "workbookPr").attribute("date1904").as_bool();
    for (const xml_node sheet : child_of(book, "sheets")) {
      const auto id = sheet.find_attribute([](auto each) { return has_tag(each.name(), "id"); });
      const auto part = parts.extract(id.value());
      if (part.empty()) continue;
      const bool hidden =
          std::string_view(sheet.attribute("state").as_string("visible")) != "visible";
      tabs_.push_back({sheet.attribute("name").value(), part.mapped(), hidden});
    }
    // Each is found by a search of the archive.
    constexpr size_t kMostSheets = 1000;
    if (tabs_.size() > kMostSheets)
      refuse("{} has more than the limit of {}.", file.name, counted(kMostSheets, "sheet"));
    if (!styles_part_.empty()) read_styles(open(styles_part_));
    if (strings_part_.empty()) return;
    for (const xml_node string : open(strings_part_)) strings_.push_back(rich_text(string));
  }

  const std::vector<Tab>& tabs() const { return tabs_; }

  Document read(const Tab& tab) {
    name_ =
        tabs_.size() == 1 ? file_.name : fmt::format("{}, sheet {}", file_.name, quote(tab.name));
    const xml_node data = child_of(open(tab.part), "sheetData");
    cells_ = std::make_shared<Cells>(name_, xml_.size());
    kept_.assign(strings_.size(), std::nullopt);
    const size_t margin = empty_columns(data);
    line_ = 0;
    for (const xml_node row : data) {
      const size_t line = row.attribute("r").as_ullong(line_ + 1);
      if (line <= line_) refuse("{} is damaged: row {} follows row {}.", name_, line, line_);
      line_ = line;
      std::vector<Field> fields;
      for_each_cell(row, [&](size_t column, xml_node cell) {
        const Field field = field_of(cell);
        if (field.empty()) return;
        fields.resize(std::max(fields.size(), column - margin + 1));
        fields[column - margin] = field;
      });
      if (!fields.empty()) cells_->add_row(line, std::move(fields));
    }
    return {.name = name_, .cells = std::move(cells_), .counts_rows = true, .format = "a workbook"};
  }

 private:
  /// The part's root, which lasts until another is opened.
  xml_node open(const std::string& part) {
    auto found = unzip(file_, [&](const std::string& name) { return name == part; }, limit_);
    if (found.empty()) refuse("{} is a damaged workbook: it has no {}.", file_.name, quote(part));
    xml_ = std::move(found.begin()->second);
    const auto parsed = document_.load_buffer_inplace(
        xml_.data(), xml_.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (!parsed)
      refuse("{} is a damaged workbook, in {}: {}.", file_.name, quote(part), parsed.description());
    return document_.document_element();
  }

  void read_styles(xml_node styles) {
    std::map<unsigned, Shown> own;
    for (const xml_node format : child_of(styles, "numFmts")) {
      own[format.attribute("numFmtId").as_uint()] =
          shown_by_code(format.attribute("formatCode").value());
    }
    for (const xml_node style : child_of(styles, "cellXfs")) {
      const unsigned id = style.attribute("numFmtId").as_uint();
      styles_.push_back(own.contains(id) ? own[id] : shown_by_id(id));
    }
  }

  /// Calls visit(column, cell) for those with contents. A cell with no address follows the last.
  template <class Visit>
  void for_each_cell(xml_node row, const Visit& visit) const {
    size_t column = 0;
    for (const xml_node cell : row) {
      std::string_view address = cell.attribute("r").value();
      const std::string letters = lower_case(take_while(address, is_letter).substr(0, 4));
      column = letters.empty() ? column + 1 : 0;
      for (const char letter : letters)
        column = 26 * column + static_cast<size_t>(letter - 'a') + 1;
      if (column > kMostSheetColumns) refuse("{} is damaged: a cell is beyond column XFD.", name_);
      if (!cell.first_child().empty()) visit(column - 1, cell);
    }
  }

  /// Those to the left of all contents.
  size_t empty_columns(xml_node data) const {
    size_t first = kMostSheetColumns;
    for (xml_node row = data.first_child(); !row.empty() && first > 0; row = row.next_sibling())
      for_each_cell(row,
                    [&](size_t column, xml_node /*cell*/) { first = std::min(first, column); });
    return first;
  }

  /// A formula gives the value that was saved with it.
  Field field_of(xml_node cell) {
    const std::string_view type = cell.attribute("t").as_string("n");
    if (type == "inlineStr") return cells_->keep(rich_text(child_of(cell, "is")));
    const std::string_view value = child_of(cell, "v").child_value();
    if (value.empty()) return {};
    if (type == "b") return Field(value == "0" || value == "false" ? "false" : "true");
    if (type == "e") return Field("#N/A");
    if (type == "s") {
      const size_t index = number_in<size_t>(value).value_or(kept_.size());
      if (index >= kept_.size())
        refuse("{} is damaged: row {} has text that the workbook lacks.", name_, line_);
      // Sharing is a way of packing, too.
      limit_.add(strings_[index].size());
      std::optional<Field>& kept = kept_[index];
      if (!kept) kept = cells_->keep(strings_[index]);
      return *kept;
    }
    const auto number = type == "n" ? number_in<double>(value) : std::nullopt;
    if (!number) return cells_->keep(value);
    const size_t style = cell.attribute("s").as_uint();
    return shown_field(*number, style < styles_.size() ? styles_[style] : Shown::number, from_1904_,
                       *cells_);
  }

  const RawFile& file_;
  UnpackLimit limit_;
  std::string xml_;
  pugi::xml_document document_;
  std::string strings_part_;
  std::string styles_part_;
  std::vector<Tab> tabs_;
  std::vector<std::string> strings_;
  std::vector<Shown> styles_;
  bool from_1904_ = false;

  // Of the sheet that is being read:
  std::string name_;
  std::shared_ptr<Cells> cells_;
  std::vector<std::optional<Field>> kept_;  ///< for each of `strings_`
  size_t line_ = 0;
};

/// 2 for several rows with numbers or times, 1 for notes or a table of words, 0 for nothing.
int likeness_to_data(const Cells& cells) {
  const auto is_value = [](const Field& field) {
    return !field.is_text() || (!field.empty() && is_digit(field.text().back()));
  };
  const auto rows = std::ranges::count_if(cells.rows(), [&](const Cells::Row& row) {
    return std::ranges::any_of(row.fields, is_value);
  });
  if (rows > 1) return 2;
  return cells.rows().empty() ? 0 : 1;
}

Document only_data_sheet(Workbook& book, const std::string& file, bool offers_sheet) {
  Document best;
  int most = 1;
  std::vector<std::string> names;
  for (const Workbook::Tab& tab : book.tabs()) {
    if (tab.hidden) continue;
    Document sheet = book.read(tab);
    const int likeness = likeness_to_data(*sheet.cells);
    if (likeness < most) continue;
    if (std::exchange(most, likeness) < likeness) names.clear();
    names.push_back(tab.name);
    best = std::move(sheet);
  }
  if (names.empty()) refuse("{} is empty.", file);
  if (names.size() > 1) {
    refuse("{} has data on {}: {}. {}", file, counted(names.size(), "sheet"), name_list(names),
           offers_sheet ? "Choose one with `sheet`." : "Save the right one as a file of its own.");
  }
  return best;
}

}  // namespace

// An archive holds its files' names as they are, so most others are told without opening them.
bool WorkbookFormat::recognises(const RawFile& file) const {
  if (!is_zip(file.bytes) || file.bytes.find(kWorkbookPart) == kNowhere) return false;
  try {
    return std::ranges::count(zip_names(file), kWorkbookPart) > 0;
  } catch (const InputError&) {
    return false;
  }
}

Document WorkbookFormat::read(RawFile file, const FormatOptions& options) const {
  Workbook book(file, options.most_bytes);
  if (options.sheet.empty()) return only_data_sheet(book, file.name, options.offers_sheet);
  std::vector<std::string> names;
  for (const Workbook::Tab& tab : book.tabs()) {
    if (lower_case(tab.name) == lower_case(options.sheet)) return book.read(tab);
    names.push_back(tab.name);
  }
  refuse("{} has no sheet {}, which `sheet` names. It has {}.", file.name, quote(options.sheet),
         name_list(names));
}

}  // namespace mscred
