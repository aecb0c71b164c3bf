//! A YAML file as a tree that knows where each part stands. Scalars stay text: `007` is not a number unless asked.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use granit_parser::{Event, Parser, StructureStyle};

type Span = Range<usize>;
type Mistake = (Span, String);

const MAX_DEPTH: usize = 64;
/// Aliases of aliases grow without bound.
const MAX_ALIASED_NODES: usize = 100_000;
/// These two count the copies that anchors and aliases make.
const MAX_NODES: usize = 2_000_000;
const MAX_TEXT_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Empty,
    Scalar {
        text: String,
        is_plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn text(&self) -> &str {
        match &self.value {
            Value::Scalar { text, .. } => text,
            _ => "",
        }
    }

    /// The place of the entry that `path` leads to, or of the last one on the way.
    pub fn locate<S: AsRef<str>>(&self, path: &[S]) -> Span {
        self.find(path).1
    }

    /// That entry, with its place.
    pub fn find<S: AsRef<str>>(&self, path: &[S]) -> (&Self, Span) {
        let (mut node, mut span) = (self, 0..0);
        for key in path.iter().map(AsRef::as_ref) {
            let entry = match &node.value {
                Value::Map(entries) => {
                    entries.iter().find(|(name, _)| name.text() == key).map(|(name, value)| (name, value))
                }
                Value::List(items) => key.parse().ok().and_then(|at: usize| items.get(at)).map(|item| (item, item)),
                _ => None,
            };
            let Some((name, value)) = entry else { break };
            (node, span) = (value, if value.text().is_empty() { &name.span } else { &value.span }.clone());
        }
        (node, span)
    }

    /// The byte of `file` that follows the start `before` of this scalar. YAML folds and indents only space, so the
    /// other characters are counted.
    pub fn place_after(&self, before: &str, file: &str) -> usize {
        let is_quoted = matches!(self.value, Value::Scalar { is_plain: false, .. });
        let written = &file[self.span.clone()];
        let quote = written
            .chars()
            .next()
            .filter(|&first| is_quoted && "'\"".contains(first) && written.ends_with(first) && written != self.text());
        let mut left = before.chars().filter(|character| !character.is_whitespace()).count();
        let mut chars = written.char_indices().skip(usize::from(quote.is_some()));
        while let Some((at, character)) = chars.next() {
            let is_space = match (quote, character) {
                (Some('"'), '\\') => chars.next().is_some_and(|(_, escaped)| {
                    chars
                        .by_ref()
                        .take([('x', 2), ('u', 4), ('U', 8)].iter().find(|it| it.0 == escaped).map_or(0, |it| it.1))
                        .for_each(drop);
                    escaped.is_whitespace() || "nrt".contains(escaped)
                }),
                (Some('\''), '\'') => chars.next().is_none(),
                _ => character.is_whitespace(),
            };
            if !is_space && left == 0 {
                return self.span.start + at;
            }
            left -= usize::from(!is_space);
        }
        self.span.start
    }

    /// Removes the entry at the given positions, innermost first, and returns its path.
    pub fn cut(&mut self, entries: &[usize]) -> Vec<String> {
        let Some((&at, inner)) = entries.split_last() else { return Vec::new() };
        let (key, below) = match &mut self.value {
            Value::Map(map) if inner.is_empty() => (map.remove(at).0.text().to_owned(), Vec::new()),
            Value::Map(map) => (map[at].0.text().to_owned(), map[at].1.cut(inner)),
            Value::List(items) if inner.is_empty() => (at.to_string(), items.remove(at).cut(inner)),
            Value::List(items) => (at.to_string(), items[at].cut(inner)),
            _ => return Vec::new(),
        };
        [vec![key], below].concat()
    }

    fn size(&self) -> Size {
        let own = Size { nodes: 1, bytes: self.text().len() };
        match &self.value {
            Value::List(items) => items.iter().fold(own, |size, item| size.plus(item.size())),
            Value::Map(entries) => {
                entries.iter().fold(own, |size, (key, value)| size.plus(key.size()).plus(value.size()))
            }
            _ => own,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

impl Size {
    fn plus(self, more: Self) -> Self {
        Self { nodes: self.nodes + more.nodes, bytes: self.bytes + more.bytes }
    }

    fn grow(&mut self, more: Self, span: &Span) -> Result<(), Mistake> {
        *self = self.plus(more);
        let limit = match *self {
            Self { nodes, .. } if nodes > MAX_NODES => format!("{MAX_NODES} values"),
            Self { bytes, .. } if bytes > MAX_TEXT_BYTES => format!("{} MiB of text", MAX_TEXT_BYTES >> 20),
            _ => return Ok(()),
        };
        Err((span.clone(), format!("with its anchors and aliases, the file has more than {limit}")))
    }
}

/// The tree, unless the file is not YAML at all, and the mistakes found on the way.
pub fn parse(text: &str) -> (Option<Node>, Vec<Mistake>) {
    let mut builder = Builder {
        text,
        open: Vec::new(),
        anchors: HashMap::new(),
        aliased_nodes: 0,
        size: Size::default(),
        root: None,
        mistakes: Vec::new(),
    };
    let mut after_unquoted = false;
    let built = Parser::new_from_str(text).try_for_each(|event| {
        let (event, span) = event.map_err(|error| {
            let at = error.marker().byte_offset().unwrap_or(0).min(text.len());
            (at..at, format!("this is not valid YAML: {}", error.info()))
        })?;
        let span = span.start.byte_offset().unwrap_or(0)..span.end.byte_offset().unwrap_or(0);
        match &event {
            Event::Comment { .. } if after_unquoted => builder.check_comment(&span),
            Event::Scalar { style, .. } => after_unquoted = style.is_plain(),
            _ => after_unquoted = false,
        }
        builder.mistakes.truncate(super::MOST_PROBLEMS);
        builder.take(event, span)
    });
    let root =
        built.map(|()| builder.root.take().unwrap_or_default()).map_err(|mistake| builder.mistakes.push(mistake));
    (root.ok(), builder.mistakes)
}

struct Builder<'a> {
    text: &'a str,
    open: Vec<Collection>,
    anchors: HashMap<usize, Node>,
    aliased_nodes: usize,
    size: Size,
    root: Option<Node>,
    mistakes: Vec<Mistake>,
}

struct Collection {
    children: Vec<Node>,
    span: Span,
    anchor: usize,
    is_flow: bool,
}

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Mistake> {
        let (node, anchor) = match event {
            Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                if self.open.len() == MAX_DEPTH {
                    return Err((span, format!("this is nested more than {MAX_DEPTH} deep")));
                }
                self.open.push(Collection {
                    children: Vec::new(),
                    span,
                    anchor: anchor_id,
                    is_flow: style == StructureStyle::Flow,
                });
                return Ok(());
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Collection { children, span, anchor, is_flow }) = self.open.pop() else { return Ok(()) };
                let value = if matches!(event, Event::SequenceEnd { .. }) {
                    Value::List(children)
                } else {
                    Value::Map(self.pair(children, is_flow))
                };
                (Node { value, span }, anchor)
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_plain = style.is_plain();
                let is_empty = is_plain && (value.is_empty() || value == "~");
                let value = if is_empty { Value::Empty } else { Value::Scalar { text: value.into_owned(), is_plain } };
                (Node { value, span }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let node = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or((span.clone(), "an alias cannot stand inside its own anchor".to_owned()))?;
                self.aliased_nodes += node.size().nodes;
                if self.aliased_nodes > MAX_ALIASED_NODES {
                    return Err((span, format!("the aliases stand for more than {MAX_ALIASED_NODES} values")));
                }
                self.size.grow(node.size(), &span)?;
                (node.clone(), 0)
            }
            _ => return Ok(()),
        };
        self.size.grow(Size { nodes: 1, bytes: node.text().len() }, &node.span)?;
        if anchor != 0 {
            self.size.grow(node.size(), &node.span)?;
            self.anchors.insert(anchor, node.clone());
        }
        match (self.open.last_mut(), &self.root) {
            (Some(parent), _) => parent.children.push(node),
            (None, None) => self.root = Some(node),
            (None, Some(_)) if matches!(node.value, Value::Empty) => {}
            (None, Some(_)) => {
                return Err((node.span, "a file holds one document, but another starts here".to_owned()));
            }
        }
        Ok(())
    }

    fn pair(&mut self, children: Vec<Node>, is_flow: bool) -> Vec<(Node, Node)> {
        let mut entries: Vec<(Node, Node)> = Vec::new();
        let mut keys = HashSet::new();
        let (mut children, mut open_brackets) = (children.into_iter(), 0);
        let opened = |text: &str| text.matches('(').count() as isize - text.matches(')').count() as isize;
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            // Between braces YAML splits `{price: decimal(10,2)}` at the comma, which nobody means.
            if let Some((_, Node { value: Value::Scalar { text, is_plain: true }, span })) = entries.last_mut()
                && is_flow
                && matches!(value.value, Value::Empty)
                && open_brackets > 0
                && let Some(rest) = self.text.get(span.end..key.span.end)
            {
                text.push_str(rest);
                open_brackets += opened(rest);
                span.end = key.span.end;
            } else if keys.insert(key.text().to_owned()) {
                open_brackets = opened(value.text());
                entries.push((key, value));
            } else {
                self.mistakes.push((key.span.clone(), format!("`{}` is given twice", key.text())));
            }
        }
        entries
    }

    /// ` #NAME` and `#{...}` are comments to YAML, and would silently cut a statement short.
    fn check_comment(&mut self, span: &Span) {
        let (before, comment) = self.text.split_at(span.start);
        let has_own_line = before.rsplit(['\n', '\r']).next().is_some_and(|line| line.trim().is_empty());
        let first = comment.trim_start_matches('#').chars().next().unwrap_or(' ');
        if first == '{' || !has_own_line && !first.is_whitespace() {
            let message =
                "YAML takes this for a comment and drops it; put the whole value in quotes, or a space after the `#`";
            self.mistakes.push((span.clone(), message.to_owned()));
        }
    }
}
