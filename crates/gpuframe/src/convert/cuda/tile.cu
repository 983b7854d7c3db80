// Any conversion. Each module is this file with a READER, and FAMILY_NARROW or FAMILY_WIDE.
//
// A block filters its part of the output into shared memory, and then stores that. So its threads can
// run along the source's rows while they read, and along the target's while they write.
//
//     source --reader--> narrow.cuh or wide.cuh --> tile --put_tile or put_blocks--> target
#define SHORT_OF_REGISTERS
#define GENERAL
#include "straight.cuh"
#ifdef FAMILY_WIDE
#include "wide.cuh"
constexpr bool IS_WIDE = true;
#else
#include "narrow.cuh"
constexpr bool IS_WIDE = false;
#endif

// The blocks that are to share a multiprocessor. The general reader is a call, which needs registers of its own.
constexpr int BLOCKS = !IS_WIDE ? 4 : FINISHES_LAST<READER> ? 2 : 3;

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) convert(const Parameters parameters) {
    run(parameters, load_straight_job(parameters));
}
