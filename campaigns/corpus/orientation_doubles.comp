#version 450
// Gift-wraps the convex hulls of point sets, with orientation tests that are exact in doubles.
layout(local_size_x = 8) in;
layout(set = 0, binding = 0, std430) buffer Data { ivec2 points[8][8]; uint hulls[8]; uint areas[8]; };
layout(set = 0, binding = 1) uniform buf1 { int count; };

double turn(dvec2 a, dvec2 b, dvec2 c) {
  return determinant(dmat2(b - a, c - a));
}

void main() {
  uint set = gl_LocalInvocationIndex;
  dvec2 p[8];
  int start = 0;
  for (int i = 0; i < count; i++) {
    p[i] = dvec2(points[set][i]) * 0.5lf;
    if (p[i].x < p[start].x) start = i;
  }
  uint hull = 0u;
  double area = 0.0lf;
  int at = start;
  do {
    int next = at + 1 == count ? 0 : at + 1;
    for (int i = 0; i < count; i++) {
      if (i != at && turn(p[at], p[next], p[i]) < 0.0lf) next = i;
    }
    area += turn(p[start], p[at], p[next]);
    hull = hull << 4 | uint(next + 1);
    at = next;
  } while (at != start);
  hulls[set] = hull;
  areas[set] = uint(floor(area * 0.0009765625lf));
}
