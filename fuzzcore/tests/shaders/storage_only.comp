#version 450
// 8- and 16-bit types that may be loaded, stored and converted, but nothing else.
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 8) in;
layout(binding = 0) uniform Settings { uint16_t step; float16_t scale; int count; };
layout(binding = 1) buffer Data { u8vec4 bytes[8]; f16vec2 halves[8]; int16_t shorts[8]; int16_t copies[8]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    uvec4 texel = uvec4(bytes[lane]);
    for (int round = 0; round < count; round++) {
        texel = texel.yzwx + uint(step);
        if (any(greaterThan(texel, uvec4(200)))) shorts[lane] = int16_t(int(shorts[lane]) - round);
    }
    copies[lane] = shorts[lane];
    halves[lane] = f16vec2(vec2(halves[lane]) * float(scale));
    bytes[lane] = u8vec4(texel & 255u);
}
