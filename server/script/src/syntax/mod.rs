//! From the text of one level to a program: all that stands outside its tags is printed.
//!
//! The parser never sees data. It reads a *skeleton*, in which each piece of data is one [`HOLE`], so a program serves
//! every job and row whatever their values.

mod expressions;
mod lexer;
mod members;
mod parser;
mod statements;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Result,
    library::{Dispatch, Method},
    value::{Type, Value},
};

pub const HOLE: char = '\0';

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Job,
    Step,
    Task,
    Command,
    /// `#{…}`, which has a language of its own.
    Expression,
}

impl Level {
    pub fn signs(self) -> (&'static str, &'static str) {
        match self {
            Self::Job => ("<%", "%>"),
            Self::Step => ("<?", "?>"),
            Self::Task => ("<$", "$>"),
            Self::Command => ("<@", "@>"),
            Self::Expression => ("#{", "}"),
        }
    }
}

pub struct Program {
    pub level: Level,
    pub skeleton: String,
    pub statements: Vec<Statement>,
    pub functions: Vec<Function>,
    /// The bytes of the skeleton that each tag takes.
    pub tags: Vec<std::ops::Range<usize>>,
    pub mentions: Vec<(Mention, usize)>,
}

impl Program {
    pub fn parse(level: Level, skeleton: &str) -> Result<Self> {
        parser::Parser::new(level, skeleton, lexer::tokens(level, skeleton)?).program()
    }

    /// A program that prints the skeleton, whatever signs it holds.
    pub fn plain(skeleton: &str) -> Result<Self> {
        parser::Parser::new(Level::Command, skeleton, lexer::plain(skeleton)).program()
    }
}

/// A name that only the DSA as a whole can vouch for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mention {
    Step(String),
    StepOutput(String),
    Calendar(String),
    Function(String),
}

pub type Name = Arc<str>;

pub struct Function {
    pub name: Name,
    pub returns: Type,
    pub params: Vec<(Type, Name)>,
    pub body: Vec<Statement>,
    /// How deep its statements and expressions lie, which bounds the stack that one call takes.
    pub depth: usize,
}

pub enum Segment {
    Code(String),
    Hole(usize),
}

pub enum Statement {
    Write(Vec<Segment>),
    Print(Expression),
    Evaluate(Expression),
    Declare(Vec<(Type, Name, Option<Expression>)>),
    Block(Vec<Statement>),
    If(Expression, Box<Statement>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    Each(Type, Name, Expression, Box<Statement>),
    /// Each case has its label, or none for `default`, and the place of its first statement.
    Switch(Expression, Vec<(Option<Expression>, usize)>, Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expression>),
    Throw(Expression),
    Try(Vec<Statement>, Vec<Catch>, Vec<Statement>),
}

pub struct Loop {
    pub at: usize,
    pub start: Vec<Statement>,
    pub condition: Option<Expression>,
    pub update: Vec<Expression>,
    pub body: Statement,
    /// False for `do … while`.
    pub tests_first: bool,
}

pub struct Catch {
    pub classes: Vec<String>,
    pub name: Name,
    pub body: Vec<Statement>,
}

pub struct Expression {
    /// Its byte in the skeleton.
    pub at: usize,
    pub form: Form,
}

type Inner = Box<Expression>;

pub enum Form {
    Constant(Value),
    Hole(usize),
    /// A string literal with data in it.
    Quoted(Vec<Segment>),
    Name(Name),
    /// BeanShell's `name == void`.
    IsVoid(Name),
    Unary(Prefix, Inner),
    Binary(Operator, Inner, Inner),
    And(Inner, Inner),
    Or(Inner, Inner),
    Choose(Inner, Inner, Inner),
    Assign(Option<Operator>, Inner, Inner),
    Increment {
        target: Inner,
        by: i32,
        gives_old: bool,
    },
    Cast(Type, Inner),
    InstanceOf(Inner, String),
    Index(Inner, Inner),
    Member(Inner, Name),
    Static(&'static Method, Vec<Expression>),
    Call(Inner, Dispatch, Vec<Expression>),
    Function(Name, Vec<Expression>),
    /// The type of the innermost items, and the length of each dimension.
    NewArray(Type, Vec<Expression>),
    /// An array, or without a type a list.
    Items(Option<Type>, Vec<Expression>),
    NewException(String, Vec<Expression>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefix {
    Minus,
    Plus,
    Not,
    Complement,
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    ShiftUnsigned,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}
