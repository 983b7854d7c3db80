// The wide filters, where stored rows do not grow. Each module is this file with a READER from runs.cuh.
//
// Each thread walks along a stored row of its own, so the lanes of a warp share every weight. No pixel weighs on
// more than LIVE outputs, so it is decoded once and added into sums that stay in registers. A finished column of
// sums waits in one of SLOTS places in shared memory, until the block filters those along y and stores them.
//
//     source --run, along x--> sums --> slots --along y--> target
#define SHORT_OF_REGISTERS
#include "slots.cuh"
#include "straight.cuh"

using runs::Pixels;

// runs.rs has the same numbers.
enum { BLOCKS = Run::ALPHA || Run::IS_LARGE ? 3 : 4 };

// Voting tells the compiler that every lane takes the same branch, and stops it from computing the condition again.
INLINE bool in_any_lane(bool is_so) { return __any_sync(~0u, is_so); }

// The one factor that takes a run's pixels to RGBA from 0 to 1, or 0 if each needs more than that.
INLINE float plain_gain() {
    if (job.curve != NO_CURVE) return 0.0f;
    if (job.flags & YUV) return Run::DECODES && job.flags & CLAMP;
    const float(&m)[3][4] = job.matrix;
    const bool is_even = m[1][1] == m[0][0] && m[2][2] == m[0][0] && (job.alpha[0] == 0.0f || (job.alpha[0] == m[0][0] && job.alpha[1] == 0.0f));
    const float gain = Run::real(m[0][0]);
    return is_even && m[0][3] == 0.0f && m[1][3] == 0.0f && m[2][3] == 0.0f && fabsf(gain) < 0x1p127f ? gain : 0.0f;
}

// To RGBA, whatever the job asks.
INLINE void finish_each(Pixels& pixels) {
    runs::to_rgba<Run>(pixels);
    if (Run::ALPHA && job.curve == WEIGHED) {
        for (float4& p : pixels) p = weighed(p);
    } else if (job.curve != NO_CURVE) {
#pragma unroll
        for (float4& p : pixels) p = curved({p.x, p.y, p.z, Run::ALPHA ? p.w : 1.0f});
    }
}

// The same as `add_unless_idle`. It is in assembly so that the compiler does not merge the two branches of `Sums::add`,
// which would cost a move for each sum.
INLINE float4 add_apart(float4 sum, float weight, float4 p) {
    auto one = [&](float sum, float value) {
        if (Run::FLOATS) {
            asm volatile("{ .reg .pred p; setp.neu.f32 p, %2, 0f00000000; @p fma.rn.f32 %0, %1, %2, %0; }" : "+f"(sum) : "f"(value), "f"(weight));
        } else {
            asm volatile("fma.rn.f32 %0, %1, %2, %0;" : "+f"(sum) : "f"(value), "f"(weight));
        }
        return sum;
    };
    return {one(sum.x, p.x), one(sum.y, p.y), one(sum.z, p.z), Run::ALPHA ? one(sum.w, p.w) : 0.0f};
}

// A thread's live outputs.
struct Sums {
    float4 live[LIVE] = {};

    // Adds a step's pixels. Each output that they end goes to the next slot from `place`. They weigh on only the
    // lowest COUNT.
    template <int COUNT> INLINE void add(const Pixels& pixels, const float4* weights, u32 ends, int& place, bool is_clamped) {
        float4 next = weights[0];
#pragma unroll
        for (int n = 0; n < STEP; n++) {
            const float own[4] = {next.x, next.y, next.z, next.w};
            if (n + 1 < STEP) next = weights[n + 1];
            if (ends >> n & 1) {
                // The sums move down as they are added to, which costs nothing.
                const float4 ended = add_apart(live[0], own[0], pixels[n]);
                to_slot(slots[0] + place, is_clamped ? saturate(ended) : ended);
                place += PITCH;
                for (int k = 1; k < COUNT; k++) live[k - 1] = add_apart(live[k], own[k], pixels[n]);
                live[COUNT - 1] = {};
            } else {
                for (int k = 0; k < COUNT; k++) live[k] = add_unless_idle(live[k], own[k], pixels[n]);
            }
        }
    }
};

// The planned step at which a walk must pause, as the slots from output `done` would overflow, or it is over.
INLINE int next_pause(int step, int done) {
    const int own = threadIdx.x % LANES, planned = walk.steps[min(own, STEPS - 1)], after = planned >> STEP;
    const bool goes_on = after - done <= SLOTS && after - __popc(planned & 255) < end_of_outputs();
    return __popc(__ballot_sync(~0u, own < step || (own < STEPS && goes_on)));
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) convert(const Parameters parameters) {
    const bool is_turned = load_straight_job(parameters);
    plan_walk(parameters, is_turned != bool(job.flags & EXCHANGED));
    // A slice may reach only some of the block's outputs.
    for (int slot = 0; slot < LIVE; slot++) to_slot(slots[0] + slot * PITCH + threadIdx.x, {});
    __syncthreads();

    Run run(stored(job.axes[1], max(min(walk.sources.x + (int)threadIdx.x, walk.sources.y - 1), 0)));
    const runs::Loader<Run> loader(run);
    const bool is_plain = in_any_lane(plain_gain() != 0.0f), is_cubic = in_any_lane(job.axes[0].kernel == CUBIC);
    // A slice's sums are not yet whole.
    const bool is_clamped = in_any_lane(job.flags & BOUNDED && parameters.slices == 1);
    // The slots hold the outputs from `done` to `lowest`.
    int done = first_output(), lowest = lowest_at(walk.pixels.x);
    // The next of the planned steps, and the stored column of their first.
    int step = STEPS, origin = (max(picture_columns().x + walk.pixels.x - Run::LAG, 0) & -Run::LENGTH) - PLANNED;
    Sums sums;
    if (lowest < end_of_outputs()) loader.load(run, origin + PLANNED);
#pragma unroll 1
    for (;;) {
        if (lowest < end_of_outputs()) {
            if (step == STEPS) {
                step = 0, origin += PLANNED;
                __syncthreads();
                plan_pixels(parameters, origin - Run::LAG - picture_columns().x, is_plain ? plain_gain() : 1.0f);
                __syncthreads();
            }
            const int pause = next_pause(step, done);
            int place = (lowest - done) * PITCH + threadIdx.x;
#pragma unroll 1
            for (int own = in_any_lane(threadIdx.x < walk.sources.y - walk.sources.x) ? step : pause; own < pause; own++) {
                const int i = origin + own * STEP;
                Pixels pixels;
                run.take(pixels, i);
                is_plain ? run.decode(pixels) : finish_each(pixels);
                loader.load(run, i + STEP);
                if (is_cubic) {
                    sums.add<LIVE>(pixels, walk.weights + own * STEP, walk.steps[own], place, is_clamped);
                } else {
                    sums.add<LIVE / 2>(pixels, walk.weights + own * STEP, walk.steps[own], place, is_clamped);
                }
            }
            if (pause > step) step = pause, lowest = walk.steps[pause - 1] >> STEP;
            if (step == STEPS && lowest < end_of_outputs()) continue;
        }
        __syncthreads();
        const bool is_over = lowest >= end_of_outputs();
        const int ready = is_over ? walk.columns.y : ready_until(done, lowest);
        put_slots(parameters.target, {done == first_output() ? walk.columns.x : done, ready}, {done, min(lowest, end_of_outputs())}, is_plain, is_clamped);
        if (is_over) return;
        __syncthreads();
        move_down(ready - done, lowest - done);
        done = ready;
    }
}
