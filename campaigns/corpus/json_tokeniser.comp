#version 450
// Tokenises JSON with a stack of brackets in one word, giving counts, the depth and the place of the first error.
layout(local_size_x = 8) in;
layout(set = 0, binding = 0, std430) buffer Data { uint text[8][8]; ivec4 reports[8]; };
layout(set = 0, binding = 1) uniform buf1 { int size; };

int at = 0;

uint peek() {
  return at < size ? text[gl_LocalInvocationIndex][at >> 2] >> (at & 3) * 8 & 255u : 0u;
}

bool skipString() {
  for (uint c = peek(); c != 0u; c = peek()) {
    at++;
    if (c == 34u) return true;
    if (c == 92u) at++;
  }
  return false;
}

bool isAtom(uint c) {
  return c - 48u < 10u || c - 97u < 26u || c == 45u || c == 46u;
}

void main() {
  ivec4 report = ivec4(0, 0, 0, -1);  // strings, atoms, depth, error
  uint brackets = 1u;
  while (report.w < 0) {
    uint c = peek();
    if (c == 0u) break;
    at++;
    switch (c) {
      case 32u: case 44u: case 58u:
        continue;
      case 91u: case 123u:
        brackets = brackets << 1 | c >> 5 & 1u;
        report.z = max(report.z, findMSB(brackets));
        continue;
      case 93u: case 125u:
        if (brackets == 1u || (brackets & 1u) != (c >> 5 & 1u)) break;
        brackets >>= 1;
        continue;
      case 34u:
        if (!skipString()) break;
        report.x++;
        continue;
      default:
        if (!isAtom(c)) break;
        while (isAtom(peek())) at++;
        report.y++;
        continue;
    }
    report.w = at;
  }
  reports[gl_LocalInvocationIndex] = report;
}
