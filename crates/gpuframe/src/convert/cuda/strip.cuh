// Narrow filters, straight into the target.
#pragma once
#include "sample.cuh"
#ifdef STAGES
#include "stage.cuh"
#elif defined(FAMILY_GROW)
#include "words.cuh"
#endif
#ifdef STORE_YUV420
#include "write_420.cuh"
#endif

// Has `fill` give each ROWS pixels of column `u` that hold any content, from the top down, and
// stores them.
template <class F> INLINE void make_column(const Parameters& parameters, int u, int top, F fill) {
    const Target& target = parameters.target;
    const int height = min(parameters.part_height, target.axes[1].length - top);
    const int begin = job.axes[1].start - top, end = in_content(job.axes[0], u) ? begin + job.axes[1].count : begin - MAX_STRIP_HEIGHT;
#ifdef STORE_YUV420
    Place420 place(target, column_420(parameters), top);
#else
    auto place = place_of(target, u, top);
#endif
#pragma unroll 1
    for (int row = 0; row < height; row += ROWS) {
        float4 pixels[ROWS];
        if (row + ROWS > begin && row < end) fill(row, pixels);
        if (row < begin || row + ROWS > end) {
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (row + r < begin || row + r >= end) pixels[r] = padding(target);
        }
        put_column(target, place, height - row, pixels);
    }
}

// For a batch of unlike frames, where each block takes its own job's reader.
struct Mixed;

#if defined(SHORT_OF_REGISTERS)
// These readers take more loads than a thread can have in flight, so the first warp asks for the whole
// strip as it finds the lines. POINTS reach every cache line of a row that shrinks by at most as much.
template <class R> INLINE void find_lines(const Parameters& parameters, int u, int top, typename Sampler<R>::Line* lines) {
    constexpr int POINTS = LANES / SHORT_STRIP_HEIGHT;
    if (threadIdx.x >= LANES) return;
    const int row = threadIdx.x / POINTS, point = threadIdx.x % POINTS;
    const auto line = Sampler<R>::line(parameters, top + row);
    if (row < parameters.part_height && job.axes[0].length <= POINTS * job.axes[0].count)
        Sampler<R>(parameters, u - threadIdx.x + point * (STRIP_WIDTH - 1) / (POINTS - 1)).expect(line);
    if (point == 0) lines[row] = line;
}
#else
template <class R> INLINE void find_lines(const Parameters& parameters, int, int top, typename Sampler<R>::Line* lines) {
    if (threadIdx.x < MAX_STRIP_HEIGHT) lines[threadIdx.x] = Sampler<R>::line(parameters, top + threadIdx.x);
}
#endif

// A block makes a strip. Each row's share of the work is done once, by one thread: left to every
// thread, it and not memory would bound the speed.
template <class R> INLINE void make_strip(const Parameters& parameters, int u, int top) {
    __shared__ __align__(16) typename Sampler<R>::Line lines[MAX_STRIP_HEIGHT];
    find_lines<R>(parameters, u, top, lines);
    const Sampler<R> sampler(parameters, u);
    __syncthreads();
    if (u >= parameters.target.axes[0].length) return;
#if defined(FAMILY_GROW) && !defined(STAGES)
    if (fills_words(parameters.target)) return make_words(parameters, sampler, lines, u, top);
#endif
#ifdef FAMILY_GROW
    // Source rows `held` and the next, filtered along x, serve several output rows.
    int held = lines[0].index - 1;
    float4 upper, lower = sampler.along(lines[0].a);
    auto pixel = [&](const auto& line) {
        if (line.index != held) held++, upper = lower, lower = sampler.along(line.b);
        return sampler.reader.finish(sampler.blend(upper, lower, line.share));
    };
#else
    auto pixel = [&](const auto& line) { return sampler.at(line); };
#endif
    make_column(parameters, u, top, [&](int row, float4* pixels) {
#pragma unroll
        for (int r = 0; r < ROWS; r++) pixels[r] = pixel(lines[row + r]);
    });
}

template <class F> INLINE void with_own_sampler(const Parameters& parameters, int u, F work) {
    switch (job.reader) {
        case BYTES: return work(Sampler<Bytes>(parameters, u));
        case WORDS: return work(Sampler<Words>(parameters, u));
        case TEXTURE: return work(Sampler<Texture>(parameters, u));
        case VIDEO: return work(Sampler<Video>(parameters, u));
        default: return work(Sampler<Yuv>(parameters, u));
    }
}

template <> INLINE void make_strip<Mixed>(const Parameters& parameters, int u, int top) {
    // The largest kind of line.
    __shared__ Sampler<Yuv>::Line room[MAX_STRIP_HEIGHT];
    auto lines = [&](auto sampler) { return reinterpret_cast<typename decltype(sampler)::Line*>(room); };
    if (threadIdx.x < MAX_STRIP_HEIGHT) with_own_sampler(parameters, u, [&](auto sampler) { lines(sampler)[threadIdx.x] = sampler.line(parameters, top + threadIdx.x); });
    __syncthreads();
    if (u >= parameters.target.axes[0].length) return;
    make_column(parameters, u, top, [&](int row, float4* pixels) {
        // Keeps the compiler from setting up every reader ahead of the loop, in registers that it lacks.
        asm volatile("" : "+r"(u));
        with_own_sampler(parameters, u, [&](auto sampler) {
#pragma unroll
            for (int r = 0; r < ROWS; r++) pixels[r] = sampler.at(lines(sampler)[row + r]);
        });
    });
}

INLINE void run(const Parameters& parameters) {
#ifdef STORE_YUV420
    // Past an edge, chroma is averaged with the edge's own.
    const int u = clamp(column_420(parameters), 0, parameters.target.axes[0].length - 1);
#else
    const int u = blockIdx.x * STRIP_WIDTH + threadIdx.x;
#endif
    const int top = blockIdx.y * parameters.part_height;
#ifdef STAGES
    fill_stage(parameters, u - threadIdx.x, top);
    make_strip<Staged>(parameters, u, top);
#else
    make_strip<READER>(parameters, u, top);
#endif
}
