#version 450
// Builds a Bloom filter in workgroup memory with atomic ORs, queries it, and merges it into a global one.
layout(local_size_x = 32) in;
layout(set = 0, binding = 0, std430) buffer Data { uint keys[64]; uint queries[64]; uint merged[8]; int positives; };
layout(set = 0, binding = 1) uniform buf1 { int probes; };

shared uint bits[8];

uint probe(uint key, int round) {
  uint high, low;
  umulExtended(key, 0x9e3779b1u, high, low);
  return (high + uint(round) * (low >> 24 | 1u)) & 255u;
}

bool mayHold(uint key) {
  for (int round = 0; round < probes; round++) {
    uint bit = probe(key, round);
    if ((bits[bit >> 5] & 1u << (bit & 31u)) == 0u) return false;
  }
  return true;
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  if (lane < 8u) bits[lane] = 0u;
  barrier();
  for (int round = 0; round < probes; round++) {
    uint bit = probe(keys[gl_GlobalInvocationID.x], round);
    atomicOr(bits[bit >> 5], 1u << (bit & 31u));
  }
  barrier();
  bool isFound = mayHold(queries[gl_GlobalInvocationID.x]);
  queries[gl_GlobalInvocationID.x] = uint(isFound);
  if (isFound) atomicAdd(positives, 1);
  if (lane < 8u) atomicOr(merged[lane], bits[lane]);
}
