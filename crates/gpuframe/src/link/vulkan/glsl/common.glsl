// What both directions share: the lent buffer, and how its samples are packed.

// The sample types of lent formats, as `shaders.rs` numbers them.
const uint U8 = 0, U16 = 1, F16 = 2, F32 = 3, TEN_BITS = 4, IDS = 5;
const uint GREY = 1, SWAP = 2, SRGB = 4, OPAQUE = 8;

layout(push_constant) uniform Job {
    ivec2 size;
    int slice;
    int samples;
    // In words.
    uint pitch;
    // Where an edit's second, untouched copy begins; 0 for none.
    uint original;
    uint type;
    uint flags;
    // The stored integer that is lent as 1.
    float unit;
} job;

bool has(uint flag) { return (job.flags & flag) != 0; }

// The first word of a row's nth group of four samples.
uint place(int group, int y) {
    return y * job.pitch + group * (job.type == F32 || job.type == IDS ? 4 : job.type == U16 || job.type == F16 ? 2 : 1);
}

const uvec4 TEN_SHIFTS = uvec4(0, 10, 20, 30);
const vec4 TEN_UNITS = vec4(1023, 1023, 1023, 3);
