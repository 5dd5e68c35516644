#version 450
// Validates and decodes UTF-8 in bytes, giving a hash of the code points, their number and the first error's place.
// Stored as: spirv1.5
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 8) in;
layout(set = 0, binding = 0, std430) buffer Data { uint8_t text[8][32]; uint hashes[8]; u8vec4 reports[8]; };
layout(set = 0, binding = 1) uniform buf1 { uint replacement; };

int lengthOf(uint8_t lead) {
  if (lead < uint8_t(0x80)) return 1;
  if (lead < uint8_t(0xc2)) return 0;
  if (lead < uint8_t(0xe0)) return 2;
  if (lead < uint8_t(0xf0)) return 3;
  return lead < uint8_t(0xf5) ? 4 : 0;
}

void main() {
  uint row = gl_LocalInvocationIndex;
  u8vec4 report = u8vec4(0, 0, 255, 0);  // code points, errors, first error, longest sequence
  uint hash = 0u;
  for (int at = 0; at < 32;) {
    uint8_t lead = text[row][at];
    int expected = lengthOf(lead);
    uint point = uint(expected == 1 ? lead : lead & uint8_t(0x7f) >> expected);
    int got = 1;
    while (got < expected && at + got < 32 && int8_t(text[row][at + got]) < int8_t(-64)) {
      point = point << 6 | uint(text[row][at + got] & uint8_t(0x3f));
      got++;
    }
    if (got != expected || (point >= 0xd800u && point < 0xe000u)) {
      point = replacement;
      report.y++;
      report.z = min(report.z, uint8_t(at));
    }
    hash = hash * 131u + point;
    report.x++;
    report.w = max(report.w, uint8_t(got));
    at += got;
  }
  hashes[row] = hash;
  reports[row] = report;
}
