#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[64]; };
shared uint last;

void main() {
    uint id = gl_LocalInvocationIndex;
    last = id;
    values[id] = last;
}
