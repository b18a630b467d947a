//! Walking and drawing trees.

use std::fmt::Write;

use crate::deep;

/// A plan at any stage.
pub trait Tree: Sized {
    /// This node's own line.
    fn label(&self) -> String;

    fn children(&self) -> Vec<&Self>;

    /// Trees that hang off this node's expressions, such as subqueries.
    fn inner_trees(&self) -> Vec<&Self> {
        Vec::new()
    }

    /// Every node, in the order of the lines of [`Self::tree_string`].
    fn walk(&self) -> Vec<&Self> {
        let (mut pending, mut nodes) = (vec![self], Vec::new());
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(node.inner_trees().into_iter().chain(node.children()).rev());
        }
        nodes
    }

    fn tree_string(&self) -> String {
        self.tree_string_with(&mut Self::label)
    }

    /// The tree with other labels.
    fn tree_string_with(&self, label: &mut dyn FnMut(&Self) -> String) -> String {
        let mut out = String::new();
        draw(self, &mut Vec::new(), label, &mut out);
        out
    }

    /// The tree with each line numbered from `00`.
    fn numbered_tree_string(&self) -> String {
        self.tree_string().lines().enumerate().map(|(number, line)| format!("{number:02} {line}\n")).collect()
    }
}

/// `is_last` says, for each level down to `node`, whether the path takes the last child.
fn draw<T: Tree>(node: &T, is_last: &mut Vec<bool>, label: &mut dyn FnMut(&T) -> String, out: &mut String) {
    if let Some((last, above)) = is_last.split_last() {
        out.extend(above.iter().map(|last| if *last { "   " } else { ":  " }));
        out.push_str(if *last { "+- " } else { ":- " });
    }
    _ = writeln!(out, "{}", label(node));
    let mut draw_all = |nodes: &[&T], is_last: &mut Vec<bool>| {
        for (at, child) in nodes.iter().enumerate() {
            is_last.push(at + 1 == nodes.len());
            deep(|| draw(*child, is_last, label, out));
            is_last.pop();
        }
    };
    let children = node.children();
    is_last.push(children.is_empty());
    draw_all(&node.inner_trees(), is_last);
    is_last.pop();
    draw_all(&children, is_last);
}
