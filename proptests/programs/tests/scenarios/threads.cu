// Compiled with a default stream for each thread.
#include "streams.cuh"

int main(int /*count*/, char** words) { scenarios.at(words[1])(); }
