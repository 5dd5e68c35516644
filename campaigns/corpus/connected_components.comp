#version 450
// Labels the components of a graph by rounds of atomic minima, until a round changes nothing.
// Stored as: spirv1.0 optimised
layout(local_size_x = 32) in;
layout(set = 0, binding = 0, std430) buffer Data { uvec2 edges[24]; uint labels[32]; uint sizes[32]; };
layout(set = 0, binding = 1) uniform buf1 { int mostRounds; };

shared uint current[32];
shared uint next[32];
shared uint changes;

void main() {
  uint node = gl_LocalInvocationIndex;
  current[node] = next[node] = node;
  if (node == 0u) changes = 0u;
  uint seen = 0u;
  barrier();
  for (int round = 0; round < mostRounds; round++) {
    if (node < 24u) {
      uvec2 ends = uvec2(current[edges[node].x], current[edges[node].y]);
      if (ends.x != ends.y) {
        atomicMin(next[max(ends.x, ends.y)], min(ends.x, ends.y));
        atomicAdd(changes, 1u);
      }
    }
    barrier();
    uint root = node;
    while (next[root] != root) root = next[root];
    current[node] = root;
    bool isSettled = changes == seen;
    seen = changes;
    barrier();
    if (isSettled) break;
  }
  labels[node] = current[node];
  atomicAdd(sizes[current[node]], 1u);
}
