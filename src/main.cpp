#include "cli/program.h"

int main(int argc, char** argv) {
  return mscred::cli::run_program(argc, argv);
}
