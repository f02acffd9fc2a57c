#pragma once

namespace mscred::cli {

/// Returns the exit status.
int run_program(int argc, char** argv);

}  // namespace mscred::cli
