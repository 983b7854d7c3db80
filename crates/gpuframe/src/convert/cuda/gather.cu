// The second launch of a relay, which filters lines of RGBA floats along their length.
//
// There are few outputs and each has many taps, so a team of threads shares each. A line may come in slices,
// which are added up, and then clamped as the first launch would have clamped their sum.
#include "layout.cuh"

// relay.rs has the same number. The loads of a BATCH of slices are in flight together.
enum { MOST_THREADS = 1024, BATCH = 8 };

INLINE float4 bounded(float4 p) { return job.flags & BOUNDED ? saturate(p) : p; }

// The share of one of a team's threads in an output of a line.
INLINE float4 weigh(const Parameters& parameters, int line, int output, int member, int team) {
    const Table table(parameters.tables, job.axes[0]);
    const float4* const first = reinterpret_cast<const float4*>(advance(job.channels[0].base, stored(job.axes[1], line), job.channels[0].step[1])) + table.first(output);
    const u32 slice_step = (u32)parameters.source_step / sizeof(float4) / parameters.slices;
    float4 sum = {};
#pragma unroll 1
    for (int tap = member; tap < table.taps; tap += team) {
        const float weight = table.weight(output, tap);
        float4 whole = {};
#pragma unroll 1
        for (u32 slice = 0; slice < parameters.slices; slice += BATCH) {
            float4 parts[BATCH] = {};
#pragma unroll
            for (int n = 0; n < BATCH; n++)
                if (slice + n < parameters.slices) parts[n] = __ldg(first + (slice + n) * slice_step + tap);
            for (float4 part : parts) whole = add_weighted(whole, 1.0f, part);
        }
        if (weight != 0.0f) sum = add_weighted(sum, weight, bounded(whole));
    }
    return sum;
}

extern "C" __global__ void __launch_bounds__(MOST_THREADS) convert(const Parameters parameters) {
    __shared__ float4 sums[MOST_THREADS];
    load_job(parameters, blockIdx.z, false);
    __syncthreads();
    const Target& target = parameters.target;
    const int team = blockDim.x / parameters.part_width, member = threadIdx.x % team;
    const int u = blockIdx.x * parameters.part_width + threadIdx.x / team, v = blockIdx.y;
    const int output = job.flags & EXCHANGED ? v : u, line = job.flags & EXCHANGED ? u : v;
    const bool is_content = u < target.axes[0].length && in_content(job.axes[0], output) && in_content(job.axes[1], line);
    float4 sum = is_content ? weigh(parameters, line - job.axes[1].start, output - job.axes[0].start, member, team) : float4{};
#pragma unroll 1
    for (int half = team / 2; half > 0; half /= 2) {
        if (member >= half && member < 2 * half) sums[threadIdx.x] = sum;
        __syncthreads();
        if (member < half) sum = add_weighted(sum, 1.0f, sums[threadIdx.x + half]);
    }
    if (member > 0 || u >= target.axes[0].length) return;
    sum = bounded(sum);
    float4 pixel[1] = {is_content ? float4{sum.x, sum.y, sum.z, job.alpha[0] == 0.0f ? 1.0f : sum.w} : padding(target)};
    auto put = [&](auto place) { put_column(target, place, 1, pixel); };
    const int i = stored(target.axes[0], u), j = stored(target.axes[1], v);
    target.flags & ARRAY ? put(Place<true>(target, target.channels[0], i, j)) : put(Place<false>(target, target.channels[0], i, j));
}
