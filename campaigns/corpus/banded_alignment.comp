#version 450
// Edit distances between short DNA reads within a band, with transpositions, and given up once a row is too costly.
layout(local_size_x = 16) in;
layout(set = 0, binding = 0, std430) buffer Data { uvec2 reads[16]; int distances[16]; };
layout(set = 0, binding = 1) uniform buf1 { ivec3 limits; };  // bases, band, greatest distance

uint base(uint read, int index) {
  return read >> 2 * (index - 1) & 3u;
}

int align(uvec2 pair) {
  int rows[3][9];
  for (int j = 0; j <= 8; j++) rows[0][j] = j;
  for (int i = 1; i <= limits.x; i++) {
    int row = i % 3, above = (i + 2) % 3, least = i;
    rows[row][0] = i;
    for (int j = 1; j <= limits.x; j++) {
      if (abs(i - j) > limits.y) {
        rows[row][j] = 99;
        continue;
      }
      int cost = min(rows[above][j], rows[row][j - 1]) + 1;
      cost = min(cost, rows[above][j - 1] + int(base(pair.x, i) != base(pair.y, j)));
      if (i > 1 && j > 1 && base(pair.x, i) == base(pair.y, j - 1) && base(pair.x, i - 1) == base(pair.y, j)) {
        cost = min(cost, rows[(i + 1) % 3][j - 2] + 1);
      }
      rows[row][j] = cost;
      least = min(least, cost);
    }
    if (least > limits.z) return -i;
  }
  return rows[limits.x % 3][limits.x];
}

void main() {
  distances[gl_LocalInvocationIndex] = align(reads[gl_LocalInvocationIndex]);
}
