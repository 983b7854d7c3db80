// For kernels whose work follows the source's stored rows, however the picture is turned.
#pragma once
#include "job.cuh"

// Loads the block's job with its x along stored rows, and says whether that exchanged its axes. paths.rs has the
// same test.
INLINE bool load_straight_job(const Parameters& parameters) {
    constexpr int AXIS = sizeof(Axis) / 4, CHANNELS = sizeof(Job::channels) / 4;
    load_job(parameters, blockIdx.z, true);
    __syncthreads();
    const bool has_steps = !(job.flags & ARRAY) && job.sample != PACKED;
    const bool is_turned = has_steps ? abs(job.channels[0].step[0]) > abs(job.channels[0].step[1]) : job.flags & TRANSPOSED;
    if (!is_turned) return false;
    u32* const words = reinterpret_cast<u32*>(&job);
    const int own = threadIdx.x;
    const bool is_step = own < CHANNELS && own % 4 >= 2 && has_steps, is_axis = own >= CHANNELS && own < CHANNELS + 2 * AXIS;
    const u32 other = words[is_step ? own ^ 1 : is_axis ? CHANNELS + (own - CHANNELS + AXIS) % (2 * AXIS) : 0];
    __syncthreads();
    if (is_step || is_axis) words[own] = other;
    if (own == 0) job.flags &= ~TRANSPOSED;
    __syncthreads();
    return true;
}
