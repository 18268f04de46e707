#include "driver.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "streams.cuh"
#ifdef HAVE_LIBRARIES
#include "libraries.cuh"
#endif

int main(int /*count*/, char** words) { scenarios.at(words[1])(); }
