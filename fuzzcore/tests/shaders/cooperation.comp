#version 450
// Barriers, subgroup operations, atomics, and memory whose every access counts.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 16) in;
layout(binding = 0) uniform Settings { uint zero; uint one; uint two; int rounds; };
layout(binding = 1) buffer Counters { coherent uint total; volatile uint flag; uint lanes[]; };
layout(binding = 2, r32ui) uniform uimage2D tally;
layout(push_constant) uniform Push { uvec2 origin; };
shared uint tile[16];
uint carried = 1u;

uint exchange(uint value, uint lane) {
    tile[lane] = value;
    memoryBarrierShared();
    barrier();
    uint neighbour = tile[(lane + 1u) % 16u];
    barrier();
    return neighbour;
}

uint bump() {
    carried *= 3u;
    return carried;
}

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint value = lanes[lane] + flag;
    for (int round = 0; round < rounds; round++) {
        uint before = carried;
        value = exchange(value, lane) + bump();
        value ^= before;
        if (subgroupAny(value > 100u)) value = subgroupBroadcast(value, 1u) + subgroupQuadSwapHorizontal(value);
        value += subgroupClusteredAdd(value & 7u, 2u) + subgroupQuadBroadcast(value, 2u);
    }
    uint squares[4];
    [[dependency_infinite]] for (uint index = 0u; index < 4u; index++) squares[index] = index * value;
    if (two != 0u) value = value / two + (value << one);
    atomicAdd(total, squares[lane & 3u]);
    atomicCompSwap(lanes[lane], zero, value);
    imageAtomicMax(tally, ivec2(origin), value);
}
