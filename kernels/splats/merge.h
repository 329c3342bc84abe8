// A binary tree while it is built from its leaves up.
#pragma once
#include "node.h"

// An inner node's two children, and the part that the second has in it. The largest cost of any merge and the number
// of inner nodes are those of its subtree.
SHARED_STRUCT(Merge, 4, u32 first, u32 second, float share, float largest_cost, u32 inner_nodes);

// All nodes in the order of their making, the leaves first. `colors` are base colours, and `merges` starts at the first
// inner node. `importances` scale the costs, and may be null.
SHARED_STRUCT(Forest, 8, Gaussian* gaussians, Node* nodes, Vec3* colors, float* importances, Merge* merges, u32 leaves);
