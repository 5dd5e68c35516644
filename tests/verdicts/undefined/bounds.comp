#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[64]; };

void main() {
    uint id = gl_LocalInvocationIndex;
    uint few[4] = uint[](1u, 2u, 3u, 4u);
    few[id * 1000u] = id;
    values[id] = few[id & 3u];
}
