#version 450
// A fully connected layer in 8-bit integers, with 16-bit products, rounding, saturation and a leaky activation.
// Stored as: spirv1.3 optimised
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
layout(local_size_x = 8) in;
layout(set = 0, binding = 0, std430) buffer Data { int inputs[4]; int weights[32][4]; int outputs[8]; };
layout(set = 0, binding = 1) uniform buf1 { ivec4 scheme; };  // zero point, multiplier, shift, words of input

int8_t requantise(int sum) {
  int scaled = (sum * scheme.y + (1 << (scheme.z - 1))) >> scheme.z;
  int8_t value = int8_t(clamp(scaled, -128, 127));
  return value < int8_t(0) ? value / int8_t(8) : value;
}

void main() {
  uint word = gl_LocalInvocationIndex;
  i8vec4 result = i8vec4(0);
  for (int lane = 0; lane < 4; lane++) {
    int sum = 0;
    for (int i = 0; i < scheme.w; i++) {
      i16vec4 activation = i16vec4(unpack8(inputs[i])) - int16_t(scheme.x);
      i16vec4 products = activation * i16vec4(unpack8(weights[word * 4u + uint(lane)][i]));
      sum += int(products.x) + int(products.y) + int(products.z) + int(products.w);
    }
    result[lane] = requantise(sum);
  }
  outputs[word] = pack32(result);
}
