#version 450
// The best match of a query among packed descriptors, by a butterfly of shuffles and then a scan of the winners.
// Stored as: spirv1.3
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0, std430) buffer Data { uint descriptors[256]; int bestScore[2]; uint bestIndex[2]; };
layout(set = 0, binding = 1) uniform buf1 { uvec2 query; };

struct Match { int score; uint index; };
shared Match winners[64];

Match better(Match a, Match b) {
  if (a.score != b.score) {
    return a.score > b.score ? a : b;
  }
  return a.index < b.index ? a : b;
}

void main() {
  uint index = gl_GlobalInvocationID.x;
  ivec2 differing = bitCount(uvec2(descriptors[2u * index], descriptors[2u * index + 1u]) ^ query);
  Match best = Match(64 - differing.x - differing.y, index);
  for (uint mask = gl_SubgroupSize >> 1; mask > 0u; mask >>= 1) {
    best = better(best, Match(subgroupShuffleXor(best.score, mask), subgroupShuffleXor(best.index, mask)));
  }
  if (subgroupElect()) {
    winners[gl_SubgroupID] = best;
  }
  barrier();
  if (gl_LocalInvocationIndex == 0u) {
    for (uint group = 0u; group < gl_NumSubgroups; group++) {
      best = better(best, winners[group]);
    }
    bestScore[gl_WorkGroupID.x] = best.score;
    bestIndex[gl_WorkGroupID.x] = best.index;
  }
}
