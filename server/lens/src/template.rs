//! Description templates. A missing value takes its label, its brackets and its separator with it.

use indexmap::IndexSet;

use crate::terms::Term;

#[derive(Clone, Debug)]
pub struct Template(Vec<Element>);

#[derive(Clone, Debug)]
struct Element {
    is_spaced: bool,
    part: Part,
}

#[derive(Clone, Debug)]
enum Part {
    Value(usize),
    Words {
        text: String,
        /// The attribute without which they are left out.
        needs: Option<usize>,
        says: Vec<Term>,
    },
    /// Stands once between any two things that are written.
    Separator(char),
    /// The `x` of `{width} x {height}`, which needs both of its neighbours.
    Link(char),
    Open(char),
    Close(char),
}

pub enum Flaw {
    Unclosed,
    UnknownAttribute(String),
}

/// What a template is filled from.
pub trait Filling {
    fn has(&self, attribute: usize) -> bool;
    fn write(&mut self, attribute: usize, out: &mut String);
    /// Hears of the terms in the template's own words, as they are written.
    fn said(&mut self, terms: &[Term]);
}

impl Template {
    pub fn parse(text: &str, attributes: &IndexSet<String>) -> Result<Self, Flaw> {
        let is_special = |character: char| character.is_whitespace() || "{}()[]（）,;|，、；".contains(character);
        let (mut elements, mut rest) = (Vec::<Element>::new(), text.trim());
        while let Some(first) = rest.trim_start().chars().next() {
            let is_spaced = rest.starts_with(char::is_whitespace);
            rest = rest.trim_start();
            let mut length = first.len_utf8();
            let part = match first {
                '{' => {
                    let (name, _) = rest[1..].split_once('}').ok_or(Flaw::Unclosed)?;
                    length = name.len() + 2;
                    Part::Value(
                        attributes.get_index_of(name.trim()).ok_or_else(|| Flaw::UnknownAttribute(name.to_owned()))?,
                    )
                }
                '}' => return Err(Flaw::Unclosed),
                '(' | '[' | '（' => Part::Open(first),
                ')' | ']' | '）' => Part::Close(first),
                _ if is_special(first) => Part::Separator(first),
                _ => {
                    length = rest.find(is_special).unwrap_or(rest.len());
                    match &rest[..length] {
                        "x" | "X" | "×" | "*" | "@" => Part::Link(first),
                        "-" | "–" | "—" | "/" | ":" => Part::Separator(first),
                        word => Part::Words { text: word.to_owned(), needs: None, says: Vec::new() },
                    }
                }
            };
            rest = &rest[length..];
            // Words run together, so that a term may have several; but `L=` and `-pin` belong to their values.
            let is_glued = |at: usize| {
                elements.get(at).is_some_and(|element| !element.is_spaced)
                    && at > 0
                    && matches!(elements[at - 1].part, Part::Value(_))
            };
            let stands_apart = is_glued(elements.len().wrapping_sub(1)) || rest.starts_with('{');
            match (elements.last_mut().map(|last| &mut last.part), part) {
                (Some(Part::Words { text, .. }), Part::Words { text: more, .. }) if !stands_apart => {
                    text.extend([" ", &more])
                }
                (_, part) => elements.push(Element { is_spaced, part }),
            }
        }
        Ok(Self(elements))
    }

    /// Lets `learn` rewrite each run of the template's own words and say which terms it has, and whether it names the
    /// item. Other words are tied to the value that they label.
    pub fn with_words(mut self, mut learn: impl FnMut(&mut String) -> (Vec<Term>, bool)) -> Self {
        let value = |element: Option<&Element>| match element?.part {
            Part::Value(attribute) => Some(attribute),
            _ => None,
        };
        for place in 0..self.0.len() {
            let (before, after) = (value(self.0.get(place.wrapping_sub(1))), value(self.0.get(place + 1)));
            let is_first_clause =
                !self.0[..place].iter().any(|element| matches!(element.part, Part::Separator(_) | Part::Open(_)));
            let glued = after
                .filter(|_| !self.0[place + 1].is_spaced && place > 0)
                .or(before.filter(|_| !self.0[place].is_spaced));
            let near = if is_first_clause { after.filter(|_| place > 0) } else { after.or(before) };
            if let Part::Words { text, needs, says } = &mut self.0[place].part {
                let is_name;
                (*says, is_name) = learn(text);
                *needs = glued.or(near).filter(|_| !is_name);
            }
        }
        self
    }

    pub fn fill(&self, filling: &mut impl Filling, out: &mut String) {
        // What waits for something to follow it: a separator or link, and brackets.
        let (mut joint, mut opened): (Option<usize>, Option<usize>) = (None, None);
        let (mut follows_written, mut is_spaced) = (false, false);
        for (place, element) in self.0.iter().enumerate() {
            is_spaced |= element.is_spaced && joint.is_none_or(|joint| joint + 1 == place);
            let is_written = match &element.part {
                Part::Value(attribute) => filling.has(*attribute),
                Part::Words { needs, .. } => needs.is_none_or(|attribute| filling.has(attribute)),
                Part::Separator(_) | Part::Link(_) => {
                    let is_due = if let Part::Link(_) = element.part {
                        follows_written
                    } else {
                        !out.is_empty() && opened.is_none()
                    };
                    let outranks = |waiting: usize| !self.is_comma(waiting) || self.is_comma(place);
                    if is_due && joint.is_none_or(outranks) {
                        (joint, is_spaced) = (Some(place), false);
                    }
                    continue;
                }
                Part::Open(_) => {
                    opened = opened.or(Some(place));
                    continue;
                }
                Part::Close(bracket) => {
                    follows_written = opened.take().is_none();
                    if follows_written {
                        (joint, is_spaced) = (None, false);
                        out.push(*bracket);
                    }
                    continue;
                }
            };
            follows_written = is_written;
            if !is_written {
                is_spaced |=
                    joint.is_some_and(|joint| matches!(self.0[joint].part, Part::Link(_)) && self.0[joint].is_spaced);
                joint = joint.filter(|joint| !matches!(self.0[*joint].part, Part::Link(_)));
                continue;
            }
            if let Some(Element { is_spaced, part: Part::Separator(sign) | Part::Link(sign) }) =
                joint.take().map(|joint| &self.0[joint])
            {
                if *is_spaced {
                    out.push(' ');
                }
                out.push(*sign);
            }
            if std::mem::take(&mut is_spaced)
                && !out.is_empty()
                && (opened.is_none_or(|opened| self.0[opened].is_spaced))
            {
                out.push(' ');
            }
            if let Some(Part::Open(bracket)) = opened.take().map(|opened| &self.0[opened].part) {
                out.push(*bracket);
            }
            match &element.part {
                Part::Value(attribute) => filling.write(*attribute, out),
                Part::Words { text, says, .. } => {
                    out.push_str(text);
                    filling.said(says);
                }
                _ => {}
            }
        }
    }

    fn is_comma(&self, place: usize) -> bool {
        matches!(self.0[place].part, Part::Separator(',' | ';'))
    }
}
