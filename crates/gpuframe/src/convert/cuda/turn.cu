// A quarter turn at the same size. Each module is this file with a READER from runs.cuh.
//
// A source row is a column of the target. So where each thread takes a row of its own, a warp's stores are
// contiguous, and nothing needs to pass through shared memory.
#define SHORT_OF_REGISTERS
#include "runs_yuv.cuh"
#include "straight.cuh"

using Run = runs::READER;

template <int COUNT> INLINE void drop(runs::Pixels& pixels) {
    for (int n = COUNT; n < STEP; n++) pixels[n - COUNT] = pixels[n];
}

extern "C" __global__ void __launch_bounds__(STRIP_WIDTH, 6) convert(const Parameters parameters) {
    load_straight_job(parameters);
    const Target& target = parameters.target;
    const Axis &x = job.axes[0], &y = job.axes[1];
    const int u = blockIdx.x * STRIP_WIDTH + threadIdx.x;
    if (u >= y.length) return;
    Run run(stored(y, u));
    const runs::Loader<Run> loader(run);
    // The block's stored columns. They end where a step does, but for the picture's own ends.
    const int2 picture = picture_columns();
    const int left = (picture.x & -Run::LENGTH) + blockIdx.y * parameters.part_height - Run::LAG;
    const int begin = max(left, picture.x), end = blockIdx.y + 1 == gridDim.y ? picture.y : left + parameters.part_height;
    const int v = (begin - x.origin) * x.direction;
    Stepping place{place_of(target, u, v), x.direction * target.axes[1].direction * target.channels[0].step[1]};
#pragma unroll 1
    for (int i = max(begin - Run::LAG, 0) & -Run::LENGTH; i - Run::LAG < end; i += STEP) {
        loader.load(run, i);
        runs::Pixels pixels;
        run.take(pixels, i);
        int column = i - Run::LAG;
        const int stop = min(column + STEP, end);
        if (stop <= begin) continue;
        Run::DECODES ? run.decode(pixels) : runs::to_rgba<Run>(pixels);
#pragma unroll 1
        for (; column < begin; column++) drop<1>(pixels);
#pragma unroll 1
        for (; column < stop; column += ROWS, drop<ROWS>(pixels)) {
            float4 own[ROWS];
            for (int n = 0; n < ROWS; n++) own[n] = {pixels[n].x, pixels[n].y, pixels[n].z, 1.0f};
            put_column(target, place, stop - column, own);
        }
    }
}
