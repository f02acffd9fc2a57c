#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "detect/model.h"
#include "models/autoencoder.h"

namespace mscred {

/// What one source makes of a row, for each signal and in its standard deviations.
struct Opinion {
  std::vector<float> residuals;
  std::vector<float> expected;
};

/// Asks a model's sources about one row after another.
class Evidence {
 public:
  /// The model must outlive it.
  Evidence(const Model& model, std::shared_ptr<const Backend> backend);

  /// Other maps in place of the model's, which must stay until the next call.
  void use_maps(const LinearMaps& maps) { maps_ = &maps; }
  /// Takes the next rows, [count, signals] and scaled, once `advance` has been through the last.
  void load(std::span<const float> scaled);
  /// Moves on to the next of them. MSCRED's opinion stands as `set_mscred` left it.
  void advance();
  void set_mscred(std::span<const float> contributions);
  /// Forgets the rows so far.
  void restart() { averages_ = MovingAverages(model_.signals.size()); }

  const Opinion& of(Source source) const { return opinions_.at(static_cast<size_t>(source)); }
  /// With the current row in them.
  const MovingAverages& averages() const { return averages_; }

 private:
  Opinion& opinion(Source source) { return opinions_.at(static_cast<size_t>(source)); }

  const Model& model_;
  const LinearMaps* maps_;
  Engine engine_;
  std::optional<Autoencoder> autoencoder_;
  MovingAverages averages_;
  std::vector<float> rows_;
  std::vector<float> rebuilt_;
  size_t next_value_ = 0;
  std::array<Opinion, kSourceNames.size()> opinions_;
};

}  // namespace mscred
