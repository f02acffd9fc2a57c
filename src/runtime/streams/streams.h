#pragma once

#include <stop_token>

#include "runtime/streams/record_stream.h"
#include "runtime/streams/sensor_stream.h"

namespace mscred::runtime {

/// All streams: one for each model of the folder, and one for each other name that rows came for.
class Streams {
 public:
  /// Goes on from the database.
  Streams(ModelFolder& models, StreamTools tools);

  // One thread calls each of these.

  /// Follows the folder, looks for silent feeds, queues the trainings that are due, and reminds.
  void poll();
  /// Finishes the rescorings that were too long for their batches.
  void rescore(const std::stop_token& stop);
  /// Deletes what has been kept for long enough, or takes too much room.
  void sweep(const std::stop_token& stop);
  void save();

  /// Adds the stream if it is new.
  template <class Kind>
  Kind& open(const std::string& name) {
    const std::scoped_lock adding(adding_);
    if (Kind* const known = find<Kind>(name)) return *known;
    auto stream = std::make_unique<Kind>(name, tools_);
    const std::scoped_lock lock(mutex_);
    return static_cast<Kind&>(*streams_.emplace(name, std::move(stream))->second);
  }

  /// Makes the stream if it is new, and the batch is sound. Throws `InputError` for a bad name, and
  /// `TooManyStreams`.
  Receipt add_rows(const std::string& name, const IncomingRows& incoming);

  /// Likewise. Its totals go to the sensor stream "NAME traffic". Returns notes, or none if the key
  /// came before.
  std::optional<std::vector<std::string>> add_traffic(const std::string& name,
                                                      capture::Traffic traffic,
                                                      const BatchKey& key = {});

  /// Null if there is none.
  RecordStream* network(const std::string& name) const;

  /// These throw `NotFound` if there is no such stream of that kind, and `Busy` until it is in use.
  SensorStream& sensors(const std::string& name) const;
  RecordStream& records(const std::string& name) const;
  std::shared_ptr<const StreamSnapshot> snapshot(const std::string& name) const;
  /// Likewise, and `Conflict` while it is learning.
  std::shared_ptr<const StreamSnapshot> with_model(const std::string& name) const;

  /// Of the sensor streams that are in use, by name.
  std::vector<std::shared_ptr<const StreamSnapshot>> snapshots() const;

  /// By name.
  template <class Kind>
  std::vector<Kind*> all() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Kind*> found;
    for (const auto& [name, stream] : streams_) {
      if (auto* const one = dynamic_cast<Kind*>(stream.get())) found.push_back(one);
    }
    return found;
  }

  /// Null if there is none.
  template <class Kind>
  Kind* find(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    for (auto [item, end] = streams_.equal_range(name); item != end; ++item) {
      if (auto* const one = dynamic_cast<Kind*>(item->second.get())) return one;
    }
    return nullptr;
  }

 private:
  void require_room_for(const std::string& name) const;
  void make_room(std::int64_t most_bytes, const std::stop_token& stop);

  ModelFolder& models_;
  StreamTools tools_;
  std::mutex creating_;  ///< so that the limit holds
  std::mutex adding_;    ///< A new stream waits for the disk, which must not hold up `find`.
  mutable std::mutex mutex_;
  /// None is ever removed, so that a name never has two of one kind.
  std::multimap<std::string, std::unique_ptr<Stream>> streams_;
};

}  // namespace mscred::runtime
