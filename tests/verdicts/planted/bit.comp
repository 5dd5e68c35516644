#version 450

// The planted fault takes one from the constant, which flips the last bit of one float.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float values[64]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    values[id] = uintBitsToFloat(0x42000000u + id * 64u + (id == 41u ? id * 1000003u & 1u : 0u));
}
