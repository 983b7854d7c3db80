// Samples an image into the lent buffer, four samples to a thread. IMAGE is the image's type.
#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 32, local_size_y = 4) in;
layout(binding = 0) uniform IMAGE image;
layout(binding = 1) writeonly buffer Lent { uint words[]; };

vec4 fetch(int x, int y) {
    ivec3 at = ivec3(min(x, job.size.x - 1), y, job.slice);
    vec4 value = vec4(texelFetch(image, at.AXES, 0));
#ifdef MULTISAMPLED
    for (int index = 1; index < job.samples; index++) value += vec4(texelFetch(image, at.xy, index));
    value /= job.samples;
#endif
    if (job.unit != 1.0) value /= job.unit;
    if (has(SRGB)) {
        vec3 c = value.rgb;
        value.rgb = mix(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, 12.92 * c, lessThan(c, vec3(0.0031308)));
    }
    if (has(OPAQUE)) value.a = 1.0;
    return has(SWAP) ? value.bgra : value;
}

void store(uint at, vec4 value) {
    if (job.type == U8) {
        words[at] = packUnorm4x8(value);
    } else if (job.type == TEN_BITS) {
        uvec4 fields = uvec4(round(value * TEN_UNITS)) << TEN_SHIFTS;
        words[at] = fields.r | fields.g | fields.b | fields.a;
    } else if (job.type == F32) {
        for (int index = 0; index < 4; index++) words[at + index] = floatBitsToUint(value[index]);
    } else {
        words[at] = job.type == U16 ? packUnorm2x16(value.xy) : packHalf2x16(value.xy);
        words[at + 1] = job.type == U16 ? packUnorm2x16(value.zw) : packHalf2x16(value.zw);
    }
}

#ifdef WHOLE
// A float would merge large IDs.
void copy_ids(int x, int y, uint to) {
    for (int index = 0; index < 4; index++) {
        ivec3 at = ivec3(has(GREY) ? min(x + index, job.size.x - 1) : x, y, job.slice);
        uvec4 ids = uvec4(texelFetch(image, at.AXES, 0));
        if (has(OPAQUE)) ids.a = 1;
        words[to + index] = ids[has(GREY) ? 0 : index];
    }
}
#endif

void main() {
    int group = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
    int x = has(GREY) ? 4 * group : group;
    if (x >= job.size.x || y >= job.size.y) return;
#ifdef WHOLE
    if (job.type == IDS) {
        copy_ids(x, y, place(group, y));
        return;
    }
#endif
    vec4 value = fetch(x, y);
    if (has(GREY)) {
        for (int index = 1; index < 4; index++) value[index] = fetch(x + index, y).r;
    }
    store(place(group, y), value);
    if (job.original != 0) store(job.original + place(group, y), value);
}
