#version 450
// Built-in blocks, laid-out types, and pointers into physical storage.
#extension GL_EXT_buffer_reference : require
struct Bone { mat4 pose; float weights[2]; };
layout(buffer_reference) buffer Chain;
layout(buffer_reference) buffer Chain { Chain next; vec4 offset; };
layout(binding = 0) uniform Skeleton { int count; float scale; Bone bones[2]; Chain chain; };
layout(location = 0) in vec4 position;
layout(location = 1) in ivec2 joints;
layout(location = 0) out Surface { vec3 normal; flat int bone; } surface;

vec4 move(Bone bone, vec4 point) {
    for (int index = 0;; index++) {
        if (index >= count) return point;
        point += bone.pose * point * bone.weights[index & 1];
    }
}

void main() {
    vec4 moved = move(bones[joints.x], position);
    Chain link = chain;
    do {
        moved += link.offset;
        link = link.next;
    } while (moved.w < scale);
    gl_Position = moved * bones[joints.y].pose;
    gl_PointSize = float(gl_VertexIndex);
    surface.normal = cross(moved.xyz, position.xyz);
    surface.bone = joints.x % max(count, 1);
}
