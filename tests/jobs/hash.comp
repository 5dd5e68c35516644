#version 450

layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint values[4]; };
layout(binding = 1) uniform Rounds { uint rounds; };

void main() {
    uint hash = values[gl_LocalInvocationIndex];
    for (uint turn = 0u; turn < rounds; turn++) {
        hash = hash * 1000003u + turn;
    }
    values[gl_LocalInvocationIndex] = hash;
}
