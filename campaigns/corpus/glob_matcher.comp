#version 450
// Matches names against wildcard patterns with classes, backtracking to the last star.
// Stored as: spirv1.0 optimised
layout(local_size_x = 8) in;
struct Case { uint pattern[3]; uint name[3]; int verdict; };
layout(set = 0, binding = 0, std430) buffer Data { Case cases[8]; };
layout(set = 0, binding = 1) uniform buf1 { int patience; };

uint letter(uint words[3], int index) {
  return bitfieldExtract(words[index / 4], index % 4 * 8, 8);
}

// Whether the item at `p` takes the letter. It moves `p` past the item either way.
bool takes(uint pattern[3], inout int p, uint c) {
  uint item = letter(pattern, p++);
  if (item != 91u) return item == 63u || item == c;
  bool isInside = c >= letter(pattern, p) && c <= letter(pattern, p + 2);
  p += 4;
  return isInside;
}

int match(Case test) {
  int p = 0, n = 0, star = -1, resume = 0;
  for (int step = 1; step <= patience; step++) {
    uint item = letter(test.pattern, p), c = letter(test.name, n);
    if (item == 42u) {
      star = ++p;
      resume = n;
    } else if (c == 0u) {
      return item == 0u ? step : -step;
    } else if (item != 0u && takes(test.pattern, p, c)) {
      n++;
    } else if (star >= 0) {
      p = star;
      n = ++resume;
    } else {
      return -step;
    }
  }
  return 0;
}

void main() {
  cases[gl_LocalInvocationIndex].verdict = match(cases[gl_LocalInvocationIndex]);
}
