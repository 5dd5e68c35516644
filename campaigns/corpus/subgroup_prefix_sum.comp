#version 450
// Exclusive prefix sum of clamped weights over a workgroup: a scan in each subgroup, then one over their totals.
// Stored as: spirv1.3
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0, std430) buffer Data { uint weights[128]; uint offsets[128]; uint totals[2]; };
layout(set = 0, binding = 1) uniform buf1 { ivec2 limits; };

shared uint partial[64];

void main() {
  uint lane = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint item = gl_WorkGroupID.x * 64u + lane;
  uint weight = uint(clamp(int(weights[item]), limits.x, limits.y));
  uint before = subgroupExclusiveAdd(weight);
  uint total = subgroupAdd(weight);
  if (subgroupElect()) {
    partial[gl_SubgroupID] = total;
  }
  barrier();
  for (uint group = 0u; group < gl_SubgroupID; group++) {
    before += partial[group];
  }
  offsets[item] = before;
  if (lane == 63u) {
    totals[gl_WorkGroupID.x] = before + weight;
  }
}
