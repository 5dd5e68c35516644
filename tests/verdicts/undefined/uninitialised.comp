#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[64]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    uint unset;
    if (id > 3u) unset = 1u;
    values[id] = unset;
}
