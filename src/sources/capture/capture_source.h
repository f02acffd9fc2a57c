#pragma once

#include "sources/source.h"

namespace mscred::sources {

/// Listens on a network interface.
class CaptureSource final : public Source {
 public:
  explicit CaptureSource(const Fields& fields);

  void run(SourceHost& host, StopRequest stop) override;

 private:
  std::string interface_;
  std::string filter_;
  std::string stream_;
};

}  // namespace mscred::sources
