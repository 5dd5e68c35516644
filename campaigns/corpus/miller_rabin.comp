#version 450
// Tests 32-bit numbers for primality by Miller and Rabin's method, with 64-bit products.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 16) in;
layout(set = 0, binding = 0, std430) buffer Data { uint candidates[16]; uint64_t verdicts[16]; };
layout(set = 0, binding = 1) uniform buf1 { uvec3 bases; };

uint64_t power(uint64_t base, uint exponent, uint64_t modulus) {
  uint64_t result = 1ul;
  for (; exponent != 0u; exponent >>= 1) {
    if ((exponent & 1u) != 0u) {
      result = result * base % modulus;
    }
    base = base * base % modulus;
  }
  return result;
}

// The last square that was seen, if the base proves the number composite, and otherwise 0.
uint64_t witness(uint base, uint number) {
  int twos = findLSB(number - 1u);
  uint64_t x = power(uint64_t(base), (number - 1u) >> twos, uint64_t(number));
  if (x == 1ul) return 0ul;
  for (int i = 0; i < twos; i++) {
    if (x == uint64_t(number - 1u)) return 0ul;
    x = x * x % uint64_t(number);
  }
  return x | uint64_t(base) << 40;
}

void main() {
  uint number = candidates[gl_LocalInvocationIndex] | 1u;
  uint64_t proof = 0ul;
  for (int i = 0; i < 3 && proof == 0ul; i++) {
    proof = witness(bases[i], number);
  }
  verdicts[gl_LocalInvocationIndex] = proof;
}
