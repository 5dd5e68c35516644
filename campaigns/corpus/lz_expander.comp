#version 450
// Expands streams of literals, runs and overlapping back references into a window, and checks it with Adler's sums.
// Stored as: spirv1.3 optimised
layout(local_size_x = 16) in;
layout(set = 0, binding = 0, std430) buffer Data { uint tokens[16][8]; uvec2 checks[16]; };
layout(push_constant) uniform Push { int capacity; };

uint window[32];
int filled = 0;

bool put(uint value) {
  if (filled == capacity) return false;
  window[filled++] = value & 255u;
  return true;
}

// The number of tokens that were expanded in full.
int expand(uint stream) {
  for (int i = 0; i < 8; i++) {
    uint token = tokens[stream][i];
    int count = int(token >> 2 & 7u) + 1;
    int back = int(token >> 5 & 7u) + 1;
    if ((token & 3u) >= 2u && back <= filled) {
      do {
        if (!put(window[filled - back])) return i;
      } while (--count > 0);
    } else if ((token & 1u) == 0u) {
      for (uint bytes = token >> 8; bytes != 0u; bytes >>= 8) {
        if (!put(bytes)) return i;
      }
    } else {
      while (count-- > 0) {
        if (!put(token >> 24)) return i;
      }
    }
  }
  return 8;
}

void main() {
  int done = expand(gl_LocalInvocationIndex);
  uvec2 sums = uvec2(1u, 0u);
  for (int i = 0; i < filled; i++) {
    sums.x += window[i];
    sums.y = (sums.y + sums.x) % 65521u;
  }
  checks[gl_LocalInvocationIndex] = uvec2(sums.y << 16 | sums.x, done << 8 | filled);
}
