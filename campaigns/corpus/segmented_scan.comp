#version 450
// Running sums that restart at each row of a sparse matrix, by shuffles up a subgroup and carries between subgroups.
// Stored as: spirv1.4
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0, std430) buffer Data { int entries[64]; int sums[64]; };
layout(set = 0, binding = 1) uniform buf1 { ivec4 vector; };

// With the length of an array in the buffer, glslang 12 would give it that array's stride, which Vulkan forbids here.
shared int carries[65];
shared bool restarts[64];

void main() {
  uint lane = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  int entry = entries[lane];
  bool hasHead = (entry & 7) == 0;
  int sum = bitfieldExtract(entry, 8, 7) * vector[(entry >> 3) & 3];
  for (uint distance = 1u; distance < gl_SubgroupSize; distance *= 2u) {
    int earlier = subgroupShuffleUp(sum, distance);
    bool earlierHead = subgroupShuffleUp(hasHead, distance);
    if (gl_SubgroupInvocationID >= distance && !hasHead) {
      sum += earlier;
      hasHead = earlierHead;
    }
  }
  if (gl_SubgroupInvocationID == gl_SubgroupSize - 1u) {
    carries[gl_SubgroupID] = sum;
    restarts[gl_SubgroupID] = hasHead;
  }
  barrier();
  for (int group = int(gl_SubgroupID) - 1; group >= 0 && !hasHead; group--) {
    sum += carries[group];
    hasHead = restarts[group];
  }
  sums[lane] = sum;
}
