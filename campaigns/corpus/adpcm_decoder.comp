#version 450
// Decodes blocks of adaptive four-bit differences to saturated 16-bit stereo samples.
// Stored as: spirv1.3
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 16) in;
layout(set = 0, binding = 0, std430) buffer Data { i16vec2 starts[16]; uint16_t codes[16][4]; i16vec2 samples[16][8]; };
layout(set = 0, binding = 1) uniform buf1 { ivec2 stepRange; };

struct Channel { int16_t level; uint16_t step; };

const uint16_t growth[8] = uint16_t[](14us, 14us, 15us, 15us, 19us, 26us, 32us, 38us);

void advance(inout Channel channel, uint16_t code) {
  uint16_t size = code & 7us;
  int difference = int(channel.step) * int(size * 2us + 1us) >> 3;
  if ((code & 8us) != 0us) {
    difference = -difference;
  }
  channel.level = int16_t(clamp(int(channel.level) + difference, -32768, 32767));
  channel.step = uint16_t(clamp(int(channel.step) * int(growth[int(size)]) >> 4, stepRange.x, stepRange.y));
}

void main() {
  uint block = gl_LocalInvocationIndex;
  Channel left = Channel(starts[block].x, 400us);
  Channel right = Channel(starts[block].y, uint16_t(abs(left.level / 16s)) + 16us);
  for (int i = 0; i < 8; i++) {
    uint16_t pair = codes[block][i / 2] >> (i % 2 * 8);
    advance(left, pair & 15us);
    advance(right, pair >> 4 & 15us);
    samples[block][i] = i16vec2(left.level, right.level);
  }
}
