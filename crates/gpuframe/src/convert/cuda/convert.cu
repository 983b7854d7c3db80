// The conversions that have kernels of their own, beside `tile.cu`. Each module is this file with
// one STORE_*, one FAMILY_* and a READER.
//
// A warp makes 32 neighbouring pixels of a row, so that its loads and stores are contiguous. Each
// thread makes a column, ROWS pixels at a time, which shares the work along x and keeps several
// loads in flight.
#define PASTED(a, b) a##b
#define NV12_Nv12 1
#define IS_NV12(reader) PASTED(NV12_, reader)
#define FLOATS_Floats 1
#define IS_FLOATS(reader) PASTED(FLOATS_, reader)
#define TEXTURE_Texture 1
#define IS_TEXTURE(reader) PASTED(TEXTURE_, reader)
#define HDR_Pq 1
#define HDR_Hlg 1
#define IS_HDR(reader) PASTED(HDR_, reader)
// These have an `expect`.
#define EXPECTS_Nv12 1
#define EXPECTS_Yuv 1
#define EXPECTS_Gray 1
#define EXPECTS(reader) PASTED(EXPECTS_, reader)

// Measured: the other kernels are no quicker for what this turns on, and some are slower.
#if EXPECTS(READER) && !defined(FAMILY_GROW)
#define SHORT_OF_REGISTERS
#endif

#if defined(FAMILY_GROW) && !IS_FLOATS(READER)
#define STAGES
#define GENERAL
#endif

#if defined(STORE_IDS)
#include "ids.cuh"
#elif defined(FAMILY_DOWN) && IS_NV12(READER)
#include "down_nv12.cuh"
#elif defined(FAMILY_DOWN)
#include "down.cuh"
#else
#include "strip.cuh"
#endif

// The blocks that are to share a multiprocessor, where the compiler's own choice is slower.
#if defined(FAMILY_DOWN) && IS_NV12(READER)
#define BOUNDS __launch_bounds__(PAIR * LANES, 8)
#elif defined(FAMILY_DOWN)
#define BOUNDS __launch_bounds__(STRIP_WIDTH, 6)
#elif defined(FAMILY_GROW) && defined(STORE_SURFACE)
#define BOUNDS __launch_bounds__(STRIP_WIDTH, 7)
#elif defined(FAMILY_GROW)
#define BOUNDS __launch_bounds__(STRIP_WIDTH, 8)
#elif defined(STORE_YUV420)
#define BOUNDS
#elif defined(FAMILY_POINT) && IS_NV12(READER)
#define BOUNDS __launch_bounds__(STRIP_WIDTH, 12)
#elif defined(FAMILY_LINEAR) && (IS_NV12(READER) || IS_TEXTURE(READER))
#define BOUNDS __launch_bounds__(STRIP_WIDTH, 9)
#else
#define BOUNDS
#endif

#if defined(STORE_IDS) || defined(STAGES) || IS_HDR(READER)
#define CORRECTS true
#else
#define CORRECTS false
#endif

extern "C" __global__ void BOUNDS convert(const Parameters parameters) {
    load_job(parameters, blockIdx.z, CORRECTS);
    __syncthreads();
    run(parameters);
}
