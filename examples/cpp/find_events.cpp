// Learns from one CSV file what is normal, and prints the events in another.

#include <mscred/mscred.h>

#include <iostream>

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: find_events NORMAL.csv NEW.csv\n";
    return 2;
  }
  try {
    const auto detector = mscred::Detector::fit(mscred::Files{{arguments[1]}}, {{"epochs", 3}});
    for (const auto& note : detector.notes()) std::cerr << "note: " << note << '\n';

    const mscred::Scores scores = detector.score(mscred::Files{{arguments[2]}});
    for (const auto& event : scores.events) std::cout << event.summary << '\n';
    return 0;
  } catch (const mscred::InputError& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
