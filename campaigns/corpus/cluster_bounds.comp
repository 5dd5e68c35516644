#version 450
// One step of k-means: each point joins its nearest centre, whose sums and signed bounds atomics gather.
// Stored as: spirv1.5
layout(local_size_x = 16) in;
struct Cluster { ivec2 sum; ivec2 low; ivec2 high; uint members; uint signature; };
layout(set = 0, binding = 0, std430) buffer Data { Cluster clusters[4]; ivec2 points[64]; };
layout(set = 0, binding = 1) uniform buf1 { ivec2 centres[4]; };

int nearest(ivec2 point) {
  int best = 0;
  int least = 0x7fffffff;
  for (int i = 0; i < 4; i++) {
    ivec2 gap = point - centres[i];
    int distance = gap.x * gap.x + gap.y * gap.y;
    if (distance < least) {
      least = distance;
      best = i;
    }
  }
  return least > 6000 ? -1 : best;
}

void main() {
  for (uint i = gl_GlobalInvocationID.x; i < 64u; i += 32u) {
    ivec2 point = points[i];
    int k = nearest(point);
    if (k < 0) continue;
    for (int axis = 0; axis < 2; axis++) {
      atomicAdd(clusters[k].sum[axis], point[axis]);
      atomicMin(clusters[k].low[axis], point[axis]);
      atomicMax(clusters[k].high[axis], point[axis]);
    }
    atomicAdd(clusters[k].members, 1u);
    atomicXor(clusters[k].signature, bitfieldReverse(i * i));
  }
}
