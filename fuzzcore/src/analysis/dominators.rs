//! Dominator trees of graphs whose nodes are small numbers.

/// Marks a node that is not there or not reached.
const ABSENT: u32 = u32::MAX;

/// A directed graph. The edges of each node are stored together.
#[derive(Clone, Debug)]
pub(crate) struct Graph {
    spans: Vec<(u32, u32)>,
    targets: Vec<u32>,
}

impl Graph {
    pub fn new(nodes: usize) -> Self {
        Graph { spans: vec![(0, 0); nodes], targets: Vec::with_capacity(2 * nodes) }
    }

    pub fn add_node(&mut self) {
        self.spans.push((0, 0));
    }

    /// Gives `node` these edges, in place of any that it had.
    pub fn set_edges(&mut self, node: usize, targets: impl IntoIterator<Item = usize>) {
        let start = self.targets.len() as u32;
        self.targets.extend(targets.into_iter().map(|target| target as u32));
        self.spans[node] = (start, self.targets.len() as u32);
    }

    pub fn edges(&self, node: usize) -> &[u32] {
        let (start, end) = self.spans[node];
        &self.targets[start as usize..end as usize]
    }

    pub fn reversed(&self) -> Graph {
        let nodes = 0..self.spans.len();
        let mut spans = vec![(0, 0); nodes.len()];
        nodes.clone().flat_map(|node| self.edges(node)).for_each(|&target| spans[target as usize].1 += 1);
        let mut total = 0;
        for span in &mut spans {
            (*span, total) = ((total, total), total + span.1);
        }
        let mut targets = vec![0; total as usize];
        for node in nodes {
            for &target in self.edges(node) {
                let end = &mut spans[target as usize].1;
                targets[*end as usize] = node as u32;
                *end += 1;
            }
        }
        Graph { spans, targets }
    }

    /// The nodes that `root` reaches, in the reverse post-order of a search that takes edges in order.
    pub fn reverse_post_order(&self, root: usize) -> Vec<u32> {
        let mut order = Vec::with_capacity(self.spans.len());
        let mut next_edge = vec![ABSENT; self.spans.len()];
        let mut path = Vec::with_capacity(self.spans.len());
        next_edge[root] = self.spans[root].0;
        path.push(root as u32);
        while let Some(&node) = path.last() {
            let edge = next_edge[node as usize];
            if edge == self.spans[node as usize].1 {
                order.push(node);
                path.pop();
                continue;
            }
            next_edge[node as usize] += 1;
            let target = self.targets[edge as usize];
            if next_edge[target as usize] == ABSENT {
                next_edge[target as usize] = self.spans[target as usize].0;
                path.push(target);
            }
        }
        order.reverse();
        order
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: u32,
    /// The node dominates exactly those whose `enter` lies in `enter..enter + size`.
    enter: u32,
    size: u32,
}

impl Node {
    const UNREACHED: Node = Node { parent: ABSENT, enter: ABSENT, size: 0 };
}

#[derive(Clone, Debug)]
pub(crate) struct DominatorTree(Vec<Node>);

impl DominatorTree {
    /// Cooper, Harvey and Kennedy's iteration, pushing along edges so that no predecessor lists are needed.
    pub fn new(graph: &Graph, root: usize) -> Self {
        let order = graph.reverse_post_order(root);
        let mut nodes = vec![Node::UNREACHED; graph.spans.len()];
        // Until the tree is numbered, `enter` is the position in `order`.
        for (position, &node) in order.iter().enumerate() {
            nodes[node as usize].enter = position as u32;
        }
        nodes[root].parent = root as u32;
        let mut is_stable = false;
        let mut is_first_round = true;
        while !is_stable {
            is_stable = true;
            for &source in &order {
                for &target in graph.edges(source as usize) {
                    let old = nodes[target as usize].parent;
                    let new = if old == ABSENT { source } else { common_ancestor(&nodes, old, source) };
                    nodes[target as usize].parent = new;
                    // In the first round only a retreating edge can change a node that has been visited.
                    let was_visited = nodes[target as usize].enter <= nodes[source as usize].enter;
                    is_stable &= new == old || (is_first_round && !was_visited);
                }
            }
            is_first_round = false;
        }
        for &node in order[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[node as usize];
            nodes[parent as usize].size += size + 1;
        }
        // `size` now counts descendants. It is rebuilt as each child claims the next part of its parent's range.
        nodes[root].size = 1;
        for &node in &order[1..] {
            let Node { parent, size: descendants, .. } = nodes[node as usize];
            let parent_node = &mut nodes[parent as usize];
            let enter = parent_node.enter + parent_node.size;
            parent_node.size += descendants + 1;
            nodes[node as usize] = Node { parent, enter, size: 1 };
        }
        DominatorTree(nodes)
    }

    /// Puts the unreached node `child` right under `parent`, above all its other children if `adopts`, and adds a node.
    pub fn add_child(&mut self, parent: usize, child: usize, adopts: bool) {
        self.0.push(Node::UNREACHED);
        let Node { enter, size, .. } = self.0[parent];
        if size == 0 {
            return;
        }
        for node in self.0.iter_mut().filter(|node| node.size > 0) {
            if adopts && node.parent == parent as u32 && node.enter != enter {
                node.parent = child as u32;
            }
            node.size += u32::from(enter.wrapping_sub(node.enter) < node.size);
            node.enter += u32::from(node.enter > enter);
        }
        self.0[child] = Node { parent: parent as u32, enter: enter + 1, size: if adopts { size } else { 1 } };
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.0[node].size > 0
    }

    /// Reflexive. A node that the root does not reach neither dominates nor is dominated.
    pub fn dominates(&self, a: usize, b: usize) -> bool {
        self.0[b].enter.wrapping_sub(self.0[a].enter) < self.0[a].size
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        Some(self.0[node].parent as usize).filter(|&parent| self.is_reachable(node) && parent != node)
    }
}

fn common_ancestor(nodes: &[Node], mut a: u32, mut b: u32) -> u32 {
    while a != b {
        if nodes[a as usize].enter > nodes[b as usize].enter {
            a = nodes[a as usize].parent;
        } else {
            b = nodes[b as usize].parent;
        }
    }
    a
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;
    use crate::generator::Random;

    /// By the definition: `b` is reached, but not once `a` is cut off.
    fn dominates_by_search(graph: &Graph, a: usize, b: usize) -> bool {
        let mut cut = graph.clone();
        cut.set_edges(a, []);
        let reaches = |graph: &Graph| graph.reverse_post_order(0).contains(&(b as u32));
        reaches(graph) && (a == b || !reaches(&cut))
    }

    #[test]
    fn dominance_matches_its_definition_on_random_graphs() {
        for seed in 0..2000 {
            let random = Random::new(Seed(seed));
            let count = 1 + random.below(12);
            let mut graph = Graph::new(count);
            for node in 0..count {
                graph.set_edges(node, (0..random.below(4)).map(|_| random.below(count)));
            }
            let tree = DominatorTree::new(&graph.reversed().reversed(), 0);
            for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
                assert_eq!(tree.dominates(a, b), dominates_by_search(&graph, a, b), "seed {seed}: {a} over {b}");
            }
        }
    }
}
