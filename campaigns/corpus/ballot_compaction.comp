#version 450
// Culls bounding circles against a view, and packs the survivors' indices in order by counting ballots.
// Stored as: spirv1.3 optimised
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0, std430) buffer Data { uint circles[128]; uint visible[128]; uint count; };
layout(set = 0, binding = 1) uniform buf1 { ivec4 view; };

shared uint kept[64];

bool inView(uint circle) {
  ivec2 centre = ivec2(circle & 255u, (circle >> 8) & 255u);
  int radius = int((circle >> 16) & 31u);
  ivec2 gap = centre - clamp(centre, view.xy, view.zw);
  return gap.x * gap.x + gap.y * gap.y <= radius * radius;
}

void main() {
  uint lane = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint written = 0u;
  for (uint first = 0u; first < 128u; first += 64u) {
    bool keep = inView(circles[first + lane]);
    uvec4 votes = subgroupBallot(keep);
    if (subgroupElect()) {
      kept[gl_SubgroupID] = subgroupBallotBitCount(votes);
    }
    uint slot = written + subgroupBallotExclusiveBitCount(votes);
    barrier();
    for (uint group = 0u; group < gl_NumSubgroups; group++) {
      slot += group < gl_SubgroupID ? kept[group] : 0u;
      written += kept[group];
    }
    if (keep) {
      visible[slot] = first + lane;
    }
    barrier();
  }
  if (lane == 0u) {
    count = written;
  }
}
