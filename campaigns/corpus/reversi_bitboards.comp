#version 450
// The legal moves of reversi positions on 64-bit boards, and the discs that the first of them turns.
// Stored as: spirv1.0 optimised
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 16) in;
layout(set = 0, binding = 0, std430) buffer Data { u64vec2 boards[16]; };  // ours and theirs, then moves and turned
layout(set = 0, binding = 1) uniform buf1 { ivec4 strides; };

uint64_t slide(uint64_t discs, int stride) {
  int sideways = (stride + 12 & 7) - 4;
  uint64_t moved = stride > 0 ? discs << stride : discs >> -stride;
  if (sideways > 0) moved &= 0xfefefefefefefefeul;
  if (sideways < 0) moved &= 0x7f7f7f7f7f7f7f7ful;
  return moved;
}

uint64_t run(uint64_t from, uint64_t theirs, int stride) {
  uint64_t all = 0ul;
  for (uint64_t front = slide(from, stride) & theirs; front != 0ul; front = slide(front, stride) & theirs) {
    all |= front;
  }
  return all;
}

void main() {
  u64vec2 board = boards[gl_LocalInvocationIndex];
  uint64_t moves = 0ul;
  for (int i = 0; i < 8; i++) {
    int stride = i < 4 ? strides[i] : -strides[i - 4];
    moves |= slide(run(board.x, board.y, stride), stride) & ~(board.x | board.y);
  }
  uint64_t first = moves & uint64_t(-int64_t(moves));
  uint64_t turned = 0ul;
  for (int i = 0; i < 8 && first != 0ul; i++) {
    int stride = i < 4 ? strides[i] : -strides[i - 4];
    uint64_t line = run(first, board.y, stride);
    if ((slide(line, stride) & board.x) == 0ul) continue;
    turned |= line;
  }
  boards[gl_LocalInvocationIndex] = u64vec2(moves, turned);
}
