#pragma once

#include <string_view>

namespace mscred {

// cmake/report_page.cmake defines these from the files in page/.
extern const std::string_view kPageMarkup;            ///< a format string with named fields
extern const std::string_view kClassificationMarkup;  ///< likewise
extern const std::string_view kPageStyles;
extern const std::string_view kPageLibrary;  ///< dygraphs
extern const std::string_view kPageScript;

}  // namespace mscred
