#version 450
// A zoom blur whose taps move apart by channel, and which stops early where the picture is dark.
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 0) uniform buf0 { ivec3 zoom; };  // centre, taps
layout(set = 0, binding = 1) uniform sampler2D picture;

vec2 centreOf(ivec2 texel) {
  return (vec2(texel) + 0.5) / 256.0;
}

void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy) * 8;
  ivec2 outward = (texel - zoom.xy) >> 4;
  vec3 sum = texture(picture, centreOf(texel)).rgb;
  uint taps = 1u;
  for (int i = 1; i < zoom.z; i++) {
    vec3 tap;
    for (int channel = 0; channel < 3; channel++) {
      tap[channel] = textureLod(picture, centreOf(texel + outward * (i + channel)), 0.0)[channel];
    }
    if (tap.g < 0.126) break;
    sum += tap;
    taps++;
  }
  colour = vec4(sum / float(taps), 1.0);
}
