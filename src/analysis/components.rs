//! The strongly connected components of a graph, by Tarjan's algorithm.

/// The sets of nodes that can each reach one another. A component comes after all that it reaches,
/// so in a call graph callees come first. `edges[n]` lists the successors of node `n`.
pub fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const DONE: usize = usize::MAX;
    // A node's number is its place on `open`, from 1, and falls to the least that it can reach.
    let mut lowest = vec![0; edges.len()];
    let (mut open, mut found) = (Vec::new(), Vec::new());
    // Recursion would overflow the stack on a long chain.
    let mut path = Vec::new();
    for root in 0..edges.len() {
        let mut next = Some(root);
        while next.is_some() || !path.is_empty() {
            if let Some(node) = next.filter(|&node| lowest[node] == 0) {
                open.push(node);
                lowest[node] = open.len();
                path.push((node, open.len(), edges[node].iter()));
            }
            let Some((node, number, rest)) = path.last_mut() else { break };
            next = rest.next().copied();
            if next.is_some() {
                continue;
            }
            let (node, number) = (*node, *number);
            path.pop();
            lowest[node] = edges[node].iter().map(|&to| lowest[to]).fold(number, usize::min);
            if lowest[node] == number {
                let component = open.split_off(number - 1);
                component.iter().for_each(|&member| lowest[member] = DONE);
                found.push(component);
            }
        }
    }
    found
}

/// Whether a component has an edge within it, as a lone node may not.
pub fn is_cycle(component: &[usize], edges: &[Vec<usize>]) -> bool {
    match *component {
        [only] => edges[only].contains(&only),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use petgraph::algo::kosaraju_scc;
    use petgraph::graph::{DiGraph, NodeIndex};

    use super::*;

    #[test]
    fn components_equal_petgraphs_and_follow_what_they_reach() {
        for seed in 0..500 {
            let (mut random, size) = (fastrand::Rng::with_seed(seed), 1 + seed as usize % 25);
            let mut targets = |_| (0..random.usize(..3)).map(|_| random.usize(..size)).collect();
            let edges: Vec<Vec<usize>> = (0..size).map(&mut targets).collect();
            let mut graph = DiGraph::<(), ()>::new();
            edges.iter().for_each(|_| _ = graph.add_node(()));
            let ours = components(&edges);
            let place = |node| ours.iter().position(|it| it.contains(&node)).unwrap();
            for (from, targets) in edges.iter().enumerate() {
                for &to in targets {
                    graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
                    assert!(place(to) <= place(from), "seed {seed}");
                }
            }
            let theirs = kosaraju_scc(&graph);
            assert_eq!(ours.len(), theirs.len(), "seed {seed}");
            for component in theirs {
                assert!(
                    component.iter().all(|it| place(it.index()) == place(component[0].index()))
                );
            }
        }
    }
}
