//! As much of XInclude and XPath as XDMF's writers use to repeat a mesh: names, `*`, `//`, and tests of a number, of an
//! attribute or of `self::`.

use roxmltree::Node;
use tetrascope_core::error::{Result, ensure, failure};

fn passes(node: Node, test: &str) -> bool {
    test.split(" or ").map(str::trim).any(|test| match (test.strip_prefix("self::"), test.split_once('=')) {
        (Some(name), _) => node.has_tag_name(name),
        (None, Some((name, value))) => {
            node.attribute(name.trim_matches(['@', ' '])) == Some(value.trim_matches(['"', '\'', ' ']))
        }
        (None, None) => node.has_attribute(test.trim_start_matches('@')),
    })
}

/// The children that one step of a path picks, such as `Grid[@Name="mesh"][1]`. A number alone counts all children.
fn step<'a, 'input>(parent: Node<'a, 'input>, step: &str) -> Vec<Node<'a, 'input>> {
    let mut parts = step.split('[').map(|part| part.trim_end_matches(']'));
    let name = parts.next().unwrap_or("");
    let is_number = name.parse::<usize>().is_ok();
    let is_named = |child: &Node| child.is_element() && (name == "*" || is_number || child.has_tag_name(name));
    let mut found: Box<dyn Iterator<Item = Node>> = Box::new(parent.children().filter(is_named));
    for test in is_number.then_some(name).into_iter().chain(parts).take(8) {
        found = match test.parse::<usize>() {
            Ok(number) => Box::new(found.nth(number.wrapping_sub(1)).into_iter()),
            Err(_) => Box::new(found.filter(move |&node| passes(node, test))),
        };
    }
    found.collect()
}

pub fn select<'a, 'input>(from: Node<'a, 'input>, path: &str) -> Result<Vec<Node<'a, 'input>>> {
    let mut depth = 0;
    let steps = path.trim().split(|letter: char| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        letter == '/' && depth == 0
    });
    let mut nodes = vec![from.document().root()];
    for own in steps.skip(1) {
        nodes = match own {
            "" => nodes.iter().flat_map(Node::descendants).collect(),
            _ => nodes.iter().flat_map(|&node| step(node, own)).collect(),
        };
        nodes.sort();
        nodes.dedup();
    }
    ensure!(!nodes.is_empty(), "what `{path:.200}` points to is missing");
    Ok(nodes)
}

/// Finds what is included, and remembers it, since every time of a series includes the same.
#[derive(Default)]
pub struct Includes<'a, 'input>(std::collections::HashMap<&'a str, Vec<Node<'a, 'input>>>);

impl<'a, 'input> Includes<'a, 'input> {
    /// The elements in a node, with those that it includes.
    pub fn children(&mut self, parent: Node<'a, 'input>) -> Result<Vec<Node<'a, 'input>>> {
        let mut children = Vec::new();
        for child in parent.children().filter(Node::is_element) {
            if child.tag_name().name() != "include" {
                children.push(child);
                continue;
            }
            ensure!(
                child.attribute("href").is_none_or(str::is_empty),
                "XML that is included from another file cannot be read"
            );
            let pointer = child.attribute("xpointer").ok_or_else(|| failure!("an include's xpointer is missing"))?;
            if !self.0.contains_key(pointer) {
                let path = pointer.split_once('(').map_or(pointer, |(_, inner)| inner.trim_end_matches(')'));
                self.0.insert(pointer, select(child, path)?);
            }
            children.extend(&self.0[pointer]);
        }
        Ok(children)
    }
}
