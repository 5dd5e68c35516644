#version 450
// Decodes a canonical Huffman code bit by bit, with an escape symbol that is followed by raw bits.
// Stored as: spirv1.6 optimised
layout(local_size_x = 16) in;
layout(set = 0, binding = 0, std430) buffer Data { uvec2 streams[16]; };
layout(set = 0, binding = 1) uniform buf1 { int codesOfLength[5]; };

struct Reader { uvec2 bits; int left; };

uint take(inout Reader reader, int count) {
  uint value = reader.bits.x & (1u << count) - 1u;
  reader.bits = uvec2(reader.bits.x >> count | reader.bits.y << 32 - count, reader.bits.y >> count);
  reader.left -= count;
  return value;
}

int decode(inout Reader reader) {
  int code = 0, first = 0, symbol = 0;
  for (int size = 0; size < 5 && reader.left > 0; size++) {
    code |= int(take(reader, 1));
    int count = codesOfLength[size];
    if (code - first < count) return symbol + code - first;
    symbol += count;
    first = (first + count) << 1;
    code <<= 1;
  }
  return -1;
}

void main() {
  Reader reader = Reader(streams[gl_LocalInvocationIndex], 64);
  uvec2 result = uvec2(0u);
  for (int symbol = decode(reader); symbol >= 0; symbol = decode(reader)) {
    if (symbol == 5) {
      if (reader.left < 6) break;
      symbol = 16 + int(take(reader, 6));
    }
    result = uvec2(result.x * 83u + uint(symbol), result.y + 1u);
  }
  streams[gl_LocalInvocationIndex] = result;
}
