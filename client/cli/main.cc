#include "client/cli/run.h"

int main(int argc, char** argv) { return lintel::cli::Run(argc, argv); }
