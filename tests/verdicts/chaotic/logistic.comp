#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float ends[64]; uint crossings[64]; uint tickets[64]; uint next; };

void main() {
    uint id = gl_LocalInvocationIndex, count = 0u;
    float x = float(id + 1u) / 67.0;
    for (uint turn = 0u; turn < 2u * id; turn++) {
        x = 3.99 * dot(vec2(x, -x), vec2(1.0, x));
        if (x > 0.5) count++;
    }
    ends[id] = x;
    crossings[id] = count;
    tickets[id] = atomicAdd(next, 1u);
}
