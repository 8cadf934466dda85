#include "cli/dispatch.h"

int main(int argc, char** argv) { return leakwatch::dispatch({argv + 1, argv + argc}); }
