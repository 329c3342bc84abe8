// Choosing the nodes to draw.
#include "node.h"

// Each node decides alone: it draws if its parent is too large, and it is a leaf or small enough.
KERNEL(cut_by_size, const Node* nodes; Viewpoint viewpoint; u8* flags;) {
    Node node = nodes[i];
    bool fine_enough = node.first_child == NONE || size_of(node, viewpoint.eye) < viewpoint.limit;
    flags[i] = fine_enough && (node.parent == NONE || size_of(nodes[node.parent], viewpoint.eye) >= viewpoint.limit);
}
